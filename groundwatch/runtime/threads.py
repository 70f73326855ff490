"""Threads that stop together."""

import signal
import threading
import time
from collections.abc import Callable

SHUTDOWN_SECONDS = 10


class Threads:
    """The first to fail stops the rest, and its error is raised on leaving."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._failure: BaseException | None = None

    def start(self, loop: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=self.run_unless_stopped, args=(loop,), daemon=True))
        self._threads[-1].start()

    def run_unless_stopped(self, work: Callable[[], object]) -> None:
        """The main thread may wait on Kafka for seconds after a failure, and no work must start meanwhile."""
        if self.stop.is_set():
            return
        try:
            work()
        except BaseException as error:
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
