"""Stores alerts once, then sends them until they arrive."""

import logging
import threading
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Protocol

from groundwatch_monitor.model.alert import Alert, StoredAlert
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.project.live import LiveState
from groundwatch_monitor.store.store import Store

log = logging.getLogger(__name__)
LONGEST_RETRY_SECONDS = 300
MOST_IN_SUMMARY = 25
#: After this many failures, a message no longer holds up those behind it.
KEEP_ORDER_FOR, KEEP_ORDER_UNCONFIRMED = 4, 2
#: Ends the stored error of an alert once the outcome of an attempt is unknown.
MAY_HAVE_ARRIVED = "; the message may have arrived"
MAY_BE_A_REPEAT = "This may be a repeat: an earlier attempt to send it was not confirmed."


class NotDelivered(GroundwatchError):
    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class NotConfirmed(NotDelivered):
    """The request went out, and nothing says whether the message was posted."""


class Notifier(Protocol):
    def send(self, alert: Alert, thread: str | None = None) -> str | None:
        """Returns the message's id if it has one. Raises NotDelivered."""


def raise_alert(store: Store, clock: Clock, alert: Alert, notify: bool) -> None:
    if store.alerts.add(alert, "pending" if notify else "logged", clock.now()):
        log.log(logging.INFO if alert.notice else logging.WARNING, "%s", alert.title)


class AlertSender(LiveState):
    """Lets one thread send at a time, so that a command and the service never both send an alert."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self._sending = threading.Lock()

    def deliver(self, notifier: Notifier | None) -> list[str]:
        """Sends what is due, oldest first. Returns the error of each alert that is still undelivered."""
        with self._sending:
            self._send_due(notifier)
            return [alert.error or "not sent yet" for alert in self._store.alerts.pending()]

    def _send_due(self, notifier: Notifier | None) -> None:
        alerts = self._store.alerts
        _apply_silences(self._store, self._clock.now())
        messages: dict[object, list[StoredAlert]] = {}
        for alert in alerts.pending():
            messages.setdefault(alert.digest or alert.id, []).append(alert)
        for group in messages.values():
            first, now = group[0], self._clock.now()
            if notifier is None:
                alerts.record_delivery([alert.id for alert in group], "logged", now, None)
            elif first.due_at <= now:
                if not self._attempt(notifier, group):
                    break
            elif first.attempts < (KEEP_ORDER_UNCONFIRMED if _may_have_arrived(first) else KEEP_ORDER_FOR):
                break

    def _attempt(self, notifier: Notifier, group: Sequence[StoredAlert]) -> bool:
        """Sends the alerts as one message, and says whether it arrived."""
        alerts, ids, first = self._store.alerts, [alert.id for alert in group], group[0]
        incidents = {alert.incident for alert in group}
        incident = incidents.pop() if len(incidents) == 1 else None
        message, thread = _summary(group), alerts.thread_of(incident) if incident else None
        wait: float = min(2**first.attempts, LONGEST_RETRY_SECONDS)
        # Before sending: a store that cannot be written fails here, and cannot cause a repeat.
        alerts.record_attempt(ids, self._clock.now() + timedelta(seconds=wait))
        try:
            if _may_have_arrived(first):
                # A slow receiver would show every copy, so we page again only once it answers in time.
                if message.mentions:
                    notifier.send(_trial_for(message), thread)
                message = message.model_copy(update={"lines": [*message.lines, MAY_BE_A_REPEAT]})
            message_id = notifier.send(message, thread)
        except NotDelivered as error:
            is_unknown = isinstance(error, NotConfirmed)
            reason = str(error) + (MAY_HAVE_ARRIVED if is_unknown or _may_have_arrived(first) else "")
            if is_unknown:
                wait = min(60 * wait, LONGEST_RETRY_SECONDS)
            wait = max(wait, min(error.retry_after, 3600))
            alerts.record_failure(ids, reason, self._clock.now() + timedelta(seconds=wait))
            log.warning("An alert is tried again in %d s: %s", wait, reason)
            return False
        alerts.record_delivery(ids, "sent", self._clock.now(), message_id)
        return True


def _may_have_arrived(alert: StoredAlert) -> bool:
    return (alert.error or "").endswith(MAY_HAVE_ARRIVED)


def _trial_for(page: Alert) -> Alert:
    """A short message that mentions nobody."""
    lines = ["Its delivery was not confirmed. It is sent again once this message is confirmed."]
    return page.model_copy(update={"title": f"Retrying: {page.title}", "lines": lines, "quiet": True})


def _apply_silences(store: Store, now: datetime) -> None:
    silenced = {silence.incident for silence in store.incidents.silences(now)}
    for alert in store.alerts.undelivered():
        is_held = bool(silenced & {None, alert.incident})
        if alert.delivery == "pending" and is_held:
            store.alerts.hold(alert.id)
        elif alert.delivery == "silenced" and not is_held:
            incident = store.incidents.get(alert.incident) if alert.incident else None
            is_over = bool(incident and incident.resolved_at)
            # If the incident's start was sent, we also send its end.
            still_matters = not is_over or (alert.notice and store.alerts.was_sent(alert.incident))
            store.alerts.release(alert.id, still_matters, digest=f"silence:{now.isoformat()}")


def _summary(alerts: Sequence[Alert]) -> Alert:
    """The gravest alert in full, with a list of the others."""
    if len(alerts) == 1:
        return alerts[0]
    ranks = {"confirmed": 2, "possible": 1, "info": 0}
    lead = max(
        alerts,
        key=lambda alert: (bool(ranks[alert.level]), alert.kind == "daily_p10", ranks[alert.level], alert.at),
    )
    others = [alert for alert in alerts if alert is not lead]
    listed = [f"• {alert.title}" for alert in others[-MOST_IN_SUMMARY:]]
    if len(others) > MOST_IN_SUMMARY:
        listed.append(f"• {len(others) - MOST_IN_SUMMARY} earlier ones, which `groundwatch alerts` lists")
    paging = {"level": "confirmed", "quiet": False} if any(alert.mentions for alert in alerts) else {}
    return lead.model_copy(
        update={"lines": [*lead.lines, "\n".join(["Also, oldest first:", *listed])], **paging}
    )
