"""What LLM requests have cost, by the day on which they were made."""

from datetime import date

from groundwatch_monitor.model.clock import Calendar, Clock
from groundwatch_monitor.model.score import Usage
from groundwatch_monitor.store.database import Database

OWNER = "owner"


class Spend:
    def __init__(self, database: Database, calendar: Calendar, clock: Clock) -> None:
        self._db = database
        self._calendar = calendar
        self._clock = clock

    def add(self, usage: Usage) -> None:
        self._db.write(
            """INSERT INTO spend VALUES ($day, $spender, $requests, $input_tokens, $output_tokens, $cost_usd)
               ON CONFLICT DO UPDATE SET requests = requests + excluded.requests,
                   input_tokens = input_tokens + excluded.input_tokens,
                   output_tokens = output_tokens + excluded.output_tokens, cost_usd = cost_usd + excluded.cost_usd""",
            {"day": self._calendar.day_of(self._clock.now()), "spender": OWNER, **usage.model_dump()},
        )

    def set_total(self, day: date, spender: str, usage: Usage) -> None:
        """A worker's running total."""
        self._db.write(
            "INSERT OR REPLACE INTO spend VALUES ($day, $spender, $requests, $input_tokens, $output_tokens, $cost_usd)",
            {"day": day, "spender": spender, **usage.model_dump()},
        )

    def spent_today(self) -> float:
        today = self._calendar.day_of(self._clock.now())
        return float(self._db.value("SELECT sum(cost_usd) FROM spend WHERE day = ?", [today]) or 0)

    def by_day(self, spender: str | None = None) -> dict[date, Usage]:
        rows = self._db.records(
            """SELECT day, sum(COLUMNS(* EXCLUDE (day, spender))) FROM spend WHERE $who IS NULL OR spender = $who
               GROUP BY day ORDER BY day""",
            {"who": spender},
        )
        return {row.pop("day"): Usage(**row) for row in rows}
