"""The golden set: its working copy and its frozen versions."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import TypeAdapter

from groundwatch_monitor.model.question import GoldenQuestion, GoldenVersion, WorkingQuestion
from groundwatch_monitor.model.turn import text_key
from groundwatch_monitor.store.database import Database

_QUESTIONS = TypeAdapter(list[GoldenQuestion])


class Golden:
    def __init__(self, database: Database) -> None:
        self._db = database

    def working(self, retired_too: bool = False) -> list[WorkingQuestion]:
        return self._select("NOT retired OR ?", retired_too)

    def find(self, question: str) -> WorkingQuestion | None:
        return next(iter(self._select("question_key = ?", text_key(question))), None)

    def put(self, questions: Sequence[GoldenQuestion], now: datetime) -> None:
        self._db.write_rows(
            """INSERT INTO golden_questions (id, question_key, added_at, changed_at, question) {rows}
               ON CONFLICT DO UPDATE SET question_key = excluded.question_key, changed_at = excluded.changed_at,
                   question = excluded.question, retired = false, flag = NULL""",
            [(each.id, text_key(each.question), now, now, each.model_dump_json()) for each in questions],
        )

    def restore(self, earlier: WorkingQuestion) -> None:
        self.put([earlier.question], earlier.changed_at)
        self._db.write(
            "UPDATE golden_questions SET retired = ?, flag = ? WHERE id = ?",
            [earlier.retired, earlier.flag, earlier.question.id],
        )

    def delete(self, ids: Sequence[str]) -> None:
        self._db.write("DELETE FROM golden_questions WHERE id IN ?", [list(ids)])

    def retire(self, ids: Sequence[str], now: datetime) -> None:
        self._db.write(
            "UPDATE golden_questions SET retired = true, changed_at = ? WHERE id IN ?", [now, list(ids)]
        )

    def set_flags(self, flags: Mapping[str, str]) -> None:
        with self._db.transaction():
            self._db.write("UPDATE golden_questions SET flag = NULL")
            self._db.write_rows(
                "UPDATE golden_questions g SET flag = new.flag FROM ({rows}) new(id, flag) WHERE g.id = new.id",
                list(flags.items()),
            )

    def passage_hashes(self) -> dict[str, str]:
        return dict(self._db.rows("FROM passage_prints"))

    def put_passage_hashes(self, hashes: Mapping[str, str]) -> None:
        self._db.write_rows("INSERT OR REPLACE INTO passage_prints {rows}", list(hashes.items()))

    def versions(self) -> list[GoldenVersion]:
        """Oldest first."""
        rows = self._db.records("SELECT * EXCLUDE (questions) FROM golden_versions ORDER BY number")
        return [GoldenVersion(**row) for row in rows]

    def add_version(self, version: GoldenVersion, questions: list[GoldenQuestion]) -> None:
        self._db.write(
            "INSERT INTO golden_versions VALUES ($name, $number, $hash, $frozen_at, $size, $replaces, $questions)",
            version.model_dump() | {"questions": _QUESTIONS.dump_json(questions).decode()},
        )

    def delete_version(self, name: str) -> None:
        self._db.write("DELETE FROM golden_versions WHERE name = ?", [name])

    def questions_of(self, name: str) -> list[GoldenQuestion]:
        return _QUESTIONS.validate_json(
            self._db.value("SELECT questions FROM golden_versions WHERE name = ?", [name])
        )

    def _select(self, condition: str, parameter: object) -> list[WorkingQuestion]:
        rows = self._db.records(
            f"SELECT * EXCLUDE (id, question_key) FROM golden_questions WHERE {condition} ORDER BY added_at, id",
            [parameter],
        )
        return [
            WorkingQuestion(question=GoldenQuestion.model_validate_json(row.pop("question")), **row)
            for row in rows
        ]
