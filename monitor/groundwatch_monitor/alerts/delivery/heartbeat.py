"""Tells an outside service that groundwatch is at work, so that something notices when it is not."""

import logging
from datetime import timedelta

import httpx2

from groundwatch_monitor.project.live import ReadProgress
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store

log = logging.getLogger(__name__)
STALLED, FAR_BEHIND = timedelta(minutes=2), timedelta(hours=1)


def send_heartbeat(store: Store, settings: Settings, progress: ReadProgress) -> None:
    """Withheld while alerts cannot be delivered or Kafka is not read, so that the outside service raises the alarm."""
    url = settings.alerts.heartbeat_url
    stuck = any(alert.attempts > 8 for alert in store.alerts.pending())
    if not url or stuck or not _is_reading(progress):
        return
    try:
        httpx2.get(url.get_secret_value(), timeout=10).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # Only the kind of error: its text holds the secret URL.
        log.warning("The heartbeat did not arrive (%s).", type(error).__name__)


def _is_reading(progress: ReadProgress) -> bool:
    """Having started is not enough: a process that dies on the same message at each start never catches up."""
    return (
        progress.read_up_to is not None
        and progress.time_behind() <= FAR_BEHIND
        and progress.has_answered_within(STALLED)
    )
