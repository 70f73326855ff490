"""What is fitted to labels, and the file that holds it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

SHIPPED = Path(__file__).with_name("parameters.npz")
_FACTS = ("model", "revision", "threshold", "settle_under")

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Parameters:
    #: The hub's name for the published model, and the commit of it that these were fitted to.
    model: str
    revision: str
    #: Low-rank differences from the published weights, the marks' embeddings, and the read-outs.
    arrays: dict[str, Floats]
    threshold: float
    settle_under: float

    @cached_property
    def version(self) -> str:
        digest = xxh3_64(self._facts())
        for name in sorted(self.arrays):
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()[:8]

    def difference(self, layer: str) -> Floats | float:
        """What the fit added to a layer's weights."""
        if f"{layer}.up" not in self.arrays:
            return 0.0
        return self.arrays[f"{layer}.up"] @ self.arrays[f"{layer}.down"]

    def check_fitted_to(self, classifier: Floats) -> None:
        """Another model of the same shape would load, and give wrong scores under this judge's name."""
        if not np.array_equal(classifier, self.arrays["published_classifier"]):
            raise ValueError("these are the weights of another model")

    def save(self, path: Path) -> None:
        halved = {name: array.astype(np.float16) for name, array in self.arrays.items()}
        with path.open("wb") as file:
            np.savez_compressed(
                file, allow_pickle=False, facts=np.frombuffer(self._facts(), np.uint8), **halved
            )

    @classmethod
    def load(cls, path: Path) -> "Parameters":
        with np.load(path) as stored:
            if "marks" not in stored:
                raise ValueError("they were fitted for an earlier local judge")
            arrays = {name: stored[name].astype(np.float32) for name in stored if name != "facts"}
            return cls(arrays=arrays, **json.loads(stored["facts"].tobytes()))

    def _facts(self) -> bytes:
        return json.dumps({name: getattr(self, name) for name in _FACTS}).encode()
