"""The DuckDB file: connections, transactions and migrations."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

from monitor.errors import UsageError

Parameters = Sequence[object] | Mapping[str, object]
MIGRATIONS = sorted(files("monitor.store").joinpath("migrations").iterdir(), key=lambda file: file.name)


class Database:
    """Any thread may read at any time. Writers take turns, so their transactions never conflict."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._writing = threading.RLock()
        self._root = duckdb.connect(config={"autoinstall_known_extensions": False})
        self._root.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        try:
            self._attach()
        except BaseException:
            self._root.close()
            raise

    def close(self) -> None:
        with self._writing:
            self._root.close()

    @property
    def cursor(self) -> duckdb.DuckDBPyConnection:
        if not hasattr(self._local, "cursor"):
            self._local.cursor = self._root.cursor().execute("USE store; SET enable_progress_bar = false")
        cursor: duckdb.DuckDBPyConnection = self._local.cursor
        return cursor

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A nested call joins the outer transaction."""
        with self._writing:
            if getattr(self._local, "in_transaction", False):
                yield
                return
            self.cursor.begin()
            self._local.in_transaction = True
            try:
                yield
            except BaseException:
                self.cursor.rollback()
                raise
            else:
                self.cursor.commit()
            finally:
                self._local.in_transaction = False

    def write(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self.transaction():
            return self.rows(sql, parameters)

    def write_rows(self, sql: str, rows: Sequence[Sequence[object]]) -> list[Any]:
        """Runs `sql` once, with `{rows}` standing for a query of all the rows: far faster than one by one."""
        if not rows:
            return []
        columns = [list(column) for column in zip(*rows, strict=True)]
        return self.write(sql.replace("{rows}", "SELECT " + ", ".join(["unnest(?)"] * len(columns))), columns)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return self.cursor.execute(sql, parameters).fetchall()

    def records(self, sql: str, parameters: Parameters = ()) -> list[dict[str, Any]]:
        result = self.cursor.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        return next(iter(self.column(sql, parameters)), None)

    def fact(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM facts WHERE name = ?", [name])
        return value

    def set_fact(self, name: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    def _attach(self) -> None:
        version = self._stored_version() if self.path.exists() else 0
        if version > len(MIGRATIONS):
            raise UsageError(
                f"{self.path.parent} was written by a newer groundwatch (format {version}; this one reads up "
                f"to {len(MIGRATIONS)}). Upgrade groundwatch. The folder was not changed."
            )
        # Small row groups: a checkpoint rewrites the whole group that a new score falls in.
        self._root.execute(f"ATTACH {sql_string(self.path)} AS store (ROW_GROUP_SIZE 16384)")
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            with self.transaction():
                self.cursor.execute(migration.read_text(encoding="utf-8"))
                self.set_fact("format", str(number))

    def _stored_version(self) -> int:
        self._root.execute(f"ATTACH {sql_string(self.path)} AS probe (READ_ONLY)")
        try:
            [(version,)] = self._root.execute(
                "SELECT value FROM probe.facts WHERE name = 'format'"
            ).fetchall()
        except duckdb.CatalogException:  # stopped before the first migration ended
            version = 0
        self._root.execute("DETACH probe")
        return int(version)


def sql_string(path: Path) -> str:
    """For ATTACH and COPY, which take no parameters."""
    return "'" + str(path).replace("'", "''") + "'"
