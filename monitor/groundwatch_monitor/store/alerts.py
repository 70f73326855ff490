"""The outbox's table."""

import json
from collections.abc import Sequence
from datetime import datetime

from groundwatch_monitor.model.alert import Alert, Delivery, StoredAlert
from groundwatch_monitor.store.database import Database


class Alerts:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, alert: Alert, delivery: Delivery, now: datetime) -> bool:
        """False if an alert with this key was raised before."""
        with self._db.transaction():
            if self.has(alert.key):
                return False
            self._db.write(
                """INSERT INTO alerts (key, happened_at, digest, incident, alert, delivery, due_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?)""",
                [alert.key, alert.at, alert.digest, alert.incident, alert.model_dump_json(), delivery, now],
            )
        return True

    def has(self, key: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM alerts WHERE key = ?", [key]))

    def latest(self, key_prefix: str) -> StoredAlert | None:
        found = self._select(
            "WHERE starts_with(key, ?) ORDER BY happened_at DESC, id DESC LIMIT 1", [key_prefix]
        )
        return found[0] if found else None

    def all(self) -> list[StoredAlert]:
        return self._select("ORDER BY happened_at, id", [])

    def pending(self) -> list[StoredAlert]:
        return self._select("WHERE delivery = 'pending' ORDER BY id", [])

    def undelivered(self) -> list[StoredAlert]:
        return self._select("WHERE delivery = 'pending' OR held ORDER BY id", [])

    def of_incident(self, incident: int) -> list[StoredAlert]:
        return self._select("WHERE incident = ? ORDER BY happened_at, id", [incident])

    def between(self, start: datetime, stop: datetime) -> list[StoredAlert]:
        return self._select(
            "WHERE happened_at >= ? AND happened_at < ? ORDER BY happened_at, id", [start, stop]
        )

    def thread_of(self, incident: int) -> str | None:
        """The incident's latest page, which is where on-call looks, or else its first message."""
        sent = self._select("WHERE incident = ? AND message_id IS NOT NULL ORDER BY id", [incident])
        starts = sent[:1] + [alert for alert in sent if alert.mentions]
        return starts[-1].message_id if starts else None

    def was_sent(self, incident: int | None) -> bool:
        return bool(
            self._db.value("SELECT 1 FROM alerts WHERE incident = ? AND delivery = 'sent'", [incident])
        )

    def hold(self, alert_id: int) -> None:
        self._db.write("UPDATE alerts SET delivery = 'silenced', held = true WHERE id = ?", [alert_id])

    def release(self, alert_id: int, send: bool, digest: str) -> None:
        delivery = "pending" if send else "silenced"
        self._db.write(
            "UPDATE alerts SET held = false, delivery = ?, digest = ? WHERE id = ?",
            [delivery, digest, alert_id],
        )

    def record_attempt(self, ids: Sequence[int], retry_at: datetime) -> None:
        self._db.write(
            "UPDATE alerts SET attempts = attempts + 1, due_at = ? WHERE id IN ?", [retry_at, list(ids)]
        )

    def record_delivery(
        self, ids: Sequence[int], delivery: Delivery, now: datetime, message_id: str | None
    ) -> None:
        self._db.write(
            "UPDATE alerts SET delivery = ?, sent_at = ?, message_id = ?, error = NULL WHERE id IN ?",
            [delivery, now if delivery == "sent" else None, message_id, list(ids)],
        )

    def record_failure(self, ids: Sequence[int], error: str, retry_at: datetime) -> None:
        self._db.write("UPDATE alerts SET error = ?, due_at = ? WHERE id IN ?", [error, retry_at, list(ids)])

    def _select(self, clause: str, parameters: Sequence[object]) -> list[StoredAlert]:
        rows = self._db.records(f"SELECT * EXCLUDE (key, happened_at, held) FROM alerts {clause}", parameters)
        return [StoredAlert(**json.loads(row.pop("alert")) | row) for row in rows]
