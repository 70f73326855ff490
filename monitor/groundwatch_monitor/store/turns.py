"""Stored turns, their scores, and the queue of those that wait for the judge."""

import json
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime
from typing import NamedTuple

from pydantic import BaseModel
from xxhash import xxh3_64_intdigest

from groundwatch_monitor.model.clock import Calendar, Clock
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.statistics.sampling import point_of
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.days import IN_PERIOD, IN_SLICE, Days, Tag

#: Of one conversation on one day, so that a probe or a bot cannot outvote everyone else.
MOST_IN_SAMPLE = 20


class JudgedTurn(BaseModel):
    turn: Turn
    score: Score | None


class Waiting(NamedTuple):
    happened_at: datetime
    queued_at: datetime


class Turns:
    def __init__(self, database: Database, calendar: Calendar, clock: Clock, days: Days) -> None:
        self._clock = clock
        self._db = database
        self._calendar = calendar
        self._days = days
        self._on_pending: Callable[[], None] = lambda: None

    def when_pending(self, callback: Callable[[], None]) -> None:
        """Has it called whenever more turns wait for the judge."""
        self._on_pending = callback

    def add(
        self, turns: Sequence[Turn], sample_rate: float | None, live_since: datetime | None = None
    ) -> list[bool]:
        """Stores new turns as pending. Says of each whether its id is taken by other content.

        Without a rate, the turns are part of no sample. Those from before `live_since` are a backfill: like
        rescored turns they are judged last, and the early warning neither awaits nor sees them.
        """
        if not turns:
            return []
        with self._db.transaction():
            stored = self._db.rows(
                "SELECT id, content_hash FROM turns WHERE id IN ?", [[turn.id for turn in turns]]
            )
            hashes = dict(stored)
            new, clashes = [], []
            for turn in turns:
                content = _content_hash(turn)
                if turn.id not in hashes:
                    new.append(turn)
                clashes.append(hashes.setdefault(turn.id, content) != content)
            self._insert(new, hashes, sample_rate, live_since)
            self._db.after_commit(self._on_pending)
            self._raise_rate([turn_id for turn_id, _ in stored], sample_rate)
        return clashes

    def cap_conversations(self, added: Sequence[Turn]) -> list[str]:
        """Takes these turns' conversations down to their cap for the day. Returns the ids that left the sample.

        The turns with the lowest hashes stay, so the outcome does not depend on the order of arrival.
        """
        touched = {(turn.conversation_id, self._calendar.day_of(turn.timestamp)) for turn in added}
        if not touched:
            return []
        conversations, days = [each for each, _ in touched], [day for _, day in touched]
        with self._db.transaction():
            # The hash is salted, because the queue's random choice goes by md5(id).
            surplus = self._db.rows(
                f"""SELECT id, happened_at FROM turns
                    JOIN (SELECT unnest($conversations) AS conversation, unnest($days) AS day) touched
                        ON conversation_id = conversation AND timezone($zone, happened_at)::DATE = day
                    WHERE {IN_PERIOD} AND point < sample_rate
                    QUALIFY row_number() OVER (PARTITION BY conversation, day ORDER BY md5('cap ' || id))
                        > {MOST_IN_SAMPLE}""",
                self._days.bounds(min(days), max(days))
                | {"conversations": conversations, "days": days, "zone": self._calendar.zone.key},
            )
            if ids := [turn_id for turn_id, _ in surplus]:
                self._db.write("UPDATE turns SET sample_rate = NULL WHERE id IN ?", [ids])
                self._db.write("UPDATE pending SET sampled = false WHERE turn_id IN ?", [ids])
                self._db.write("DELETE FROM unwatched WHERE turn_id IN ?", [ids])
                self._days.touch(moment for _, moment in surplus)
        return ids

    def next_pending(self, count: int, skip: Collection[str], today: date) -> list[Turn]:
        """Sampled turns first, today's first, in hash order: a partly judged day is still a random sample.

        Rescored and backfilled turns come last, so that they never delay the early warning.
        """
        ids = self._db.column(
            """SELECT turn_id FROM (SELECT *, timezone($zone, happened_at)::DATE AS day FROM pending)
               WHERE turn_id NOT IN (SELECT unnest($skip::VARCHAR[]))
               ORDER BY queued_at IS NULL, sampled DESC, day > $today, day DESC, point, happened_at
               LIMIT $count""",
            {"zone": self._calendar.zone.key, "skip": list(skip), "today": today, "count": count},
        )
        return [judged.turn for judged in self.get(ids)]

    def pending_among(self, ids: Sequence[str]) -> set[str]:
        return set(self._db.column("SELECT turn_id FROM pending WHERE turn_id IN ?", [list(ids)]))

    def count_try(self, ids: Sequence[str], change: int) -> None:
        self._db.write("UPDATE pending SET tries = tries + ? WHERE turn_id IN ?", [change, list(ids)])

    def tries(self, ids: Sequence[str]) -> dict[str, int]:
        return dict(self._db.rows("SELECT turn_id, tries FROM pending WHERE turn_id IN ?", [list(ids)]))

    def save_scores(self, scores: Sequence[Score]) -> None:
        """A failure never replaces a usable score."""
        ids = [score.id for score in scores]
        with self._db.transaction():
            now = self._clock.now()  # inside, so that times follow the order of the writes
            usable = self._db.column("SELECT id FROM turns WHERE id IN ? AND status <> 'failed'", [ids])
            self._db.write_rows(
                """UPDATE turns SET status = new.status, faithfulness = new.faithfulness, judge = new.judge,
                       route = new.route, contradicted = new.contradicted, scored_at = new.scored_at, score = new.score
                   FROM ({rows}) new(id, status, faithfulness, judge, route, contradicted, scored_at, score)
                   WHERE turns.id = new.id""",
                [
                    (
                        *(score.id, score.status, score.faithfulness, score.judge, score.route),
                        *(
                            any(claim.verdict == "contradicted" for claim in score.claims),
                            now,
                            score.model_dump_json(),
                        ),
                    )
                    for score in scores
                    if score.status != "failed" or score.id not in usable
                ],
            )
            self._db.write(
                """INSERT OR IGNORE INTO unwatched SELECT turn_id, happened_at FROM pending
                   WHERE turn_id IN ? AND sampled AND queued_at IS NOT NULL""",
                [ids],
            )
            self._days.touch(
                self._db.column("DELETE FROM pending WHERE turn_id IN ? RETURNING happened_at", [ids])
            )

    def requeue(self, only_failed: bool, since: date | None) -> int:
        """Earlier scores stand until new ones replace them."""
        with self._db.transaction():
            chosen = """FROM turns WHERE turn IS NOT NULL AND (status = 'failed' OR NOT $only_failed)
                        AND ($since IS NULL OR happened_at >= $since)"""
            parameters = {"only_failed": only_failed, "since": since and self._calendar.start_of(since)}
            self._db.write(
                f"""INSERT OR IGNORE INTO pending
                    SELECT id, happened_at, point, point < coalesce(sample_rate, 0), NULL, 0 {chosen}""",
                parameters,
            )
            self._db.after_commit(self._on_pending)
            return int(self._db.value(f"SELECT count(*) {chosen}", parameters))

    def count_failed(self, since: date | None) -> int:
        start = since and self._calendar.start_of(since)
        sql = (
            "SELECT count(*) FROM turns WHERE status = 'failed' AND ($start IS NULL OR happened_at >= $start)"
        )
        return int(self._db.value(sql, {"start": start}))

    def backlog(self) -> int:
        return int(self._db.value("SELECT count(*) FROM pending"))

    def oldest_waiting(self) -> Waiting | None:
        """Of the live sampled turns that have never been judged."""
        [row] = self._db.rows(
            "SELECT min(happened_at), min(queued_at) FROM pending WHERE sampled AND queued_at IS NOT NULL"
        )
        return Waiting(*row) if row[0] else None

    def awaits_judge(self, day: date) -> bool:
        return bool(
            self._db.value(
                "SELECT 1 FROM pending WHERE sampled AND happened_at >= $start AND happened_at < $stop LIMIT 1",
                self._days.bounds(day),
            )
        )

    def get(self, ids: Sequence[str]) -> list[JudgedTurn]:
        """In the order asked for, without those that are not stored."""
        if not ids:
            return []
        rows = self._db.rows(
            "SELECT id, turn, score FROM turns WHERE id IN ? AND turn IS NOT NULL", [list(ids)]
        )
        found = {
            turn_id: JudgedTurn(
                turn=Turn.model_validate_json(turn), score=score and Score.model_validate_json(score)
            )
            for turn_id, turn, score in rows
        }
        return [found[turn_id] for turn_id in ids if turn_id in found]

    def worst(self, first: date, last: date, count: int, tag: Tag | None = None) -> list[JudgedTurn]:
        return self.worst_between(self._calendar.start_of(first), self._calendar.end_of(last), count, tag)

    def worst_between(
        self, start: datetime, stop: datetime, count: int, tag: Tag | None = None
    ) -> list[JudgedTurn]:
        name, value = tag or (None, None)
        return self.get(
            self._db.column(
                f"""SELECT id FROM turns WHERE {IN_SLICE} AND faithfulness < 1
                    ORDER BY faithfulness, point, id LIMIT $count""",
                {"start": start, "stop": stop, "name": name, "value": value, "count": count},
            )
        )

    def delete(self, ids: Sequence[str]) -> int:
        with self._db.transaction():
            moments = self._db.column("DELETE FROM turns WHERE id IN ? RETURNING happened_at", [list(ids)])
            self._db.write("DELETE FROM pending WHERE turn_id IN ?", [list(ids)])
            self._days.touch(moments)
        return len(moments)

    def days_scored_since(self, moment: datetime | None) -> list[date]:
        return self._db.column(
            """SELECT DISTINCT timezone($zone, happened_at)::DATE FROM turns
               WHERE scored_at >= coalesce($moment::TIMESTAMPTZ, '-infinity') ORDER BY 1""",
            {"zone": self._calendar.zone.key, "moment": moment},
        )

    def latest_judge(self) -> str | None:
        judge: str | None = self._db.value("SELECT arg_max(judge, scored_at) FROM turns")
        return judge

    def _insert(
        self, turns: Sequence[Turn], hashes: dict[str, int], rate: float | None, live_since: datetime | None
    ) -> None:
        points, now = [point_of(turn.conversation_id) for turn in turns], self._clock.now()
        self._db.write_rows(
            """INSERT INTO turns BY NAME SELECT * REPLACE (tags::JSON AS tags)
               FROM ({rows})
               new(id, conversation_id, happened_at, point, sample_rate, question_key, tags, content_hash, turn)""",
            [
                (
                    *(turn.id, turn.conversation_id, turn.timestamp, point, rate, turn.question_key),
                    *(json.dumps(turn.tags), str(hashes[turn.id]), turn.model_dump_json()),
                )
                for turn, point in zip(turns, points, strict=True)
            ],
        )
        self._db.write_rows(
            "INSERT INTO pending {rows}",
            [
                (
                    *(turn.id, turn.timestamp, point, point < (rate or 0)),
                    *(None if live_since and turn.timestamp < live_since else now, 0),
                )
                for turn, point in zip(turns, points, strict=True)
            ],
        )
        self._days.touch(turn.timestamp for turn in turns)

    def _raise_rate(self, ids: list[str], rate: float | None) -> None:
        """Turns that are read again at a higher rate belong to that larger sample too."""
        if not ids or not rate:
            return
        lower = "WHERE id IN $ids AND coalesce(sample_rate, 0) < $rate"
        parameters = {"ids": ids, "rate": rate}
        self._days.touch(self._db.column(f"SELECT happened_at FROM turns {lower}", parameters))
        self._db.write(f"UPDATE turns SET sample_rate = $rate {lower}", parameters)
        self._db.write(
            "UPDATE pending SET sampled = true WHERE turn_id IN $ids AND point < $rate", parameters
        )


def _content_hash(turn: Turn) -> int:
    # Leaves out the timestamp, which differs between deliveries of a turn that has none of its own.
    return xxh3_64_intdigest(turn.model_dump_json(include={"question", "answer", "contexts"}).encode())
