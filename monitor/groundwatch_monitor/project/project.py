"""What the process that owns a data folder holds."""

import threading
from dataclasses import dataclass, field
from datetime import date, datetime

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store


@dataclass
class Activity:
    """What the owner's threads tell each other. None of it outlives the process."""

    started_at: datetime
    #: Every message that reached Kafka before this moment has been stored.
    read_up_to: datetime | None = None
    #: Messages in Kafka that are not read yet.
    lag: int = 0
    kafka_answered_at: datetime | None = None
    last_turn_at: datetime | None = None
    #: When reading and judging were last both up to date.
    caught_up_at: datetime | None = None
    #: A replay is under way until this moment, and will close its own days.
    replay_until: datetime | None = None
    #: False in a command that was not asked to send alerts.
    notify: bool = True
    #: The name of the judge at work, if one is.
    judge: str | None = None
    #: Why the judge is not working, if it is not.
    judge_outage: str | None = None
    new_work: threading.Event = field(default_factory=threading.Event)
    sending: threading.Lock = field(default_factory=threading.Lock)


class Monitor:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings = settings
        self.clock = clock
        self.calendar = settings.calendar
        self.store = Store(settings, clock)
        self.activity = Activity(clock.now())

    def today(self) -> date:
        return self.calendar.day_of(self.clock.now())

    def note_progress(self, read_up_to: datetime | None, lag: int) -> None:
        activity = self.activity
        activity.read_up_to, activity.lag = read_up_to or activity.read_up_to, lag
        activity.kafka_answered_at = self.clock.now()
