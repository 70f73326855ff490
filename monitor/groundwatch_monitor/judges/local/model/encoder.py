"""Runs the model over marked tokens, in batches, and reads its states out as chances."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from scipy.special import erf, expit, logsumexp
from threadpoolctl import ThreadpoolController
from xxhash import xxh3_128_intdigest

from groundwatch_monitor.judges.local.model.deberta import Deberta
from groundwatch_monitor.judges.local.model.marks import Mark, MarkedTokens, padded
from groundwatch_monitor.judges.local.model.parameters import Floats, Parameters
from groundwatch_monitor.judges.local.model.vocabulary import Vocabulary

BATCH_TOKENS = 768
# A sequence's padding depends on its own length alone, so its result does not depend on its batch.
PAD_TO = 8
# Assistants repeat themselves, above all in what is no claim. Only a hash of each sequence is kept.
_REMEMBERED = 50_000


class Chances(NamedTuple):
    #: That the statement is a claim. The fit teaches this for a statement read alone.
    claim: float
    #: That it is a claim which the evidence does not support.
    unsupported: float
    #: That the evidence contradicts it, if it is unsupported.
    contradicted: float


class Encoder:
    def __init__(
        self, folder: Path, parameters: Parameters, threads: int | None = None, bf16: bool = True
    ) -> None:
        self.vocabulary = Vocabulary(folder)
        self._model = Deberta(folder, parameters, threads, bf16)
        self._pooler = self._model.published("pooler.dense")
        self._arrays = parameters.arrays
        self._known: LRUCache[int, Chances] = LRUCache(_REMEMBERED)
        self._thread_pools = ThreadpoolController()

    def leaving_cores_to_the_model(self) -> AbstractContextManager[object]:
        """NumPy's threads would spin after each small product, while the model needs the cores."""
        limit: AbstractContextManager[object] = self._thread_pools.limit(limits=1, user_api="blas")
        return limit

    def read(self, sequences: Sequence[MarkedTokens]) -> list[Chances]:
        keys = [
            xxh3_128_intdigest(sequence.ids.tobytes() + sequence.marks.tobytes()) for sequence in sequences
        ]
        chances = {key: self._known[key] for key in keys if key in self._known}
        by_length = defaultdict(list)
        for key, sequence in dict(zip(keys, sequences, strict=True)).items():
            if key not in chances:
                by_length[math.ceil(len(sequence) / PAD_TO) * PAD_TO].append((key, sequence))
        for length, waiting in by_length.items():
            size = max(1, BATCH_TOKENS // length)
            for first in range(0, len(waiting), size):
                batch = dict(waiting[first : first + size])
                ids, marks = padded(list(batch.values()), length)
                states = self._model.states(ids, self.vocabulary.rows(ids), marks)
                chances.update(zip(batch, map(self._read_out, states, marks), strict=True))
        self._known.update(chances)
        return [chances[key] for key in keys]

    def _read_out(self, states: Floats, marks: Floats) -> Chances:
        arrays = self._arrays
        weight, bias = self._pooler
        pooled = weight @ states[0, -len(bias) :] + bias
        pooled = pooled * (1 + erf(pooled / math.sqrt(2))) / 2
        entailment, neutral, contradiction = arrays["classifier"] @ pooled + arrays["classifier_bias"]
        # The first token speaks for the claim as a whole, and each of its tokens can object for itself.
        own = marks[:, Mark.CLAIM] > 0
        objections = states[own] @ arrays["token"] + marks[own] @ arrays["token_marks"]
        doubts = [np.logaddexp(neutral, contradiction) - entailment, logsumexp(objections), 1]
        return Chances(
            float(expit(states[own].mean(0) @ arrays["claim"] + arrays["claim_bias"][0])),
            float(expit(arrays["blend"] @ doubts)),
            float(expit(contradiction - neutral)),
        )
