"""Removes conversations, or just their text, from every table that holds them."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime

from groundwatch_monitor.statistics.sampling import id_hash
from groundwatch_monitor.store.database import Database


class Erasure:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._forgotten: set[str] = set(database.column("FROM forgotten"))

    def is_forgotten(self, kind: str, name: str | None) -> bool:
        return bool(self._forgotten and name and _tombstone(kind, name) in self._forgotten)

    def remember_forgetting(self, kind: str, names: Iterable[str]) -> None:
        """Keeps only a hash of each name, so that it is known if it comes again."""
        tombstones = {_tombstone(kind, name) for name in names}
        self._db.write_rows("INSERT OR IGNORE INTO forgotten {rows}", [(each,) for each in tombstones])
        self._forgotten |= tombstones

    def turns_of(self, conversation_ids: Sequence[str]) -> list[str]:
        return self._db.column("SELECT id FROM turns WHERE conversation_id IN ?", [list(conversation_ids)])

    def erase_traces(
        self, turn_ids: Sequence[str], conversation_ids: Sequence[str], golden_ids: Sequence[str]
    ) -> None:
        """Erases what refers to these turns. The caller erases the turns, the golden questions and the runs."""
        ids, names = list(turn_ids), [*turn_ids, *conversation_ids]
        for table in ("feedback", "queue", "labels", "unwatched"):
            self._db.write(f"DELETE FROM {table} WHERE turn_id IN ?", [ids])
        self._db.write(
            "DELETE FROM turn_index WHERE id_hash IN (SELECT unnest(?)::UBIGINT)",
            [[str(id_hash(each)) for each in ids]],
        )
        self._db.write("DELETE FROM reject_excerpts WHERE about IN ?", [names])
        self._db.write("DELETE FROM labels WHERE (label ->> 'golden_id') IN ?", [list(golden_ids)])
        if golden_ids:
            self._db.write("DELETE FROM benchmark_cache")
        self._drop_alert_text("list_has_any((alert -> 'quoted')::VARCHAR[], ?::VARCHAR[])", ids)

    def drop_text_before(self, moment: datetime) -> None:
        """Drops the text of judged turns. Their figures stay, and so do their labels, minus any quoted claims."""
        with self._db.transaction():
            self._db.write(
                """UPDATE turns SET turn = NULL, score = NULL
                   WHERE happened_at < ? AND turn IS NOT NULL AND id NOT IN (SELECT turn_id FROM pending)""",
                [moment],
            )
            self._db.write(
                "DELETE FROM queue WHERE happened_at < ? AND closed_by IS NULL AND proposal IS NULL", [moment]
            )
            self._db.write(
                "UPDATE feedback SET comment = NULL WHERE rated_at < ? AND comment IS NOT NULL", [moment]
            )
            self._db.write(
                """UPDATE labels SET label = json_merge_patch(label, '{"claims": [], "question": ""}')
                   WHERE turn_id IN (SELECT id FROM turns WHERE turn IS NULL)
                   AND (label ->> 'question') || (label -> 'claims') <> '[]'"""
            )
            self._drop_alert_text("happened_at < ? AND json_array_length(alert, 'quoted') > 0", moment)

    def drop_excerpts_before(self, moment: datetime) -> None:
        self._db.write("DELETE FROM reject_excerpts WHERE day < ?", [moment.date()])

    def _drop_alert_text(self, condition: str, parameter: object) -> None:
        self._db.write(
            f"""UPDATE alerts SET alert = json_merge_patch(alert, json_object('quoted', [], 'lines', [
                    line FOR line IN (alert -> 'lines')::VARCHAR[]
                    IF NOT regexp_matches(line, '^(Q|Worst answers): ')]))
                WHERE {condition}""",
            [parameter],
        )


def _tombstone(kind: str, name: str) -> str:
    return hashlib.sha256(f"{kind} {name}".encode()).hexdigest()
