"""The interface of a judge, and the rules that hold whichever judge is used."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Protocol

from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn

log = logging.getLogger(__name__)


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


def score_turns(judge: Judge, turns: Sequence[Turn | Score]) -> list[Score]:
    """One score for each turn, in order, even if it has no contexts. An item that is a score is returned as is."""
    settled = [_settle(turn, judge.name) for turn in turns]
    judged = iter(_score_isolating_crashes(judge, [turn for turn in settled if isinstance(turn, Turn)]))
    return [next(judged) if isinstance(item, Turn) else item for item in settled]


def score_stream(judge: Judge, turns: Iterable[Turn | Score]) -> Iterator[Score]:
    """Scores in input order, at the judge's batch size and concurrency, reading only a little ahead."""
    remaining = iter(turns)
    running: deque[Future[list[Score]]] = deque()
    pool = ThreadPoolExecutor(judge.concurrency)
    try:
        while batch := list(islice(remaining, judge.batch_size)):
            running.append(pool.submit(score_turns, judge, batch))
            while running and (running[0].done() or len(running) > 4 * judge.concurrency):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _settle(turn: Turn | Score, judge: str) -> Turn | Score:
    if isinstance(turn, Score):
        return turn
    if turn.contexts is None:
        return Score(id=turn.id, status="no_context", judge=judge)
    if not turn.answer.strip():
        return Score(id=turn.id, status="no_claims", judge=judge)
    return turn


def _score_isolating_crashes(judge: Judge, turns: Sequence[Turn]) -> list[Score]:
    try:
        return judge.score(turns) if turns else []
    except GroundwatchError:
        raise
    except Exception as error:
        if len(turns) > 1:
            return [score for turn in turns for score in _score_isolating_crashes(judge, [turn])]
        log.debug("The judge crashed", exc_info=True)
        reason = f"the judge crashed ({type(error).__name__})"
        return [Score(id=turns[0].id, status="failed", judge=judge.name, reason=reason)]
