"""The model's outputs kept on disk, so that only the first fit has to wait for them."""

import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from groundwatch_monitor.judges.local.model.deberta import Floats
from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.model.reader import Pair, Reader, Reading

_CHUNK = 1024


class CachedReader(Reader):
    def __init__(self, model: str, cache: Path) -> None:
        super().__init__(model_folder(model, None))
        cache.mkdir(parents=True, exist_ok=True)
        self._path = cache / f"{model.rpartition('/')[2]}.pickle"
        self._known: dict[Pair | str, Any] = {}
        if self._path.exists():
            with self._path.open("rb") as file:
                while file.peek(1):
                    self._known |= pickle.load(file)

    def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        return self._cached(pairs, super().read)

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        return self._cached(texts, super().embed)

    def _cached(self, inputs: Sequence[Any], compute: Callable[[Any], list[Any]]) -> list[Any]:
        missing = [item for item in dict.fromkeys(inputs) if item not in self._known]
        for first in range(0, len(missing), _CHUNK):
            if len(missing) > _CHUNK:
                print(f"Running the model: {first} of {len(missing)}", file=sys.stderr)
            chunk = missing[first : first + _CHUNK]
            computed = dict(zip(chunk, compute(chunk), strict=True))
            self._known |= computed
            with self._path.open("ab") as file:
                file.write(pickle.dumps(computed))
        return [self._known[item] for item in inputs]
