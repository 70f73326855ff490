"""Tells an outside service that groundwatch is alive, so that something notices when it is not."""

import logging
from datetime import timedelta

import httpx2

from groundwatch_monitor.project.project import Monitor

log = logging.getLogger(__name__)


def send_heartbeat(monitor: Monitor) -> None:
    """Withheld while alerts cannot be delivered: a monitor that cannot speak is as good as dead."""
    url, now = monitor.settings.alerts.heartbeat_url, monitor.clock.now()
    stuck = any(alert.attempts > 8 for alert in monitor.store.alerts.pending())
    if (
        not url
        or stuck
        or now - (monitor.activity.read_up_to or monitor.activity.started_at) > timedelta(hours=1)
    ):
        return
    try:
        httpx2.get(url.get_secret_value(), timeout=10).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        log.warning(
            "The heartbeat did not arrive (%s).", type(error).__name__
        )  # its text holds the secret URL
