"""The parts that a long-running owner of the data folder runs: judge workers and the web server."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from groundwatch.runtime.folder import OwnerAddress, caller_of, publishing_address, reach
from groundwatch.runtime.threads import Threads
from groundwatch_consumers.judging import JudgeWorkers
from groundwatch_dashboards.server import serving
from groundwatch_monitor.ingest.rescoring import judge_asked_for, require_judge
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.project.live import JudgeStatus
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)


class Running(NamedTuple):
    threads: Threads
    judge: Judge
    pages: str | None


@contextmanager
def running(parts: Parts, command: str, *, pages: bool, notify: bool) -> Iterator[Running]:
    """Judges pending turns and answers other commands."""
    project = parts.project
    judge = build_judge(project.settings, project.store.spend)
    token = secrets.token_urlsafe(32)
    with ExitStack() as stack:
        addresses = stack.enter_context(serving(parts, token, pages))
        threads = stack.enter_context(Threads())
        workers = JudgeWorkers(project, judge, parts.get(JudgeStatus), threads.stop, notify=notify)
        address = OwnerAddress(url=addresses.commands, token=token, command=command)
        stack.enter_context(publishing_address(project.settings.data_dir, address))
        for loop in workers.loops():
            threads.start(loop)
        yield Running(threads, judge, addresses.pages)


@contextmanager
def judging_owner(settings: Settings, command: str, notify: bool) -> Iterator[tuple[Caller, Threads]]:
    """For a command that needs turns judged: by the service if one runs, otherwise here."""
    with ExitStack() as stack:
        owner = stack.enter_context(
            reach(settings, accept=lambda address: address.command in ("run", "demo"))
        )
        if isinstance(owner, Parts):
            # The spending cap is announced once a day, and it stops the service's judge too.
            notify = notify or owner.project.store.belongs_to_service()
            threads = stack.enter_context(running(owner, command, pages=False, notify=notify)).threads
        else:
            caller_of(owner)(require_judge, judge_asked_for(settings.judge))
            log.info("The running service does the judging, with its own settings.")
            threads = Threads()
        yield caller_of(owner), threads
