"""A file as a source of events."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from monitor.clock import Clock
from monitor.events.batch import FILE_STREAM, Chunk, Record
from monitor.events.turns import NAMES
from monitor.files.rows import RowFile, open_rows
from monitor.settings.schema import MappingSettings

CHUNK_BYTES = 64 * 2**20
CHUNK_RECORDS = 100_000


class FileSource:
    def __init__(self, rows: RowFile, clock: Clock) -> None:
        self.rows = rows
        self.stream = FILE_STREAM + rows.digest()
        self._read_at = clock.now().timestamp()
        self._remaining = iter(rows)
        self._next = 0

    def poll(self) -> list[Chunk] | None:
        records: list[Record] = []
        room = CHUNK_BYTES
        for number, payload in self._remaining:
            records.append((number, payload, self._read_at))
            if (room := room - len(payload)) < 0 or len(records) == CHUNK_RECORDS:
                break
        if not records:
            return None
        start, self._next = self._next, records[-1][0] + 1
        return [Chunk(self.stream, start, self._next, records)]

    def commit(self) -> None:
        """A file has no offsets: reading it again stores nothing twice."""

    def holds(self, stream: str) -> bool:
        return stream == self.stream

    def fetch(self, stream: str, positions: Collection[int]) -> list[Record]:
        wanted = set(positions)
        return [record for record in self.records() if record[0] in wanted]

    def records(self) -> Iterator[Record]:
        return ((number, payload, self._read_at) for number, payload in self.rows)


@contextmanager
def open_file_source(path: Path, mapping: MappingSettings, clock: Clock) -> Iterator[FileSource]:
    columns = {*MappingSettings.model_fields, *(name for names in NAMES.values() for name in names)}
    columns |= {
        re.sub(r"\W+", "_", expression.strip('"').casefold()) for _, expression in mapping if expression
    }
    with open_rows(path, columns) as rows:
        yield FileSource(rows, clock)
