"""One watched assistant: its settings, its store and the clock."""

from dataclasses import dataclass
from datetime import date

from groundwatch_monitor.model.clock import Calendar, Clock
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store


@dataclass(frozen=True)
class Project:
    """For work that uses all three. Other work takes only the ones that it uses."""

    settings: Settings
    store: Store
    clock: Clock

    @property
    def calendar(self) -> Calendar:
        return self.settings.calendar

    def today(self) -> date:
        return self.calendar.day_of(self.clock.now())
