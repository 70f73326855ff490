"""Runs a job when its schedule says so, going by when it last ran."""

from collections.abc import Callable
from datetime import datetime

from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schedule import is_due


def when_due(project: Project, name: str, schedule: str, job: Callable[[], None]) -> None:
    """Runs the job once, however many scheduled times were missed. A job that is interrupted stays due."""
    fact, now = f"{name}_ran_at", project.clock.now()
    if last := project.store.database.fact(fact):
        if not is_due(schedule, datetime.fromisoformat(last), now, project.settings.timezone):
            return
        job()
    project.store.database.set_fact(fact, now.isoformat())
