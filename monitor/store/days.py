"""The state of each day, and the scores that its figures are made of."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, NamedTuple

from monitor.clock import Calendar, Clock
from monitor.store.database import Database

IN_PERIOD = "happened_at >= $start AND happened_at < $stop"
# Samples nest, so the turns under the period's lowest rate are one uniform sample of it.
IN_SAMPLE = f"""{IN_PERIOD} AND point < sample_rate
                AND point < (SELECT min(sample_rate) FROM turns WHERE {IN_PERIOD})"""


class Day(NamedTuple):
    day: date
    first_seen_at: datetime
    figures: str | None
    changed_at: datetime | None
    closed_at: datetime | None
    fully_read: bool
    breach_reported: bool


class Days:
    def __init__(self, database: Database, calendar: Calendar, clock: Clock) -> None:
        self._db = database
        self._calendar = calendar
        self._clock = clock

    def bounds(self, first: date, last: date | None = None) -> dict[str, object]:
        return {"start": self._calendar.start_of(first), "stop": self._calendar.end_of(last or first)}

    def touch(self, moments: Iterable[datetime]) -> None:
        now = self._clock.now()
        self._db.write_rows(
            """INSERT INTO days (day, first_seen_at, changed_at) {rows}
               ON CONFLICT DO UPDATE SET figures = NULL, changed_at = excluded.changed_at""",
            [(day, now, now) for day in {self._calendar.day_of(moment) for moment in moments}],
        )

    def adopt(self, basis: str) -> None:
        """Drops the cached figures if what they were computed with (zone, threshold, code) has changed."""
        if self._db.fact("figures_basis") == basis:
            return
        now = self._clock.now()
        with self._db.transaction():
            self._db.write("UPDATE days SET figures = NULL")
            self._db.write(
                """INSERT OR IGNORE INTO days (day, first_seen_at)
                   SELECT DISTINCT timezone(?, slot)::DATE, ? FROM traffic""",
                [self._calendar.zone.key, now],
            )
            self._db.set_fact("figures_basis", basis)

    def between(self, first: date | None = None, last: date | None = None) -> list[Day]:
        rows = self._db.rows(
            "SELECT * FROM days WHERE day BETWEEN ? AND ? ORDER BY day", [first or date.min, last or date.max]
        )
        return [Day(*row) for row in rows]

    def unsettled(self) -> list[Day]:
        """The open days, and the closed ones that changed since they were last reviewed."""
        rows = self._db.rows(
            "SELECT * FROM days WHERE closed_at IS NULL OR changed_at IS NOT NULL ORDER BY day"
        )
        return [Day(*row) for row in rows]

    def last_closed(self) -> date | None:
        day: date | None = self._db.value("SELECT max(day) FROM days WHERE closed_at IS NOT NULL")
        return day

    def cache(self, day: date, figures: str) -> None:
        self._db.write("UPDATE days SET figures = ? WHERE day = ?", [figures, day])

    def close(self, day: date, *, fully_read: bool, settled: bool, breach_reported: bool) -> None:
        now = self._clock.now()
        self._db.write(
            """UPDATE days SET closed_at = coalesce(closed_at, ?), changed_at = ?, fully_read = ?,
               breach_reported = ? WHERE day = ?""",
            [now, None if settled else now, fully_read, breach_reported, day],
        )

    def reopen_from(self, day: date) -> None:
        self._db.write("UPDATE days SET closed_at = NULL, breach_reported = false WHERE day >= ?", [day])

    def sample(self, first: date, last: date | None = None, tag: str | None = None) -> list[dict[str, Any]]:
        """Counts and scores of the sampled turns: one group, or one for each value of `tag`."""
        return self._db.records(
            f"""SELECT CASE WHEN $tag IS NOT NULL THEN tags[$tag::VARCHAR] END AS value,
                    min(sample_rate) AS sample_rate,
                    count(*) AS sampled,
                    count(*) FILTER (status = 'no_claims') AS no_claims,
                    count(*) FILTER (status = 'no_context') AS no_context,
                    count(*) FILTER (status = 'failed') AS failed,
                    count(*) FILTER (status IS NULL) AS pending,
                    count(*) FILTER (route LIKE 'audit%') AS audited,
                    count(*) FILTER (route = 'audit_disagreed') AS audit_disagreed,
                    coalesce(list(DISTINCT judge ORDER BY judge) FILTER (judge IS NOT NULL), []) AS judges,
                    coalesce(list(faithfulness) FILTER (status = 'scored'), []) AS scores,
                    -- A conversation's point is a hash of its id.
                    coalesce(list(point) FILTER (status = 'scored'), []) AS conversations
                FROM turns WHERE {IN_SAMPLE} AND ($tag IS NULL OR value IS NOT NULL)
                GROUP BY value ORDER BY sampled DESC, value LIMIT 100""",
            self.bounds(first, last) | {"tag": tag},
        )

    def tag_names(self, first: date, last: date | None = None) -> list[str]:
        return self._db.column(
            f"SELECT DISTINCT unnest(map_keys(tags)) AS name FROM turns WHERE {IN_PERIOD} ORDER BY name",
            self.bounds(first, last),
        )
