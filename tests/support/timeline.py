"""A project on a hand-driven clock: events go in, and notifications come out."""

import json
from datetime import datetime, timedelta
from itertools import count

from groundwatch_consumers.matching import fetch_rated_turns
from groundwatch_monitor.alerts.delivery.outbox import AlertSender
from groundwatch_monitor.alerts.detect.closing import DayCloser
from groundwatch_monitor.alerts.detect.health import check_health
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.ingest.batches import store_batches
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.score import Claim, Score
from groundwatch_monitor.project.live import Arrivals, JudgeStatus, ReadProgress
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.settings.schema import Settings

TRUE, FALSE = "Opened items can be returned within 30 days.", "Returns earn a voucher."
_ids = count()


def moment(text):
    return datetime.fromisoformat(text + "Z")


def turn(at="2026-03-02T12:00", supported=10, **fields):
    """A turn of ten claims, of which `supported` are in its context."""
    return {
        "id": f"t{next(_ids)}",
        "timestamp": at if isinstance(at, str) else at.isoformat(),
        "question": "Can I return it?",
        "answer": " ".join([TRUE] * supported + [FALSE] * (10 - supported)),
        "contexts": [{"id": "returns#opened", "text": TRUE}],
    } | fields


def rating(about, value="down", at="2026-03-02T13:00", **fields):
    return {"turn_id": about["id"], "rating": value, "timestamp": at} | fields


def day_of_turns(day, good, bad=0, **fields):
    return [turn(f"{day}T12:00", supported, **fields) for supported in [10] * good + [2] * bad]


def scripted_score(judged, judge="scripted"):
    claims, start = [], 0
    for text in [TRUE] * judged.answer.count(TRUE) + [FALSE] * judged.answer.count(FALSE):
        backing = {"verdict": "supported", "quote": TRUE, "context_id": "returns#opened"}
        holds = text == TRUE and judged.contexts
        claims.append(
            Claim(
                text=text,
                start=start,
                end=start + len(text),
                **backing if holds else {"verdict": "not_found"},
            )
        )
        start += len(text) + 1
    return Score.of_claims(judged.id, judge, claims, 0.5)


class ManualClock:
    def __init__(self, now):
        self.moment = now

    def now(self):
        return self.moment

    def advance(self, **duration):
        self.moment += timedelta(**duration)


class Timeline:
    def __init__(self, folder, **settings):
        self.clock = ManualClock(moment("2026-03-02T00:00"))
        self._settings = {"data_dir": folder, "sample_rate": 1} | settings
        self._open()
        self.log = []
        self.sent = []
        self.threads = []
        self.jobs = [self.close_due_days]

    def _open(self):
        self.progress = ReadProgress(self.clock)
        self.parts = Parts(Settings(**self._settings), self.clock, self.progress)
        self.project, self.call = self.parts.project, self.parts.call
        self.store, self.settings = self.project.store, self.project.settings

    def restart(self, **settings):
        self.store.close()
        self._settings |= settings
        self._open()

    def feed(self, events):
        start = len(self.log)
        for event in events:
            payload = event if isinstance(event, bytes) else json.dumps(event).encode()
            self.log.append((len(self.log), payload, self.clock.now().timestamp()))
        return self.redeliver(start, len(self.log))

    def redeliver(self, start, stop):
        chunk = Chunk("turns:0", start, stop, self.log[start:stop])
        return self.call(store_batches, [EventParser(self.settings).sample(chunk, self.clock.now())])

    def holds(self, stream):
        return True

    def match_feedback(self):
        fetch_rated_turns(self.call, self, EventParser(self.settings))

    def fetch(self, stream, positions):
        return [self.log[position] for position in positions if self.log[position]]

    def judge(self, most=10**6, score=scripted_score):
        if turns := self.store.turns.next_pending(most, [], self.project.today()):
            self.store.turns.save_scores([score(each) for each in turns])
        return turns

    def at(self, when, caught_up=True):
        """Moves the clock, runs the scheduled jobs, and returns what they sent."""
        self.clock.moment = moment(when) if isinstance(when, str) else when
        if caught_up:
            self.progress.record(self.clock.now(), 0)
        already = len(self.sent)
        for job in self.jobs:
            job()
        self.deliver(self)
        return self.sent[already:]

    def close_due_days(self):
        self.parts.get(DayCloser).close_due_days()

    def check_health(self):
        check_health(self.project, self.progress, self.parts.get(Arrivals), self.parts.get(JudgeStatus))

    def deliver(self, notifier):
        return self.parts.get(AlertSender).deliver(notifier)

    def send(self, alert, thread=None):
        self.sent.append(alert)
        self.threads.append(thread)
        return f"message-{len(self.sent)}"
