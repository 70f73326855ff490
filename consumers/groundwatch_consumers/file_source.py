"""A file as a source of events."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from groundwatch_consumers.source import GATHER_SECONDS
from groundwatch_monitor.formats.events.turns import NAMES
from groundwatch_monitor.formats.files.rows import RowFile, open_rows
from groundwatch_monitor.model.batch import FILE_STREAM, Chunk, Record
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.settings.schema import MappingSettings

CHUNK_BYTES = 2**20


class FileSource:
    def __init__(self, rows: RowFile, clock: Clock) -> None:
        self.rows = rows
        self.stream = FILE_STREAM + rows.digest()
        self._read_at = clock.now().timestamp()
        self._chunks = self._read_chunks()
        self._has_ended = False

    def poll(self) -> Iterator[Chunk] | None:
        return None if self._has_ended else self._gather()

    def commit(self) -> None:
        """A file has no offsets: reading it again stores nothing twice."""

    def holds(self, stream: str) -> bool:
        return stream == self.stream

    def fetch(self, stream: str, positions: Collection[int]) -> list[Record]:
        wanted = set(positions)
        return [record for record in self.records() if record[0] in wanted]

    def records(self) -> Iterator[Record]:
        return ((number, payload, self._read_at) for number, payload in self.rows)

    def _gather(self) -> Iterator[Chunk]:
        deadline = time.monotonic() + GATHER_SECONDS
        for chunk in self._chunks:
            yield chunk
            if time.monotonic() > deadline:
                return
        self._has_ended = True

    def _read_chunks(self) -> Iterator[Chunk]:
        records: list[Record] = []
        start, room = 0, CHUNK_BYTES
        for number, payload in self.rows:
            records.append((number, payload, self._read_at))
            if (room := room - len(payload)) < 0:
                yield Chunk(self.stream, start, number + 1, records)
                records, start, room = [], number + 1, CHUNK_BYTES
        if records:
            yield Chunk(self.stream, start, records[-1][0] + 1, records)


@contextmanager
def open_file_source(path: Path, mapping: MappingSettings, clock: Clock) -> Iterator[FileSource]:
    columns = {*MappingSettings.model_fields, *(name for names in NAMES.values() for name in names)}
    columns |= {
        re.sub(r"\W+", "_", expression.strip('"').casefold()) for _, expression in mapping if expression
    }
    with open_rows(path, columns) as rows:
        yield FileSource(rows, clock)
