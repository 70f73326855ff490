"""The DuckDB file: connections, transactions, migrations and copies."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

from groundwatch_monitor.model.errors import GroundwatchError, UsageError

Parameters = Sequence[object] | Mapping[str, object]
MIGRATIONS = sorted(
    files("groundwatch_monitor.store").joinpath("migrations").iterdir(), key=lambda file: file.name
)
# Small row groups, because a checkpoint rewrites the whole group that a new score falls in. The storage
# version is the first that compresses long text well.
_OPTIONS = "(ROW_GROUP_SIZE 16384, STORAGE_VERSION 'v1.4.0')"
CACHE_BYTES = 64 * 2**20
_STORAGE_ERRORS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.TransactionException,
    duckdb.OutOfMemoryException,
)


class Database:
    """Any thread may read at any time. Writers take turns, so their transactions never conflict."""

    def __init__(self, path: Path) -> None:
        self.path = path
        #: Held while the file is copied. Take it before a transaction, never inside one.
        self.copying = threading.RLock()
        self._writing = threading.RLock()
        self._gate = threading.Condition()
        self._queries_running = 0
        self._gate_is_open = True
        self._open()

    def close(self) -> None:
        with self._writing:
            self._root.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A nested call joins the outer transaction."""
        with self._writing:
            if getattr(self._local, "in_transaction", False):
                yield
                return
            self.rows("BEGIN")
            self._local.in_transaction, self._local.after_commit = True, []
            try:
                yield
                self.rows("COMMIT")
            except BaseException:
                with suppress(duckdb.Error, GroundwatchError):  # a failed commit has rolled back already
                    self.rows("ROLLBACK")
                raise
            finally:
                self._local.in_transaction = False
            for callback in self._local.after_commit:
                callback()

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Calls it once other threads can see what the current transaction wrote."""
        self._local.after_commit.append(callback)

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
        with self._cursor() as cursor:
            return cursor.execute(sql, parameters).fetchall()

    def records(self, sql: str, parameters: Parameters = ()) -> list[dict[str, Any]]:
        with self._cursor() as cursor:
            names = [column[0] for column in cursor.execute(sql, parameters).description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def arrays(self, sql: str, parameters: Parameters = ()) -> dict[str, Any]:
        with self._cursor() as cursor:
            return dict(cursor.execute(sql, parameters).fetchnumpy())

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        return next(iter(self.column(sql, parameters)), None)

    @contextmanager
    def arrays_as_table(self, name: str, arrays: Mapping[str, Any]) -> Iterator[None]:
        """A transaction whose queries can read NumPy arrays as a table."""
        with self.transaction():
            with self._cursor() as cursor:
                cursor.register(name, arrays)
            yield
            cursor.unregister(name)

    def fact(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM facts WHERE name = ?", [name])
        return value

    def set_fact(self, name: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    def trim_cache(self, keep: int = CACHE_BYTES) -> None:
        """Lowers the memory limit for a moment, to free cached blocks. A lasting limit would fail big queries."""
        with self._writing, self._gate:
            if self._queries_running:
                return
            [(cached, total)] = self.rows(
                """SELECT sum(memory_usage_bytes) FILTER (tag = 'BASE_TABLE'), sum(memory_usage_bytes)
                   FROM duckdb_memory()"""
            )
            if cached > keep:
                with suppress(duckdb.OutOfMemoryException):  # it has then freed all that it could
                    self._root.execute(f"SET memory_limit = '{total - cached + keep}B'")
                self._root.execute("RESET memory_limit")

    def copy_to(self, target: Path) -> None:
        """A consistent snapshot, taken while others go on writing. The target appears only when it is whole."""
        partial, name = target.with_name(target.name + ".partial"), f"copy_{threading.get_ident()}"

        def remove_partial() -> None:
            for leftover in (partial, partial.with_name(partial.name + ".wal")):
                leftover.unlink(missing_ok=True)

        with self.copying:  # a rewrite would close the connection under the copy
            remove_partial()
            try:
                self.rows(f"ATTACH {sql_string(partial)} AS {name} {_OPTIONS}")
                self.rows(f"BEGIN; COPY FROM DATABASE store TO {name}; COMMIT")
                self.rows(f"DETACH {name}")
            except BaseException:
                for undo in ("ROLLBACK", f"DETACH {name}"):
                    with suppress(duckdb.Error, GroundwatchError):
                        self.rows(undo)
                remove_partial()  # it holds text, and may have filled the disk
                raise
            partial.replace(target)

    def rewrite(self, then: Callable[[], None] = lambda: None) -> None:
        """Replaces the file with a fresh copy, because deleted rows linger in DuckDB's free blocks.

        `then` is called before any other thread can write again.
        """
        fresh = self.path.with_suffix(".rewritten")
        with self.copying, self._writing:
            self.copy_to(fresh)
            with self._gate:
                self._gate_is_open = False  # or a steady stream of readers would keep this waiting for ever
                self._gate.wait_for(lambda: not self._queries_running)
                self._gate_is_open = True
                self._gate.notify_all()
                self._root.close()
                fresh.replace(self.path)
                self._open()
            then()

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._gate:
            self._gate.wait_for(lambda: self._gate_is_open)
            self._queries_running += 1
        try:
            if not hasattr(self._local, "cursor"):
                self._local.cursor = self._root.cursor().execute("USE store; SET enable_progress_bar = false")
            yield self._local.cursor
        except _STORAGE_ERRORS as error:
            raise self._failure(error) from None
        finally:
            with self._gate:
                self._queries_running -= 1
                self._gate.notify_all()

    def _open(self) -> None:
        self._local = threading.local()
        self._root = duckdb.connect(config={"autoinstall_known_extensions": False})
        try:
            self._root.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
            self._root.execute(f"SET temp_directory = {sql_string(self.path.with_suffix('.tmp'))}")
            self._migrate(self._stored_version() if self.path.exists() else 0)
        except BaseException as error:
            self._root.close()
            raise (self._failure(error) if isinstance(error, duckdb.Error) else error) from None

    def _migrate(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise UsageError(
                f"{self.path} was written by a newer groundwatch (format {version}; this one reads up to "
                f"{len(MIGRATIONS)}). Upgrade groundwatch. Nothing was changed."
            )
        self._root.execute(f"ATTACH {sql_string(self.path)} AS store {_OPTIONS}")
        with self.transaction():
            for number, migration in enumerate(MIGRATIONS[version:], version + 1):
                self.write(migration.read_text(encoding="utf-8"))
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

    def _failure(self, error: BaseException) -> GroundwatchError:
        return GroundwatchError(
            f"The store failed: {str(error).splitlines()[0][:300]}\n"
            f"If the disk of {self.path.parent} is full, make room and start again; nothing is lost. "
            "If the file is damaged, use `groundwatch restore`."
        )


def sql_string(path: Path) -> str:
    """For ATTACH and COPY, which take no parameters."""
    return "'" + str(path).replace("'", "''") + "'"
