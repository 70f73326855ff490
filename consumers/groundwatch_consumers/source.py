"""The interface of a source of events, and the loop that drains one."""

import threading
from collections.abc import Callable, Collection, Iterable
from typing import Protocol

from groundwatch_monitor.model.batch import Chunk, Record

#: Each poll costs a transaction, so a poll keeps gathering for this long while there is more to read.
GATHER_SECONDS = 1.0


class Source(Protocol):
    def poll(self) -> Iterable[Chunk] | None:
        """The next records, or None at the end. Chunks are small and read on demand, to stay in the CPU's cache."""

    def commit(self) -> None:
        """Called once all that `poll` has returned is stored."""

    def holds(self, stream: str) -> bool:
        """Whether `fetch` can read this stream."""

    def fetch(self, stream: str, positions: Collection[int]) -> list[Record]:
        """Reads earlier records again, leaving out those that are gone."""


def ingest(source: Source, keep: Callable[[Iterable[Chunk]], object], stop: threading.Event) -> None:
    """`keep` samples the chunks, and returns once the result is safe."""
    while not stop.is_set() and (chunks := source.poll()) is not None:
        keep(chunks)
        source.commit()
