"""Incidents, and silences."""

from datetime import datetime

from groundwatch_monitor.model.incident import Incident, Silence
from groundwatch_monitor.store.database import Database


class Incidents:
    def __init__(self, database: Database) -> None:
        self._db = database

    def next_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) + 1 FROM incidents"))

    def put(self, incident: Incident) -> None:
        self._db.write(
            "INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?)",
            [incident.id, incident.key, incident.resolved_at, incident.model_dump_json()],
        )

    def get(self, incident_id: int) -> Incident | None:
        return next(iter(self._select("WHERE id = ?", incident_id)), None)

    def latest(self, key: str) -> Incident | None:
        return next(iter(self._select("WHERE key = ? ORDER BY id DESC LIMIT 1", key)), None)

    def recent(self, most: int) -> list[Incident]:
        """The open ones, and then the latest."""
        return self._select("ORDER BY resolved_at IS NOT NULL, id DESC LIMIT ?", most)

    def silence(self, silence: Silence) -> None:
        self._db.write(
            "INSERT OR REPLACE INTO silences VALUES (?, ?, ?)",
            [silence.incident or 0, silence.until, silence.asked_by],
        )

    def end_silence(self, incident_id: int) -> None:
        self._db.write("DELETE FROM silences WHERE incident = ?", [incident_id])

    def silences(self, now: datetime) -> list[Silence]:
        rows = self._db.records(
            "SELECT nullif(incident, 0) AS incident, until, asked_by FROM silences WHERE until > ?", [now]
        )
        return [Silence(**row) for row in rows]

    def _select(self, clause: str, parameter: object) -> list[Incident]:
        return [
            Incident.model_validate_json(row)
            for row in self._db.column(f"SELECT incident FROM incidents {clause}", [parameter])
        ]
