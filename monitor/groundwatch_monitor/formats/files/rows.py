"""Reads JSON Lines, JSON or CSV, gzipped or not, as numbered JSON rows."""

import codecs
import gzip
import hashlib
import io
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal, cast

from xxhash import xxh3_64

from groundwatch_monitor.formats.events.envelope import MessageOpener
from groundwatch_monitor.formats.files.tables import read_table
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.turn import Unreadable
from groundwatch_monitor.settings.schema import MappingSettings

_NOT_SPACE = re.compile(r"\S")
_OTHER_FORMATS = {b"PK\x03\x04": "an Excel or zip", b"PAR1": "a Parquet", b"Obj\x01": "an Avro"}


class RowFile:
    def __init__(self, name: str, raw: IO[bytes], columns: Collection[str]) -> None:
        self.name = name
        #: What the numbers of the rows count.
        self.unit: Literal["line", "item", "row"] = "line"
        self._raw = raw
        self._columns = columns
        self.size = raw.seek(0, io.SEEK_END)

    def where(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def bytes_read(self) -> int:
        return self._raw.tell()

    def digest(self) -> str:
        self._raw.seek(0)
        return str(hashlib.file_digest(cast(Any, self._raw), cast(Any, xxh3_64)).hexdigest())

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        try:
            yield from self._rows()
        except UnicodeDecodeError:
            raise UsageError(
                f"{self.name} is not UTF-8 text. Save it as UTF-8 (in Excel, CSV UTF-8)."
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise UsageError(f"{self.name} is a damaged or unfinished gzip file.") from None
        except RecursionError:
            raise UsageError(
                f"{self.name} is nested hundreds of levels deep, which is past the limit."
            ) from None

    def objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Raises UsageError at the first bad row, for files that are useless unless whole."""
        opener = MessageOpener(MappingSettings())
        for number, payload in self:
            with self.blaming(number):
                fields = opener.fields(payload)
            yield number, fields

    @contextmanager
    def blaming(self, number: int) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            raise UsageError(f"{self.where(number)}: {error}.") from None

    def _open(self) -> IO[bytes]:
        self._raw.seek(0)
        zipped = self._raw.read(2) == b"\x1f\x8b"
        self._raw.seek(0)
        stream = (
            cast(IO[bytes], io.BufferedReader(gzip.GzipFile(fileobj=self._raw), 2**20))
            if zipped
            else self._raw
        )
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        return stream

    def _rows(self) -> Iterator[tuple[int, bytes]]:
        head = next((line.strip() for line in self._open() if line.strip()), b"")
        if kind := _OTHER_FORMATS.get(head[:4]):
            raise UsageError(f"{self.name} is {kind} file. Save it as CSV or JSON Lines.")
        first_line = head.decode()
        named_json = re.search(r"\.(nd)?jsonl?(\.gz)?$", self.name, re.I)
        rows: list[tuple[int, Any]] | None = None
        if head and not named_json and not first_line.startswith(("{", "[")):
            self.unit, rows = "row", read_table(self.name, self._open().read().decode(), self._columns)
        elif first_line.startswith(("{", "[")) and (items := self._document(first_line)) is not None:
            self.unit, rows = "item", list(enumerate(items, 1))
        if rows is None:
            yield from ((number, line) for number, line in enumerate(self._open(), 1) if not line.isspace())
        else:
            yield from ((number, json.dumps(row).encode()) for number, row in rows)

    def _document(self, first_line: str) -> list[Any] | None:
        """The rows of a JSON file, or None if it is JSON Lines."""
        try:
            if isinstance(first := json.loads(first_line), dict) and self._items(first) == [first]:
                return None
        except ValueError:
            pass
        text, decoder = self._open().read().decode(), json.JSONDecoder(strict=False)
        items, position = [], 0
        try:
            while found := _NOT_SPACE.search(text, position):
                value, position = decoder.raw_decode(text, found.start())
                items += self._items(value)
        except ValueError as error:  # also a number too long for Python
            if first_line == "{" or (first_line.startswith("[") and not self.name.endswith("l")):
                raise UsageError(f"{self.name} is not valid JSON: {error}.") from None
            return None  # JSON Lines with a bad first line
        return items

    def _items(self, value: Any) -> list[Any]:
        if not isinstance(value, dict):
            return value if isinstance(value, list) else [value]
        known = [cells for name, cells in value.items() if name in self._columns]
        lists = [inner for inner in value.values() if isinstance(inner, list)]
        if not known and len(lists) == 1 and len(value) <= 3 and any(self._is_row(row) for row in lists[0]):
            return lists[0]  # {"data": [...]}
        if len(known) > 1 and len(lists) == len(value) and len(set(map(len, lists))) == 1:
            return [
                dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)
            ]  # one list for each column
        return [value]

    def _is_row(self, value: object) -> bool:
        return isinstance(value, dict) and sum(name in self._columns for name in value) > 1


@contextmanager
def open_rows(path: Path, columns: Collection[str]) -> Iterator[RowFile]:
    """`columns` are the names by which a table's header is known. The path "-" is standard input."""
    with ExitStack() as stack:
        try:
            raw: IO[bytes] = (
                sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb", 2**20))
            )
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
        if not raw.seekable():
            pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
        yield RowFile("standard input" if str(path) == "-" else str(path), raw, columns)
