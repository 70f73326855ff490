"""The model's input: tokens, each with marks that tell the model what it cannot see in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from groundwatch_monitor.judges.local.model.parameters import Floats
from groundwatch_monitor.judges.local.model.vocabulary import Integers


class Mark(IntEnum):
    """The columns of `MarkedTokens.marks`."""

    # What the token is part of. The evidence has none of these.
    CLAIM = 0
    LEAD = auto()
    QUESTION = auto()
    HEADING = auto()
    # How its word is matched. The model reads only a part of the evidence, and these speak of the rest too.
    IN_OTHER_PART = auto()
    IN_EVIDENCE = auto()
    PAIR_IN_EVIDENCE = auto()
    SAID_BY_USER = auto()
    NEW_WORD = auto()
    NEW_IN_CLAIM = auto()
    NEW_IN_ANSWER = auto()
    NEW_CODE_NAME = auto()
    # Where its figure comes from.
    FIGURE_STATED = auto()
    FIGURE_ELSEWHERE = auto()
    FIGURE_FROM_USER = auto()
    FIGURE_RESTATED = auto()
    FIGURE_WORKED_OUT = auto()
    FIGURE_COMPUTABLE = auto()
    FIGURE_OTHER_UNIT = auto()
    FIGURE_NEW = auto()


@dataclass(frozen=True)
class MarkedTokens:
    ids: Integers
    marks: Floats

    def __len__(self) -> int:
        return len(self.ids)


def padded(sequences: Sequence[MarkedTokens], length: int) -> tuple[Integers, Floats]:
    """The ids and the marks of a batch."""
    ids = np.zeros((len(sequences), length), np.int64)
    marks = np.zeros((len(sequences), length, len(Mark)), np.float32)
    for row, sequence in enumerate(sequences):
        ids[row, : len(sequence)], marks[row, : len(sequence)] = sequence.ids, sequence.marks
    return ids, marks
