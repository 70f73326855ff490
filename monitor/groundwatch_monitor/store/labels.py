"""What labelers decided, and how well judges agreed with them."""

from datetime import datetime

from groundwatch_monitor.model.label import Label
from groundwatch_monitor.store.database import Database


class Labels:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, label: Label, holder: str) -> int:
        [(label_id,)] = self._db.write(
            "INSERT INTO labels (turn_id, holder, labelled_at, action, label) VALUES (?, ?, ?, ?, ?) RETURNING id",
            [label.turn_id, holder, label.at, label.action, label.model_dump_json()],
        )
        return int(label_id)

    def undo_last(self, holder: str) -> tuple[int, Label] | None:
        rows = self._db.write(
            """UPDATE labels SET undone = true WHERE id = (SELECT max(id) FROM labels WHERE holder = ? AND NOT undone)
               RETURNING id, label""",
            [holder],
        )
        return (rows[0][0], Label.model_validate_json(rows[0][1])) if rows else None

    def was_revealed(self, turn_id: str) -> bool:
        """Whether a blind label on this turn has already shown someone the judge's verdict."""
        return bool(
            self._db.value(
                "SELECT 1 FROM labels WHERE turn_id = ? AND (label ->> 'revealed') = 'true'", [turn_id]
            )
        )

    def last_actions(self, holder: str, count: int) -> list[str]:
        return self._db.column(
            "SELECT action FROM labels WHERE holder = ? ORDER BY id DESC LIMIT ?", [holder, count]
        )

    def all(self) -> list[Label]:
        rows = self._db.column("SELECT label FROM labels WHERE NOT undone AND action <> 'skip' ORDER BY id")
        return [Label.model_validate_json(row) for row in rows]

    def count_between(self, start: datetime, stop: datetime) -> int:
        return int(
            self._db.value(
                """SELECT count(*) FROM labels
                   WHERE NOT undone AND action <> 'skip' AND labelled_at >= ? AND labelled_at < ?""",
                [start, stop],
            )
        )

    def add_calibration(self, calibration: str, now: datetime) -> None:
        self._db.write("INSERT INTO calibrations VALUES (?, ?)", [now, calibration])

    def calibrations(self) -> list[str]:
        """The latest first."""
        return self._db.column("SELECT calibration FROM calibrations ORDER BY made_at DESC, rowid DESC")
