"""Counts of all messages, sampled or not, and excerpts of the unreadable ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from pydantic import BaseModel

from groundwatch_monitor.model.batch import Reject
from groundwatch_monitor.model.clock import Calendar
from groundwatch_monitor.model.intake import Intake
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.days import Days

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SLOT_SECONDS = 900
EXCERPTS_PER_REASON_A_DAY = 100


class Excerpt(BaseModel):
    day: date
    reason: str
    stream: str
    position: int
    detail: str
    excerpt: str


class Traffic:
    def __init__(self, database: Database, calendar: Calendar, days: Days) -> None:
        self._db = database
        self._calendar = calendar
        self._days = days

    def mark_read(self, spans: Sequence[tuple[str, int, int]]) -> list[list[range]]:
        """Records spans (stream, start, stop) as read. Returns for each the earlier spans that touch it."""
        known = defaultdict[str, list[range]](list)
        for stream, first, stop in self._db.write(
            "DELETE FROM read_spans WHERE stream IN ? RETURNING *", [[span[0] for span in spans]]
        ):
            known[stream].append(range(first, stop))
        earlier = []
        for stream, start, stop in spans:
            touching = [span for span in known[stream] if span.start <= stop and span.stop >= start]
            edges = [start, stop, *(edge for span in touching for edge in (span.start, span.stop))]
            known[stream] = [span for span in known[stream] if span not in touching] + [
                range(min(edges), max(edges))
            ]
            earlier.append(touching)
        self._db.write_rows(
            "INSERT INTO read_spans {rows}",
            [(stream, span.start, span.stop) for stream, own in known.items() for span in own],
        )
        return earlier

    def next_positions(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT stream, max(stop) FROM read_spans GROUP BY stream"))

    def count_turns(self, times: "NDArray[np.float64]", now: datetime) -> None:
        if not len(times):
            return
        import numpy as np

        slots, totals = np.unique(times // SLOT_SECONDS, return_counts=True)
        counts = dict(zip(map(_slot_start, slots.tolist()), totals.tolist(), strict=True))
        self._db.write_rows(
            "INSERT INTO traffic {rows} ON CONFLICT DO UPDATE SET turns = turns + excluded.turns",
            list(counts.items()),
        )
        self._db.write(
            "INSERT INTO arrivals VALUES (?, ?) ON CONFLICT DO UPDATE SET turns = turns + excluded.turns",
            [_slot_start(now.timestamp() // SLOT_SECONDS), len(times)],
        )
        self._days.touch(counts)

    def count_rejects(self, rejects: Sequence[Reject], now: datetime) -> list[Reject]:
        """Returns the rejects that are the first of their reason today."""
        if not rejects:
            return []
        day = self._calendar.day_of(now)
        self._db.write_rows(
            "INSERT INTO reject_counts {rows} ON CONFLICT DO UPDATE SET messages = messages + excluded.messages",
            [
                (_slot_start(now.timestamp() // SLOT_SECONDS), reason, count)
                for reason, count in Counter(reject.reason for reject in rejects).items()
            ],
        )
        kept = Counter[str](
            dict(
                self._db.rows(
                    "SELECT reason, count(*) FROM reject_excerpts WHERE day = ? GROUP BY reason", [day]
                )
            )
        )
        rows, firsts = [], []
        for reject in rejects:
            kept[reject.reason] += 1
            if kept[reject.reason] == 1:
                firsts.append(reject)
            if kept[reject.reason] <= EXCERPTS_PER_REASON_A_DAY:
                rows.append(
                    (
                        day,
                        reject.reason,
                        reject.stream,
                        reject.position,
                        reject.detail,
                        reject.excerpt,
                        reject.about,
                    )
                )
        self._db.write_rows("INSERT INTO reject_excerpts {rows}", rows)
        return firsts

    def intake(self) -> Intake:
        return Intake.model_validate_json(self._db.fact("intake") or "{}")

    @contextmanager
    def changing_intake(self) -> Iterator[Intake]:
        with self._db.transaction():
            intake = self.intake()
            yield intake
            self._db.set_fact("intake", intake.model_dump_json())

    def start_afresh(self, incident_key: str) -> None:
        with self.changing_intake() as intake:
            intake.start_afresh(incident_key)

    def turns_between(self, start: datetime, stop: datetime) -> int:
        return int(
            self._db.value("SELECT sum(turns) FROM traffic WHERE slot >= ? AND slot < ?", [start, stop]) or 0
        )

    def arrivals_between(self, start: datetime, stop: datetime) -> int:
        return int(
            self._db.value("SELECT sum(turns) FROM arrivals WHERE slot >= ? AND slot < ?", [start, stop]) or 0
        )

    def first_arrival(self) -> datetime | None:
        first: datetime | None = self._db.value("SELECT min(slot) FROM arrivals")
        return first

    def rejects_between(self, start: datetime, stop: datetime) -> dict[str, int]:
        return dict(
            self._db.rows(
                """SELECT reason, sum(messages) AS total FROM reject_counts WHERE slot >= ? AND slot < ?
                   GROUP BY reason ORDER BY total DESC, reason""",
                [start, stop],
            )
        )

    def excerpts(self, since: date) -> list[Excerpt]:
        rows = self._db.records(
            "SELECT * EXCLUDE (about) FROM reject_excerpts WHERE day >= ? ORDER BY ALL", [since]
        )
        return [Excerpt(**row) for row in rows]


def _slot_start(slot: float) -> datetime:
    return datetime.fromtimestamp(slot * SLOT_SECONDS, UTC)
