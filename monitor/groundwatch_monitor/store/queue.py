"""The labeling queue: why each turn is in it, and who holds it."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Literal

from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.days import IN_PERIOD, IN_SAMPLE, Days

#: In the order in which they are named when a turn has several.
Reason = Literal[
    "thumbs_down", "unmatched", "contradicted", "low_score", "failed_check", "synthetic", "random"
]
Lane = Literal["thumbs_down", "random", "low_score", "synthetic", "unmatched"]

_COLUMNS = "(turn_id, reason, happened_at, question_key)"
# A turn that awaits a blind label appears only in the random lane, ungrouped, so that nothing hints at its verdict.
_OPEN = """
    SELECT *,
        CASE WHEN reason IN ('contradicted', 'failed_check') THEN 'low_score' ELSE reason END AS lane,
        CASE WHEN reason = 'random' THEN 'blind ' || turn_id ELSE question_key END AS bundle
    FROM queue WHERE closed_by IS NULL AND (reason = 'random' OR turn_id NOT IN (
        SELECT turn_id FROM queue WHERE reason = 'random' AND closed_by IS NULL))"""
_LANE_ORDER = "list_position(['thumbs_down', 'random', 'low_score', 'synthetic', 'unmatched'], lane)"


class Queue:
    def __init__(self, database: Database, days: Days) -> None:
        self._db = database
        self._days = days

    def add_turns(self, turn_ids: Sequence[str], reason: Reason) -> None:
        if turn_ids:
            self._db.write(
                f"""INSERT OR IGNORE INTO queue {_COLUMNS}
                    SELECT id, ?, happened_at, question_key FROM turns WHERE id IN ? AND turn IS NOT NULL""",
                [reason, list(turn_ids)],
            )

    def add_unmatched(self, out_of_reach: Sequence[str] = ()) -> None:
        """Thumbs-downs whose turn was searched for and not found, or found where it cannot be read."""
        self._db.write(
            f"""INSERT INTO queue {_COLUMNS} SELECT turn_id, 'unmatched', rated_at, turn_id FROM feedback
                WHERE waiting AND searched_to >= 0 AND (stream IS NULL OR turn_id IN (SELECT unnest(?::VARCHAR[])))
                AND turn_id NOT IN (SELECT turn_id FROM queue WHERE reason = 'unmatched')""",
            [list(out_of_reach)],
        )

    def add_proposals(self, turns: Sequence[Turn]) -> int:
        added = self._db.write_rows(
            "INSERT OR IGNORE INTO queue (turn_id, reason, happened_at, question_key, proposal) {rows}",
            [
                (turn.id, "synthetic", turn.timestamp, turn.question_key, turn.model_dump_json())
                for turn in turns
            ],
        )
        return int(added[0][0]) if added else 0

    def remove_open(self, turn_ids: Sequence[str], reasons: Sequence[Reason]) -> None:
        if turn_ids:
            self._db.write(
                "DELETE FROM queue WHERE turn_id IN ? AND reason IN ? AND closed_by IS NULL",
                [list(turn_ids), list(reasons)],
            )

    def needless(self, turn_ids: Sequence[str]) -> list[str]:
        """Of these turns, the stored ones that are neither sampled nor in the queue."""
        return self._db.column(
            """SELECT id FROM turns WHERE id IN $ids AND point >= coalesce(sample_rate, 0)
               AND id NOT IN (SELECT turn_id FROM queue WHERE turn_id IN $ids)""",
            {"ids": list(turn_ids)},
        )

    def choose_low_scores(self, day: date, threshold: float, most: int) -> None:
        self._choose(
            ["contradicted", "low_score"],
            f"""SELECT id, CASE WHEN contradicted THEN 'contradicted' ELSE 'low_score' END, happened_at, question_key,
                    (faithfulness, md5(id)) AS rank
                FROM turns WHERE {IN_SAMPLE} AND turn IS NOT NULL AND (faithfulness < {threshold!r} OR contradicted)""",
            self._days.bounds(day),
            most,
        )

    def choose_random(self, first: date, last: date, most: int) -> None:
        """Leaves out turns whose verdict a labeler has seen, since they can no longer be labelled blind."""
        self._choose(
            ["random"],
            f"""SELECT id, 'random', happened_at, question_key, md5(id) AS rank
                FROM turns WHERE {IN_SAMPLE} AND status = 'scored' AND turn IS NOT NULL AND id NOT IN (
                    SELECT turn_id FROM labels UNION ALL SELECT turn_id FROM queue WHERE holder IS NOT NULL)""",
            self._days.bounds(first, last),
            most,
        )

    def _choose(self, reasons: list[Reason], candidates: str, period: dict[str, object], most: int) -> None:
        """Fills a period's quota with the best-ranked candidates, whatever order they were judged in.

        Rows that a labeler has touched stay, and count against the quota.
        """
        ours, parameters = f"{IN_PERIOD} AND reason IN $reasons", period | {"reasons": reasons}
        with self._db.transaction():
            rows = self._db.rows(
                f"""SELECT turn_id, reason, closed_by IS NOT NULL OR holder IS NOT NULL OR skips > 0
                    FROM queue WHERE {ours}""",
                parameters,
            )
            kept = [turn_id for turn_id, _, touched in rows if touched]
            chosen = self._db.rows(
                f"""SELECT * EXCLUDE (rank) FROM ({candidates}) WHERE id NOT IN (SELECT unnest($kept::VARCHAR[]))
                    ORDER BY rank LIMIT $room""",
                period | {"kept": kept, "room": max(0, most - len(kept))},
            )
            before = {(turn_id, reason) for turn_id, reason, touched in rows if not touched}
            self.remove_open([turn_id for turn_id, _ in before - {row[:2] for row in chosen}], reasons)
            self._db.write_rows(
                f"INSERT INTO queue {_COLUMNS} {{rows}}", [row for row in chosen if row[:2] not in before]
            )

    def open_items(self, most: int | None) -> list[dict[str, Any]]:
        """The most reported first."""
        items = self._db.records(
            """WITH items AS (
                   SELECT turn_id, list(reason) AS reasons, min(happened_at) AS "at", min(proposal) AS proposal,
                       sum(count(*) FILTER (reason = 'thumbs_down')) OVER (PARTITION BY min(question_key)) AS reports,
                       min(question_key) AS question_key
                   FROM queue WHERE closed_by IS NULL GROUP BY turn_id
                   ORDER BY reports DESC, question_key, "at", turn_id LIMIT ?)
               SELECT items.turn_id, reasons, "at", reports, category, comment,
                   proposal ->> 'question' AS question, proposal ->> 'answer' AS answer
               FROM items LEFT JOIN feedback USING (turn_id)
               ORDER BY reports DESC, items.question_key, "at", turn_id""",
            [most],
        )
        if not items:
            return []
        # Not a join, which would read the text of every turn. A list of ids can use the index.
        texts = {
            turn_id: {"question": question, "answer": answer}
            for turn_id, question, answer in self._db.rows(
                "SELECT id, turn ->> 'question', turn ->> 'answer' FROM turns WHERE id IN ?",
                [[item["turn_id"] for item in items]],
            )
        }
        return [item | texts.get(item["turn_id"], {}) for item in items]

    def lane_sizes(self) -> dict[Lane, int]:
        return dict(self._db.rows(f"SELECT lane, count(DISTINCT turn_id) FROM ({_OPEN}) GROUP BY lane"))

    def count_added(self, first: date, last: date) -> int:
        sql = f"SELECT count(DISTINCT turn_id) FROM queue WHERE {IN_PERIOD}"
        return int(self._db.value(sql, self._days.bounds(first, last)))

    def hold_next(
        self, holder: str, lane: Lane | None, blind_first: bool, now: datetime, until: datetime
    ) -> None:
        """Swaps what the holder has for the next group of repeats that nobody else has."""
        with self._db.transaction():
            self.release(holder)
            bundle = self._db.value(
                f"""SELECT bundle FROM ({_OPEN}) GROUP BY bundle
                    HAVING coalesce(max(held_until) <= $now, true) AND ($lane IS NULL OR bool_or(lane = $lane))
                    ORDER BY min(skips), NOT ($blind_first AND bool_or(lane = 'random')), min({_LANE_ORDER}),
                        count(*) FILTER (lane = 'thumbs_down') DESC, count(*) DESC,
                        max(happened_at) FILTER (lane <> 'random') DESC, hash(bundle)
                    LIMIT 1""",
                {"now": now, "lane": lane, "blind_first": blind_first},
            )
            self._hold(bundle, holder, until)

    def hold_turn(self, turn_id: str, holder: str, now: datetime, until: datetime) -> None:
        """Takes this turn's group, if it is open and nobody else has it."""
        with self._db.transaction():
            self.release(holder)
            bundle = self._db.value(
                f"""SELECT bundle FROM ({_OPEN}) GROUP BY bundle
                    HAVING bool_or(turn_id = ?) AND coalesce(max(held_until) <= ?, true)""",
                [turn_id, now],
            )
            self._hold(bundle, holder, until)

    def held_by(self, holder: str) -> list[dict[str, Any]]:
        """The worst answer first, since it stands for its repeats. A lapsed hold counts until another takes it."""
        return self._db.records(
            """SELECT turn_id, reason, proposal FROM queue LEFT JOIN turns ON id = turn_id
               WHERE holder = ? AND closed_by IS NULL
               ORDER BY reason <> 'thumbs_down', faithfulness, queue.happened_at DESC, turn_id""",
            [holder],
        )

    def has_other_reason(self, turn_id: str) -> bool:
        sql = "SELECT 1 FROM queue WHERE turn_id = ? AND reason <> 'random' AND closed_by IS NULL"
        return bool(self._db.value(sql, [turn_id]))

    def renew(self, holder: str, until: datetime) -> None:
        self._db.write(
            "UPDATE queue SET held_until = ? WHERE holder = ? AND closed_by IS NULL", [until, holder]
        )

    def release(self, holder: str) -> None:
        self._db.write("UPDATE queue SET holder = NULL, held_until = NULL WHERE holder = ?", [holder])

    def close(self, holder: str, label_id: int, only_turn: str | None) -> None:
        self._db.write(
            """UPDATE queue SET closed_by = $label WHERE holder = $holder AND closed_by IS NULL
               AND ($turn IS NULL OR turn_id = $turn)""",
            {"label": label_id, "holder": holder, "turn": only_turn},
        )
        self.release(holder)

    def count_skip(self, holder: str, change: int) -> None:
        self._db.write("UPDATE queue SET skips = greatest(0, skips + ?) WHERE holder = ?", [change, holder])

    def reopen(self, label_id: int) -> None:
        """Reopens what the label closed, except thumbs-downs that were withdrawn in the meantime."""
        self._db.write(
            """DELETE FROM queue WHERE closed_by = ? AND reason IN ('thumbs_down', 'unmatched')
               AND turn_id IN (SELECT turn_id FROM feedback WHERE rating <> 'down')""",
            [label_id],
        )
        self._db.write("UPDATE queue SET closed_by = NULL WHERE closed_by = ?", [label_id])

    def _hold(self, bundle: str | None, holder: str, until: datetime) -> None:
        self._db.write(
            f"""UPDATE queue SET holder = ?, held_until = ? FROM (FROM ({_OPEN}) WHERE bundle = ?) chosen
                WHERE queue.turn_id = chosen.turn_id AND queue.reason = chosen.reason""",
            [holder, until, bundle],
        )
