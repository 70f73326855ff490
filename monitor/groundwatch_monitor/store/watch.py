"""Judged turns in the order of event time, as the early warning and the diagnosis read them."""

from datetime import datetime, timedelta
from typing import NamedTuple

from groundwatch_monitor.store.database import Database

#: Turns of a conversation that are further apart than this count as separate conversations.
CONVERSATION_SPAN = timedelta(days=1)
_ROW = "id, happened_at, point, status, faithfulness, tags"
_SAMPLED = "point < sample_rate AND happened_at BETWEEN ? AND ?"


class Observed(NamedTuple):
    id: str
    at: datetime
    conversation: float
    status: str
    faithfulness: float | None
    tags: dict[str, str]
    is_new: bool = False


class WatchLog:
    def __init__(self, database: Database) -> None:
        self._db = database

    def take_unwatched(self, since: datetime | None, until: datetime) -> list[Observed]:
        """The unwatched turns of this period, after the turns of their conversations that were watched before."""
        period = "happened_at BETWEEN coalesce(?::TIMESTAMPTZ, '-infinity') AND ?"
        first = self._db.value(f"SELECT min(happened_at) FROM unwatched WHERE {period}", [since, until])
        if first is None:
            return []
        rows = self._db.rows(
            f"""SELECT {_ROW}, id IN (SELECT turn_id FROM unwatched WHERE {period}) AS is_new FROM turns
                WHERE {_SAMPLED} AND status IS NOT NULL
                QUALIFY bool_or(is_new) OVER (PARTITION BY point) ORDER BY is_new, happened_at, md5(id)""",
            [first, until, first - CONVERSATION_SPAN, until],
        )
        self._db.write(f"DELETE FROM unwatched WHERE {period}", [since, until])
        return [Observed(*row) for row in rows]

    def recent_scores(self, since: datetime, until: datetime, most: int) -> list[Observed]:
        """Oldest first."""
        rows = self._db.rows(
            f"""SELECT {_ROW} FROM turns WHERE {_SAMPLED} AND status = 'scored'
                ORDER BY happened_at DESC, md5(id) DESC LIMIT ?""",
            [since, until, most],
        )
        return [Observed(*row) for row in reversed(rows)]
