"""The parts that a long-running owner of the data folder runs: judge workers and the web server."""

import logging
import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from consumers.judging import JudgeWorkers
from dashboards.server import serving
from groundwatch.folder import Advert, advertising, caller_of, reach
from monitor.judges.build import build_judge
from monitor.judges.judge import Judge
from monitor.operations import Caller
from monitor.settings.schema import Settings
from monitor.state import Monitor

log = logging.getLogger(__name__)
SHUTDOWN_SECONDS = 10


class Threads:
    """Threads that stop together. The first to fail stops the rest, and its error is raised on leaving."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._failure: BaseException | None = None

    def start(self, loop: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                loop()
            except BaseException as error:
                self.fail(error)

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def fail(self, error: BaseException) -> None:
        if not self.stop.is_set():
            self._failure = error
            self.stop.set()

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def stop_on_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stop.set())

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        # A turn that is still with the judge after this stays pending.
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self.raise_failure()


class Running(NamedTuple):
    threads: Threads
    judge: Judge
    pages: str | None


@contextmanager
def running(monitor: Monitor, command: str, pages: bool) -> Iterator[Running]:
    """Judges pending turns and answers other commands."""
    judge = build_judge(monitor.settings.judge, monitor.store.spend)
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
