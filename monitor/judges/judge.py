"""The interface of a judge, and the rules that hold whichever judge is used."""

from collections.abc import Sequence
from typing import Protocol

from monitor.events.model import Turn
from monitor.judges.score import Score


class Judge(Protocol):
    #: The model and its prompt or calibration version. It changes whenever scores could.
    name: str
    #: How many turns one call of `score` should get.
    batch_size: int
    #: How many calls of `score` should run at once.
    concurrency: int

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        """One score a turn, in order. Each turn has an answer and a (maybe empty) list of contexts.

        Raises JudgeUnavailable on an outage.
        """


def score_turns(judge: Judge, turns: Sequence[Turn]) -> list[Score]:
    """One score for each of any turns, in order."""
    settled = [_settle(turn, judge.name) for turn in turns]
    rest = [turn for turn, score in zip(turns, settled, strict=True) if score is None]
    judged = iter(judge.score(rest) if rest else [])
    return [score or next(judged) for score in settled]


def _settle(turn: Turn, judge: str) -> Score | None:
    if turn.contexts is None:
        return Score(id=turn.id, status="no_context", judge=judge)
    if not turn.answer.strip():
        return Score(id=turn.id, status="no_claims", judge=judge)
    return None
