"""What is fitted to labels, and the file that holds it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
        """The sum of the trees for each row."""
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            goes_right = np.take_along_axis(rows, self.feature[nodes], 1) > self.split[nodes]
            nodes, before = self.children[nodes, goes_right.astype(int)], nodes
            if (nodes == before).all():
                sums: Array = self.value[nodes].sum(1)
                return sums


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units."""

    #: A row for each unit, whose last column is its intercept.
    hidden: Array
    output: Linear

    @cached_property
    def _single_precision(self) -> Array:
        return self.hidden.astype(np.float32)

    def __call__(self, rows: Array) -> Array:
        units = rows.astype(np.float32) @ self._single_precision[:, :-1].T
        return self.output(np.maximum(units + self._single_precision[:, -1], 0))


@dataclass(frozen=True)
class Probes:
    """Read-outs of the model's hidden states. Each rises with the chance of being unsupported."""

    token: Network
    claim: Linear


@dataclass(frozen=True)
class Parameters:
    #: The hub's name for the model whose states they read.
    model: str
    #: Positive for a greeting, refusal or other remark that claims nothing.
    chatter: Linear
    probes: Probes
    #: The columns that `forest` reads.
    features: list[str]
    forest: Forest
    #: For each regime: from those columns and the forest's output to a claim's log-odds.
    blends: list[Linear]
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
                probes=Probes(Network(arrays["units"], Linear(arrays["token"])), Linear(arrays["claim"])),
                blends=[Linear(weights) for weights in arrays["blends"]],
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
            "units": self.probes.token.hidden,
            "token": self.probes.token.output.weights,
            "blends": np.stack([blend.weights for blend in self.blends]),
            "claim": self.probes.claim.weights,
            "answer": self.answer.weights,
            **vars(self.forest),
        }
