"""The parts that a long-running owner of the data folder runs: judge workers and the web server."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from groundwatch.runtime.folder import Advert, advertising, caller_of, reach
from groundwatch.runtime.threads import Threads
from groundwatch_consumers.judging import JudgeWorkers
from groundwatch_dashboards.server import serving
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)


class Running(NamedTuple):
    threads: Threads
    judge: Judge
    pages: str | None


@contextmanager
def running(monitor: Monitor, command: str, pages: bool) -> Iterator[Running]:
    """Judges pending turns and answers other commands."""
    judge = build_judge(monitor.settings, monitor.store.spend)
    monitor.activity.judge = judge.name
    token = secrets.token_urlsafe(32)
    with ExitStack() as stack:
        addresses = stack.enter_context(serving(monitor, token, pages))
        threads = stack.enter_context(Threads())
        advert = Advert(url=addresses.commands, token=token, command=command)
        stack.enter_context(advertising(monitor.settings.data_dir, advert))
        for loop in JudgeWorkers(monitor, judge, threads.stop).loops():
            threads.start(loop)
        yield Running(threads, judge, addresses.pages)


@contextmanager
def judging_owner(settings: Settings, command: str, notify: bool = False) -> Iterator[tuple[Caller, Threads]]:
    """For a command that needs turns judged: by the service if one runs, otherwise here."""
    with ExitStack() as stack:
        owner = stack.enter_context(reach(settings, accept=lambda advert: advert.command in ("run", "demo")))
        if isinstance(owner, Monitor):
            owner.activity.notify = notify
            threads = stack.enter_context(running(owner, command, pages=False)).threads
        else:
            log.info("The running service does the judging, with its own settings.")
            threads = Threads()
        yield caller_of(owner), threads
