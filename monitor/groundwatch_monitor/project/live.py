"""State that lasts as long as the process. Each class has one writer, and anyone may read it."""

from datetime import datetime, timedelta

from groundwatch_monitor.model.clock import Clock


class LiveState:
    """`Parts` makes one of each subclass for a project, and fills its constructor by type."""


class ReadProgress(LiveState):
    """How far Kafka is read. The Kafka source writes it, and projects that share a source share it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.started_at = clock.now()
        #: Every message that reached Kafka before this moment has been stored.
        self.read_up_to: datetime | None = None
        #: Messages that are not read yet.
        self.lag = 0
        self.answered_at: datetime | None = None

    def record(self, read_up_to: datetime | None, lag: int) -> None:
        self.read_up_to, self.lag = read_up_to or self.read_up_to, lag
        self.answered_at = self._clock.now()

    def has_read(self, moment: datetime) -> bool:
        return self.read_up_to is not None and self.read_up_to >= moment

    def has_answered_within(self, duration: timedelta) -> bool:
        return self.answered_at is not None and self._clock.now() - self.answered_at <= duration

    def time_behind(self) -> timedelta:
        return self._clock.now() - (self.read_up_to or self.started_at)


class Arrivals(LiveState):
    """When a turn last came from Kafka. `store_batches` writes it."""

    def __init__(self) -> None:
        self.last_turn_at: datetime | None = None

    def record(self, moment: datetime) -> None:
        self.last_turn_at = moment


class JudgeStatus(LiveState):
    """`JudgeWorkers` writes it."""

    def __init__(self) -> None:
        #: Of the judge at work, if one is.
        self.name: str | None = None
        #: Why the judge is not working, if it is not.
        self.outage: str | None = None

    def record(self, name: str, outage: str | None = None) -> None:
        self.name, self.outage = name, outage
