"""Runs the service's jobs at intervals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from groundwatch.runtime.threads import Threads

#: A job, and the seconds between its runs. Each job works out from stored state what is due.
Job = tuple[Callable[[], object], float]


@contextmanager
def scheduled(threads: Threads, jobs: list[Job]) -> Iterator[None]:
    """A job that fails stops the service: a monitor that runs on without alerting is worse than a dead one."""
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for job, seconds in jobs:
        scheduler.add_job(
            threads.run_unless_stopped, "interval", [job], seconds=seconds, next_run_time=datetime.now(UTC)
        )
    scheduler.start()
    try:
        yield
    finally:
        threads.stop.set()
        scheduler.shutdown()
