"""The owner's side of a replay, and the marks that keep real, replayed and demo data apart."""

import datetime as dt
from typing import Literal

from groundwatch_monitor.alerts.delivery.outbox import deliver
from groundwatch_monitor.alerts.delivery.slack import slack_notifier
from groundwatch_monitor.alerts.detect.closing import close_replayed_days
from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.project import Monitor

Role = Literal["service", "demo"]
HOLD = dt.timedelta(minutes=2)


def claim_folder(monitor: Monitor, role: Role) -> None:
    database = monitor.store.database
    if database.fact("role") == "demo" != role:
        raise UsageError(f"{monitor.settings.data_dir} holds demo data. Choose another GROUNDWATCH_DATA_DIR.")
    database.set_fact("role", role)
    if role == "service":
        monitor.store.days.reopen_from(monitor.today())  # a replay may have closed them early


def begin_replay(monitor: Monitor, into_service: bool) -> None:
    role, folder = monitor.store.database.fact("role"), monitor.settings.data_dir
    if role == "demo":
        raise UsageError(f"{folder} holds demo data. Choose another GROUNDWATCH_DATA_DIR.")
    if role == "service" and not into_service:
        raise UsageError(
            f"{folder} holds a service's data. To add this file to its figures pass --into-service; "
            "otherwise set GROUNDWATCH_DATA_DIR to another folder."
        )
    hold_days_open(monitor)


def hold_days_open(monitor: Monitor) -> None:
    """Keeps a service from closing half-replayed days. It lapses, in case the replay is killed."""
    monitor.activity.replay_until = monitor.clock.now() + HOLD


def finish_replay(monitor: Monitor, days: set[dt.date], notify: bool) -> None:
    if monitor.store.database.fact("role") is not None:  # more turns may come for today
        days = {day for day in days if day < monitor.today()}
    refill_queue(monitor)
    close_replayed_days(monitor, days, notify)
    monitor.activity.replay_until = None


def deliver_alerts(monitor: Monitor) -> list[str]:
    """Why each alert that is still undelivered is so."""
    return deliver(monitor, slack_notifier(monitor.settings))
