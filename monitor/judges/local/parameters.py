"""What is fitted to labels, and the file that holds it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

SHIPPED = Path(__file__).with_name("parameters.npz")

Array = NDArray[Any]


@dataclass(frozen=True)
class Linear:
    #: The last one is the intercept.
    weights: Array

    def __call__(self, rows: Array) -> Array:
        # Not `@`: BLAS would start threads that spin while the model needs the cores.
        scores: Array = np.einsum("...d,d", rows.astype(np.float32), self.weights[:-1]) + self.weights[-1]
        return scores


@dataclass(frozen=True)
class Forest:
    """Boosted trees, their nodes laid end to end. A leaf's children are the leaf itself."""

    roots: Array
    feature: Array
    split: Array
    children: Array
    value: Array

    def __call__(self, rows: Array) -> Array:
        """A probability for each row."""
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            goes_right = np.take_along_axis(rows, self.feature[nodes], 1) > self.split[nodes]
            nodes, before = self.children[nodes, goes_right.astype(int)], nodes
            if (nodes == before).all():
                probabilities: Array = expit(self.value[nodes].sum(1))
                return probabilities


@dataclass(frozen=True)
class Probes:
    """Linear read-outs of the model's hidden states. Each rises with the chance of being unsupported."""

    token: Linear
    claim: Linear


@dataclass(frozen=True)
class Parameters:
    #: The hub's name for the model whose states they read.
    model: str
    #: Positive for a greeting, refusal or other remark that claims nothing.
    chatter: Linear
    probes: Probes
    #: The columns of the forest's rows.
    features: list[str]
    forest: Forest
    #: From `answer_summary` to the log-odds that an answer has an unsupported claim.
    answer: Linear
    threshold: float
    settle_under: float
    #: The `source_id`s that were deliberately left out of the fit.
    held_out_sources: list[str]

    @property
    def version(self) -> str:
        digest = hashlib.sha256()
        for array in self._arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:8]

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **self._arrays())

    @classmethod
    def load(cls, path: Path) -> "Parameters":
        with np.load(path) as arrays:
            return cls(
                chatter=Linear(arrays["chatter"]),
                probes=Probes(Linear(arrays["token"]), Linear(arrays["claim"])),
                forest=Forest(*(arrays[name] for name in Forest.__dataclass_fields__)),
                answer=Linear(arrays["answer"]),
                **json.loads(arrays["facts"].tobytes()),
            )

    def _arrays(self) -> dict[str, Array]:
        facts = ("model", "features", "threshold", "settle_under", "held_out_sources")
        return {
            "facts": np.frombuffer(
                json.dumps({name: getattr(self, name) for name in facts}).encode(), np.uint8
            ),
            "chatter": self.chatter.weights,
            "token": self.probes.token.weights,
            "claim": self.probes.claim.weights,
            "answer": self.answer.weights,
            **vars(self.forest),
        }
