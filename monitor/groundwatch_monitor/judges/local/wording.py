"""A text as tokens, words and figures, and how closely one text's tokens are matched in others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundwatch_monitor.judges.local.exact.figures import Figure, find_figures
from groundwatch_monitor.judges.local.model.parameters import Floats
from groundwatch_monitor.judges.local.model.vocabulary import Tokens, Vocabulary
from groundwatch_monitor.text.words import WORD, stem

# The cosine of unrelated tokens' embeddings stays under the first. Translations and synonyms approach the second.
_UNRELATED, _SYNONYMOUS = 0.06, 0.3
_SYNONYM_LIKENESS = 0.8


@dataclass(frozen=True)
class Wording:
    tokens: Tokens

    @cached_property
    def words(self) -> list[tuple[str, slice]]:
        """Each word's stem and tokens."""
        return [(stem(word[0]), self.tokens.within(*word.span())) for word in WORD.finditer(self.tokens.text)]

    @cached_property
    def figures(self) -> list[tuple[Figure, slice]]:
        return [
            (figure, self.tokens.within(figure.start, figure.end))
            for figure in find_figures(self.tokens.text)
        ]

    @cached_property
    def weights(self) -> Floats:
        weights = self.tokens.weights.copy()
        for _, tokens in self.figures:
            weights[tokens] = 1.5 / len(weights[tokens])
        return weights


class WordingIndex:
    """Finds a text's words, their synonyms and its figures in other texts, none of which may be empty."""

    def __init__(self, wordings: Sequence[Wording], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._starts = np.cumsum([0, *(len(wording.tokens) for wording in wordings)])[:-1]
        ids = np.concatenate([np.zeros(0, np.int64), *(wording.tokens.ids for wording in wordings)])
        distinct, self._distinct_of_token = np.unique(ids, return_inverse=True)
        self._directions = vocabulary.directions(distinct)
        self._with_stem: dict[str, list[int]] = defaultdict(list)
        self._with_figure: dict[str, list[int]] = defaultdict(list)
        for position, wording in enumerate(wordings):
            for word in {word for word, _ in wording.words}:
                self._with_stem[word].append(position)
            for key in {key for figure, _ in wording.figures for key in figure.backs}:
                self._with_figure[key].append(position)

    def likeness(self, wording: Wording) -> Floats:
        """From 0 to 1, with a row for each of the wording's tokens and a column for each indexed text."""
        if not len(self._starts):
            return np.zeros((len(wording.tokens), 0), np.float32)
        cosines = self._vocabulary.directions(wording.tokens.ids) @ self._directions.T
        closest = np.maximum.reduceat(cosines[:, self._distinct_of_token], self._starts, axis=1)
        scaled = np.clip((closest - _UNRELATED) / (_SYNONYMOUS - _UNRELATED), 0, 1)
        likeness: Floats = (scaled * _SYNONYM_LIKENESS).astype(np.float32)
        for word, tokens in wording.words:
            likeness[tokens, self._with_stem.get(word, [])] = 1
        for figure, tokens in wording.figures:
            likeness[tokens] *= 0.3  # one number is much like another
            likeness[tokens, self._with_figure.get(figure.key, [])] = 1
        return likeness
