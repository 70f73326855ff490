"""Benchmark runs, and the cache of their answers and judgements."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic_core import to_json

from groundwatch_monitor.model.run import Run, RunSummary
from groundwatch_monitor.store.database import Database


class Runs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, run: Run) -> None:
        self._db.write(
            "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)",
            [run.run_id, run.at, run.model_dump_json(exclude={"results"}), to_json(run.results).decode()],
        )

    def get(self, run_id: str) -> Run | None:
        rows = self._db.rows("SELECT summary, results FROM runs WHERE run_id = ?", [run_id])
        return Run(**json.loads(rows[0][0]), results=json.loads(rows[0][1])) if rows else None

    def summaries(self) -> list[RunSummary]:
        """The latest first."""
        rows = self._db.column("SELECT summary FROM runs ORDER BY made_at DESC, rowid DESC")
        return [RunSummary.model_validate_json(row) for row in rows]

    def cached(self, keys: Sequence[str], now: datetime) -> dict[str, str]:
        return dict(
            self._db.rows(
                "SELECT key, value FROM benchmark_cache WHERE key IN ? AND expires_at > ?", [list(keys), now]
            )
        )

    def cache(self, values: Mapping[str, str], expires_at: datetime) -> None:
        self._db.write_rows(
            "INSERT OR REPLACE INTO benchmark_cache {rows}",
            [(key, expires_at, value) for key, value in values.items()],
        )

    def drop_cached(self, prefix: str, now: datetime) -> None:
        """Drops the entries under the prefix, and all that have expired."""
        self._db.write(
            "DELETE FROM benchmark_cache WHERE starts_with(key, ?) OR expires_at <= ?", [prefix, now]
        )
