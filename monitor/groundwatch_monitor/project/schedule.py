"""Runs a job when its schedule says so, going by when it last ran."""

from collections.abc import Callable
from datetime import datetime

from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.settings.schedule import is_due


def when_due(monitor: Monitor, name: str, schedule: str, job: Callable[[], None]) -> None:
    """A job counts as run only once it has ended. However many times were missed, it runs once."""
    fact, now = f"{name}_ran_at", monitor.clock.now()
    if last := monitor.store.database.fact(fact):
        if not is_due(schedule, datetime.fromisoformat(last), now, monitor.settings.timezone):
            return
        job()
    monitor.store.database.set_fact(fact, now.isoformat())
