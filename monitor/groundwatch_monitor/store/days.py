"""The state of each day, and the scores that its figures are made of."""

import json
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, NamedTuple

from groundwatch_monitor.model.clock import Calendar, Clock
from groundwatch_monitor.store.database import Database

IN_PERIOD = "happened_at >= $start AND happened_at < $stop"
# Samples nest, so the turns under the period's lowest rate are one uniform sample of it.
IN_SAMPLE = f"""{IN_PERIOD} AND point < sample_rate
                AND point < (SELECT min(sample_rate) FROM turns WHERE {IN_PERIOD})"""
IN_SLICE = f"{IN_SAMPLE} AND ($name IS NULL OR tags[$name::VARCHAR] = $value)"
MOST_VALUES = 100
#: Late turns up to this share of a closed day's traffic do not lower its sample rate.
FEW_LATE = 0.05
#: A tag's name and value.
Tag = tuple[str, str]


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
        now, days = self._clock.now(), {self._calendar.day_of(moment) for moment in moments}
        if days:
            self._db.write_rows(
                """INSERT INTO days (day, first_seen_at, changed_at) {rows}
                   ON CONFLICT DO UPDATE SET figures = NULL, changed_at = excluded.changed_at""",
                [(day, now, now) for day in days],
            )
            self._db.write(
                "DELETE FROM period_figures WHERE first <= ? AND last >= ?", [max(days), min(days)]
            )

    def adopt(self, basis: str) -> None:
        """Drops the cached figures if what they were computed with (zone, threshold, code) has changed."""
        if self._db.fact("figures_basis") == basis:
            return
        now = self._clock.now()
        with self._db.transaction():
            self._db.write("UPDATE days SET figures = NULL; DELETE FROM period_figures")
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

    def cached_period(self, first: date, last: date) -> str | None:
        sql = "SELECT figures FROM period_figures WHERE first = ? AND last = ?"
        figures: str | None = self._db.value(sql, [first, last])
        return figures

    def cache_period(self, first: date, last: date, figures: str) -> None:
        self._db.write("INSERT OR REPLACE INTO period_figures VALUES (?, ?, ?)", [first, last, figures])

    def close(self, day: date, *, fully_read: bool, settled: bool, breach_reported: bool) -> None:
        now = self._clock.now()
        self._db.write(
            """UPDATE days SET closed_at = coalesce(closed_at, ?), changed_at = ?, fully_read = ?,
               breach_reported = ? WHERE day = ?""",
            [now, None if settled else now, fully_read, breach_reported, day],
        )

    def keep_rate(self, day: date) -> None:
        """Notes a closed day's sample rate. A few late turns at a lower rate then join its sample as it is.

        Otherwise one of them would cut the whole day down to that rate, and discard most of its evidence.
        """
        bounds, name = self.bounds(day), f"sample:{day}"
        lowest = self._db.value(f"SELECT min(sample_rate) FROM turns WHERE {IN_PERIOD}", bounds)
        if lowest is None:
            return
        traffic = self._db.value(
            "SELECT coalesce(sum(turns), 0) FROM traffic WHERE slot >= $start AND slot < $stop", bounds
        )
        rate, traffic_then = json.loads(self._db.fact(name) or "[0, 0]")
        if lowest < rate and traffic <= (1 + FEW_LATE) * traffic_then:
            # A turn that was stored only for its thumbs-down stays out of the sample.
            moments = self._db.column(
                f"""UPDATE turns SET sample_rate = CASE WHEN point < sample_rate THEN $rate::DOUBLE END
                    WHERE {IN_PERIOD} AND sample_rate < $rate RETURNING happened_at""",
                bounds | {"rate": rate},
            )
            self.touch(moments)
        elif lowest != rate:
            self._db.set_fact(name, json.dumps([lowest, traffic]))

    def is_thinned(self, day: date) -> bool:
        """Whether the day's figures leave out sampled turns, because others came at a lower rate."""
        sql = f"""SELECT max(point) FILTER (point < sample_rate) >= min(sample_rate)
                  FROM turns WHERE {IN_PERIOD}"""
        return bool(self._db.value(sql, self.bounds(day)))

    def reopen_from(self, day: date) -> None:
        self._db.write("UPDATE days SET closed_at = NULL, breach_reported = false WHERE day >= ?", [day])

    def counts(self, first: date, last: date, tag: Tag | None = None) -> dict[str, Any]:
        [counts] = self._db.records(
            f"""SELECT min(sample_rate) AS sample_rate,
                    count(*) AS sampled,
                    count(*) FILTER (status = 'no_claims') AS no_claims,
                    count(*) FILTER (status = 'no_context') AS no_context,
                    count(*) FILTER (status = 'failed') AS failed,
                    count(*) FILTER (status IS NULL) AS pending,
                    count(*) FILTER (route LIKE 'audit%') AS audited,
                    count(*) FILTER (route = 'audit_disagreed') AS audit_disagreed,
                    list_sort(coalesce(list(DISTINCT judge) FILTER (judge IS NOT NULL), [])) AS judges
                FROM turns WHERE {IN_SLICE}""",
            self.slice_of(first, last, tag),
        )
        return counts

    def scores(self, first: date, last: date, tag: Tag | None = None) -> tuple[Any, Any]:
        """Arrays of faithfulness, and of conversations (by their point, which is a hash of their id)."""
        sql = f"SELECT faithfulness, point FROM turns WHERE {IN_SLICE} AND status = 'scored'"
        columns = self._db.arrays(sql, self.slice_of(first, last, tag))
        return columns["faithfulness"], columns["point"]

    def slice_of(self, first: date, last: date, tag: Tag | None) -> dict[str, object]:
        name, value = tag or (None, None)
        return self.bounds(first, last) | {"name": name, "value": value}

    def tag_values(self, first: date, last: date, name: str, least_share: float = 0) -> list[str]:
        """The commonest first."""
        return self._db.column(
            f"""SELECT tags[$name::VARCHAR] AS value FROM turns WHERE {IN_SAMPLE} AND value IS NOT NULL GROUP BY value
                QUALIFY count(*) >= $least * sum(count(*)) OVER () ORDER BY count(*) DESC, value LIMIT {MOST_VALUES}""",
            self.bounds(first, last) | {"name": name, "least": least_share},
        )

    def tag_names(self, first: date, last: date) -> list[str]:
        sql = f"SELECT DISTINCT unnest(map_keys(tags)) FROM turns WHERE {IN_PERIOD}"
        return self._db.column(sql, self.bounds(first, last))

    def slices(self, first: date, last: date, threshold: float) -> list[dict[str, Any]]:
        """A row for each tag value, the highest share under the threshold first. Tags such as ids are left out."""
        return self._db.records(
            f"""SELECT tag, value, count(*) AS scored, avg((faithfulness < $threshold)::INT) AS share_under,
                    avg(faithfulness) AS mean
                FROM (SELECT unnest(map_keys(tags)) AS tag, unnest(map_values(tags)) AS value, faithfulness, point
                      FROM turns WHERE {IN_SAMPLE} AND status = 'scored')
                GROUP BY tag, value QUALIFY count(*) OVER (PARTITION BY tag) <= {MOST_VALUES}
                    AND count(DISTINCT point) > 1
                ORDER BY share_under DESC, scored DESC, tag, value""",
            self.bounds(first, last) | {"threshold": threshold},
        )
