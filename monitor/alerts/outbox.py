"""Stores alerts once, then sends them until they arrive."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from typing import Protocol

from monitor.alerts.alert import Alert, StoredAlert
from monitor.errors import GroundwatchError
from monitor.state import Monitor

log = logging.getLogger(__name__)
LONGEST_RETRY_SECONDS = 300
MOST_IN_SUMMARY = 30


class NotDelivered(GroundwatchError):
    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Notifier(Protocol):
    def send(self, alert: Alert, thread: str | None = None) -> str | None:
        """Returns the message's id if it has one. Raises NotDelivered."""


def raise_alert(monitor: Monitor, alert: Alert, notify: bool = True) -> None:
    if monitor.store.alerts.add(alert, "pending" if notify else "logged", monitor.clock.now()):
        log.log(logging.INFO if alert.notice else logging.WARNING, "%s", alert.title)


def deliver(monitor: Monitor, notifier: Notifier | None) -> list[str]:
    """Sends what is due, oldest first. Returns why each alert that is still undelivered is so."""
    with monitor.activity.sending:
        _send_due(monitor, notifier)
        return [alert.error or "not sent yet" for alert in monitor.store.alerts.pending()]


def _send_due(monitor: Monitor, notifier: Notifier | None) -> None:
    alerts = monitor.store.alerts
    messages: dict[object, list[StoredAlert]] = {}
    for alert in alerts.pending():
        messages.setdefault(alert.digest or alert.id, []).append(alert)
    for group in messages.values():
        ids, now = [alert.id for alert in group], monitor.clock.now()
        if notifier is None:
            alerts.record_delivery(ids, "logged", now, None)
        elif group[0].due_at <= now:
            try:
                message_id = notifier.send(group[0] if len(group) == 1 else _summary(group))
            except NotDelivered as error:
                wait = max(min(2 ** group[0].attempts, LONGEST_RETRY_SECONDS), min(error.retry_after, 3600))
                alerts.record_failure(ids, str(error), now + timedelta(seconds=wait))
                log.warning("An alert was not delivered, and is tried again in %d s: %s", wait, error)
                break
            alerts.record_delivery(ids, "sent", now, message_id)


def _summary(alerts: Sequence[Alert]) -> Alert:
    """Lists every alert, and gives the details of the latest of the gravest."""
    lead = max(alerts, key=lambda alert: (alert.level == "confirmed", alert.level == "possible", alert.at))
    listed = [alert.title for alert in alerts[-MOST_IN_SUMMARY:]]
    if len(alerts) > MOST_IN_SUMMARY:
        listed.insert(0, f"{len(alerts) - MOST_IN_SUMMARY} earlier ones are listed by `groundwatch alerts`.")
    return lead.model_copy(
        update={
            "title": f"Catching up: {len(alerts)} alerts on past days",
            "lines": ["\n".join(listed), lead.title, *lead.lines],
        }
    )
