"""Threads that take pending turns to the judge."""

import logging
import threading
import time
from collections.abc import Callable

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.alerts.detect import health_messages
from groundwatch_monitor.judges.judge import Judge, score_turns
from groundwatch_monitor.model.errors import CapReached, JudgeUnavailable
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.live import JudgeStatus
from groundwatch_monitor.project.project import Project

log = logging.getLogger(__name__)
LONGEST_PAUSE_SECONDS = 60
MOST_TRIES = 3


class JudgeWorkers:
    def __init__(
        self, project: Project, judge: Judge, status: JudgeStatus, stop: threading.Event, *, notify: bool
    ) -> None:
        """`notify` says whether on-call is told when the spending cap is reached."""
        self._project = project
        self._status = status
        self._notify = notify
        self._judge = judge
        self._stop = stop
        self._choosing = threading.Lock()
        # Turn ids that are not to be chosen, and until when: those being judged, and those that just met an
        # outage, so that one turn which always times out cannot hold up the rest.
        self._held: dict[str, float] = {}
        self._outages = 0
        self._paused_until = 0.0
        self._new_work = threading.Event()
        project.store.turns.when_pending(self._new_work.set)
        status.record(judge.name)

    def loops(self) -> list[Callable[[], None]]:
        return [self._work] * self._judge.concurrency

    def _work(self) -> None:
        while turns := self._next_turns():
            tries = self._project.store.turns.tries([turn.id for turn in turns])
            # A turn that was with the judge when the process died may have killed it. Judging it alone finds out.
            batches = [[turn] for turn in turns if tries.get(turn.id)] + [
                [turn for turn in turns if not tries.get(turn.id)]
            ]
            try:
                for batch in filter(None, batches):
                    self._judge_batch(batch, tries.get(batch[0].id, 0))
            except JudgeUnavailable as outage:
                self._pause(turns, outage)
                continue
            self._outages = 0
            self._status.record(self._judge.name)
            for turn in turns:
                self._held[turn.id] = 0

    def _judge_batch(self, turns: list[Turn], tries: int) -> None:
        stored, ids = self._project.store.turns, [turn.id for turn in turns]
        if tries >= MOST_TRIES:
            reason = f"set aside: the process ended {tries} times while judging it"
            stored.save_scores(
                [Score(id=turn_id, status="failed", judge=self._judge.name, reason=reason) for turn_id in ids]
            )
            return
        stored.count_try(ids, +1)
        try:
            stored.save_scores(score_turns(self._judge, turns))
        except JudgeUnavailable:
            stored.count_try(ids, -1)
            raise

    def _next_turns(self) -> list[Turn]:
        """Waits for work. Empty once stopped."""
        with self._choosing:
            while not self._stop.wait(max(0, self._paused_until - time.monotonic())):
                self._new_work.clear()
                for turn_id, until in list(self._held.items()):
                    if until < time.monotonic():
                        del self._held[turn_id]
                today = self._project.today()
                if turns := self._project.store.turns.next_pending(
                    self._judge.batch_size, list(self._held), today
                ):
                    self._held |= {turn.id: float("inf") for turn in turns}
                    return turns
                self._new_work.wait(0.5)
        return []

    def _pause(self, turns: list[Turn], outage: JudgeUnavailable) -> None:
        now = time.monotonic()
        if now >= self._paused_until:  # requests that were in flight together are one outage
            self._outages += 1
            self._paused_until = now + min(2**self._outages, LONGEST_PAUSE_SECONDS)
        for turn in turns:
            self._held[turn.id] = self._paused_until + min(2**self._outages, LONGEST_PAUSE_SECONDS)
        if isinstance(outage, CapReached):
            raise_alert(
                self._project.store,
                self._project.clock,
                health_messages.cap_reached(self._project),
                self._notify,
            )
        if self._status.outage != str(outage):
            log.warning("Turns are waiting for the judge: %s", outage)
        self._status.record(self._judge.name, str(outage))
