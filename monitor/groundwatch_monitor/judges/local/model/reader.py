"""Runs the model over texts and over pairs of evidence and claim, in batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from groundwatch_monitor.judges.local.model.deberta import Deberta, Floats

BATCH_TOKENS = 768
# A sequence's padding depends on its own length alone, so its result does not depend on its batch.
PAD_TO = 8

Tokens = tuple[int, ...]


class Pair(NamedTuple):
    premise: str
    hypothesis: str


@dataclass(frozen=True)
class Reading:
    """What the model made of a pair."""

    #: Entailment, neutral, contradiction.
    logits: Floats
    #: The state that the logits were computed from.
    summary: NDArray[np.float16]
    #: A row for each token of the hypothesis: its states after the last two stages.
    states: NDArray[np.float16]
    #: A row for each token of the hypothesis: after each stage, its cosine with the closest premise token.
    closeness: Floats
    #: For each token of the hypothesis, the position of its word in `hypothesis.split()`.
    word_of_token: NDArray[np.int64]


class Reader:
    def __init__(self, folder: Path, threads: int | None = None, bf16: bool = True) -> None:
        specification = Tokenizer.from_file(folder / "tokenizer.json")
        specification.truncation = None
        self._tokenizer = specification.compile()
        self._start, self._separator = self._tokenizer.encode("").ids
        self._model = Deberta(folder, threads, bf16)

    def tokens(self, text: str) -> Tokens:
        # The vocabulary spells its control tokens in brackets; a text that has them must stay text.
        text = " ".join(text.replace("[", "(").replace("]", ")").split())
        text = text.encode(errors="replace").decode()
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        distinct = list(dict.fromkeys(pairs))
        words = [[self.tokens(word) for word in pair.hypothesis.split()] for pair in distinct]
        premises = [self.tokens(pair.premise) for pair in distinct]
        sequences = [
            (*premise, self._separator, *(token for word in hypothesis for token in word))
            for premise, hypothesis in zip(premises, words, strict=True)
        ]
        readings = {}
        for index, states in self._run(sequences):
            premise, hypothesis = slice(0, len(premises[index]) + 2), slice(len(premises[index]) + 2, -1)
            units = [unit_rows(state) for state in states]
            readings[distinct[index]] = Reading(
                logits=self._model.logits(states[-1][0]),
                summary=states[-1][0].astype(np.float16),
                states=np.hstack([state[hypothesis] for state in states[-2:]]).astype(np.float16),
                closeness=np.stack(
                    [np.einsum("hd,pd->hp", unit[hypothesis], unit[premise]).max(1) for unit in units], 1
                ),
                word_of_token=np.repeat(np.arange(len(words[index])), [len(word) for word in words[index]]),
            )
        return [readings[pair] for pair in pairs]

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """A vector for each text, alike across languages: the mean of its states after the second stage."""
        distinct = list(dict.fromkeys(texts))
        vectors = {
            distinct[index]: states[-1][1:].mean(0)
            for index, states in self._run([self.tokens(text) for text in distinct], stages=2)
        }
        return [vectors[text] for text in texts]

    def _run(self, sequences: list[Tokens], stages: int | None = None) -> Iterator[tuple[int, list[Floats]]]:
        by_length = defaultdict(list)
        for index, sequence in enumerate(sequences):
            by_length[-(-(len(sequence) + 2) // PAD_TO) * PAD_TO].append(index)
        for length, indexes in by_length.items():
            size = max(1, BATCH_TOKENS // length)
            for first in range(0, len(indexes), size):
                batch = indexes[first : first + size]
                ids = np.zeros((len(batch), length), np.int64)
                for row, index in enumerate(batch):
                    ids[row, : len(sequences[index]) + 2] = (self._start, *sequences[index], self._separator)
                states = self._model.states(ids, stages)
                for row, index in enumerate(batch):
                    yield index, [state[row, : len(sequences[index]) + 2] for state in states]


def unit_rows(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled
