"""Removes conversations, or just their text, from every table that holds them."""

import hashlib
import re
from collections.abc import Iterable, Sequence, Set
from datetime import datetime

from groundwatch_monitor.model.alert import Alert, StoredAlert
from groundwatch_monitor.model.batch import Reject
from groundwatch_monitor.statistics.sampling import id_hash
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.days import Tag

_TAGS = "SELECT id, unnest(map_keys(tags)) AS tag, unnest(map_values(tags)) AS value FROM turns"
_AMONG = "IN (SELECT unnest(?::VARCHAR[]))"
_BARE_WORD = re.compile(r"""[^\s"'\\,:=\[\]{}]+""")


class Erasure:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._forgotten: set[str] = stored_tombstones(database)

    def is_forgotten(self, kind: str, name: str | None) -> bool:
        return bool(self._forgotten and name and _tombstone(kind, name) in self._forgotten)

    def remember_forgetting(self, kind: str, names: Iterable[str]) -> None:
        """Keeps only a hash of each name, so that it is known if it comes again."""
        self.add_tombstones({_tombstone(kind, name) for name in names})

    def tombstones(self) -> frozenset[str]:
        return frozenset(self._forgotten)

    def add_tombstones(self, tombstones: Set[str]) -> None:
        self._db.write_rows("INSERT OR IGNORE INTO forgotten {rows}", [(each,) for each in tombstones])
        self._forgotten.update(tombstones)

    def forgotten_yet_stored(self) -> tuple[list[str], list[str]]:
        """The conversations and the turns that have a tombstone, and that some table still names."""

        def among(kind: str, names: str) -> list[str]:
            return self._db.column(
                f"SELECT DISTINCT name FROM ({names}) named(name) WHERE sha256(? || name) IN (FROM forgotten)",
                [f"{kind} "],
            )

        others = (f"SELECT turn_id FROM {table}" for table in ("feedback", "queue", "labels"))
        return (
            among("conversation", "SELECT conversation_id FROM turns"),
            among("turn", " UNION ALL ".join(["SELECT id FROM turns", *others])),
        )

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

    def erase_doubtful_excerpts(self) -> None:
        """Erases the excerpts that name something forgotten, and all of those whose message showed no id.

        A message that was cut short may be anyone's: its id may have been in the part that is missing.
        """
        doubtful = [
            (row, excerpt)
            for row, about, excerpt in self._db.rows("SELECT rowid, about, excerpt FROM reject_excerpts")
            if about is None or self._is_forgotten_id(about) or self._names_forgotten(excerpt)
        ]
        self.remember_forgetting("excerpt", [excerpt for _, excerpt in doubtful if excerpt])
        self._db.write_rows(
            "DELETE FROM reject_excerpts WHERE rowid IN ({rows})", [(row,) for row, _ in doubtful]
        )

    def without_erased_text(self, reject: Reject) -> Reject:
        """An unreadable message that comes again after it was erased is counted, but not quoted."""
        if self._forgotten and (
            self.is_forgotten("excerpt", reject.excerpt)
            or (reject.about is None and self._names_forgotten(reject.excerpt))
        ):
            return reject.model_copy(update={"detail": f"{reject.reason}; its text is erased", "excerpt": ""})
        return reject

    def tags_of(self, turn_ids: Sequence[str]) -> set[Tag]:
        return set(self._db.rows(f"SELECT tag, value FROM ({_TAGS} WHERE id IN ?)", [list(turn_ids)]))

    def tags_in_use(self, tags: Set[Tag]) -> set[Tag]:
        """Those of the tags that a stored turn has."""
        if not tags:
            return set()
        rows = self._db.rows(
            f"SELECT DISTINCT tag, value FROM ({_TAGS}) WHERE tag {_AMONG} AND value {_AMONG}",
            [[tag for tag, _ in tags], [value for _, value in tags]],
        )
        return {row for row in rows if row in tags}

    def tag_names_in_use(self, names: Sequence[str]) -> list[str]:
        used = self._db.column(f"SELECT DISTINCT tag FROM ({_TAGS}) WHERE tag {_AMONG}", [list(names)])
        return [name for name in names if name in used]

    def reword_alert(self, alert: StoredAlert) -> None:
        self._db.write(
            "UPDATE alerts SET key = ?, digest = ?, alert = ? WHERE id = ?",
            [alert.key, alert.digest, alert.model_dump_json(include=set(Alert.model_fields)), alert.id],
        )

    def drop_text_before(self, moment: datetime) -> int:
        """Drops the text of judged turns. Their figures stay, and so do their labels, minus any quoted claims.

        Returns how many rows lost text.
        """
        with self._db.transaction():
            changed = self._change(
                """UPDATE turns SET turn = NULL, score = NULL
                   WHERE happened_at < ? AND turn IS NOT NULL AND id NOT IN (SELECT turn_id FROM pending)""",
                moment,
            )
            self._db.write(
                "DELETE FROM queue WHERE happened_at < ? AND closed_by IS NULL AND proposal IS NULL", [moment]
            )
            changed += self._change(
                "UPDATE feedback SET comment = NULL WHERE rated_at < ? AND comment IS NOT NULL", moment
            )
            changed += self._change(
                """UPDATE labels SET label = json_merge_patch(label, '{"claims": [], "question": ""}')
                   WHERE turn_id IN (SELECT id FROM turns WHERE turn IS NULL)
                   AND (label ->> 'question') || (label -> 'claims') <> '[]'"""
            )
            # An alert is dated at the end of its day, so the turns that it quotes are older than it is.
            return changed + self._drop_alert_text(
                """json_array_length(alert, 'quoted') > 0 AND (happened_at < ? OR id IN (
                       SELECT id FROM (SELECT id, unnest((alert -> 'quoted')::VARCHAR[]) AS turn_id FROM alerts)
                       WHERE turn_id IN (SELECT id FROM turns WHERE turn IS NULL)))""",
                moment,
            )

    def drop_excerpts_before(self, moment: datetime) -> int:
        return self._change("DELETE FROM reject_excerpts WHERE day < ?", moment.date())

    def owe_rewrite(self) -> None:
        """Call it in the transaction that deletes text, so that the file is rewritten even after a crash."""
        self._db.set_fact("owes_rewrite", "yes")

    def owes_rewrite(self) -> bool:
        return self._db.fact("owes_rewrite") == "yes"

    def rewritten_at(self) -> datetime | None:
        moment = self._db.fact("rewritten_at")
        return datetime.fromisoformat(moment) if moment else None

    def rewrite(self, now: datetime) -> None:
        def record() -> None:
            self._db.set_fact("owes_rewrite", "no")
            self._db.set_fact("rewritten_at", now.isoformat())

        self._db.rewrite(then=record)

    def _is_forgotten_id(self, name: str) -> bool:
        return self.is_forgotten("conversation", name) or self.is_forgotten("turn", name)

    def _names_forgotten(self, excerpt: str) -> bool:
        quoted = (part.strip() for part in excerpt.split('"'))
        return any(map(self._is_forgotten_id, {*quoted, *_BARE_WORD.findall(excerpt)}))

    def _drop_alert_text(self, condition: str, parameter: object) -> int:
        return self._change(
            f"""UPDATE alerts SET alert = json_merge_patch(alert, json_object('quoted', [], 'lines', [
                    line FOR line IN (alert -> 'lines')::VARCHAR[]
                    IF NOT regexp_matches(line, '^(Q|Worst answers): ')]))
                WHERE {condition}""",
            parameter,
        )

    def _change(self, sql: str, *parameters: object) -> int:
        [(rows,)] = self._db.write(sql, parameters)
        return int(rows)


def stored_tombstones(database: Database) -> set[str]:
    return set(database.column("FROM forgotten"))


def _tombstone(kind: str, name: str) -> str:
    return hashlib.sha256(f"{kind} {name}".encode()).hexdigest()
