"""The interface of a source of events, and the loop that drains one."""

import threading
from collections.abc import Callable, Collection
from typing import Protocol

from monitor.clock import Clock
from monitor.events.batch import Batch, Chunk, Record
from monitor.events.reader import EventReader


class Source(Protocol):
    def poll(self) -> list[Chunk] | None:
        """The next records, within about a second. None at the end."""

    def commit(self) -> None:
        """All that `poll` has returned is stored."""

    def holds(self, stream: str) -> bool:
        """Whether `fetch` can read this stream."""

    def fetch(self, stream: str, positions: Collection[int]) -> list[Record]:
        """Reads earlier records again, leaving out those that are gone."""


def ingest(
    source: Source, reader: EventReader, clock: Clock, store: Callable[[Batch], object], stop: threading.Event
) -> None:
    while not stop.is_set() and (chunks := source.poll()) is not None:
        for chunk in chunks:
            store(reader.sample(chunk, clock.now()))
        source.commit()
