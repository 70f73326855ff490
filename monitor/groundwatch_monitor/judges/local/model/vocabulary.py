"""The model's tokens, and how alike their meanings are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from groundwatch_monitor.judges.local.model.parameters import Floats

Integers = NDArray[np.int64]

# The vocabulary is sorted by how common a token is in all languages, so ids stand in for a list of stop words.
_COMMONEST_ID = 260
_TELLING_ID = 8_000
# The vocabulary spells its control tokens in brackets, and would read 2½ as 21/2.
_RESPELLED = str.maketrans({"[": "(", "]": ")", **{fraction: f" {fraction}" for fraction in "¼½¾⅓⅔"}})


@dataclass(frozen=True)
class Tokens:
    ids: Integers
    pieces: list[str]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def text(self) -> str:
        """The text as the model sees it, with white space and Unicode forms made regular."""
        return "".join(self.pieces).replace("▁", " ")

    @cached_property
    def weights(self) -> Floats:
        """From 0 for punctuation, and near 0 for "the", to 1 for a token that carries meaning."""
        rarity = np.log(np.maximum(self.ids, 1) / _COMMONEST_ID) / np.log(_TELLING_ID / _COMMONEST_ID)
        is_word = [any(character.isalnum() for character in piece) for piece in self.pieces]
        weights: Floats = (np.clip(rarity, 0.05, 1) * is_word).astype(np.float32)
        return weights

    @cached_property
    def _ends(self) -> Integers:
        return np.cumsum([len(piece) for piece in self.pieces])

    def within(self, start: int, end: int) -> slice:
        """The tokens that spell `text[start:end]`."""
        return slice(
            int(np.searchsorted(self._ends, start, "right")), int(np.searchsorted(self._ends, end)) + 1
        )


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        specification = Tokenizer.from_file(folder / "tokenizer.json")
        specification.truncation = None
        self._tokenizer = specification.compile()
        self.start, self.separator = self._tokenizer.encode("").ids
        # Most of the model's file is this table: leave it on disk and read the rows that are used.
        file: Any = safe_open(folder / "model.safetensors", "np")
        self._table = file.get_slice("deberta.embeddings.word_embeddings.weight")
        self._centre = self.rows(np.arange(_COMMONEST_ID, 100_000, 100)).mean(0)

    def tokens(self, text: str) -> Tokens:
        text = " ".join(text.translate(_RESPELLED).split()).encode(errors="replace").decode()
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return Tokens(np.array(ids, np.int64), [self._tokenizer.id_to_token(token) or "" for token in ids])

    def rows(self, ids: Integers) -> Floats:
        """The model's embedding of each token."""
        distinct, where = np.unique(ids, return_inverse=True)
        rows = np.array([self._table[int(token)] for token in distinct], np.float32)
        return rows.reshape(-1, self._table.get_shape()[1])[where.reshape(ids.shape)]

    def directions(self, ids: Integers) -> Floats:
        """Unit vectors whose products are high for inflections, synonyms and translations."""
        rows = self.rows(ids) - self._centre
        directions: Floats = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
        return directions
