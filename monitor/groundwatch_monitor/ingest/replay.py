"""The owner's side of a replay, and the folder's role, which keeps real, replayed and demo data apart."""

import datetime as dt
from typing import Literal

from groundwatch_monitor.alerts.delivery.outbox import AlertSender
from groundwatch_monitor.alerts.delivery.slack import slack_notifier
from groundwatch_monitor.alerts.detect.closing import DayCloser
from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store

Role = Literal["service", "demo"]


def claim_folder(project: Project, role: Role) -> None:
    database = project.store.database
    if database.fact("role") == "demo" != role:
        raise UsageError(f"{project.settings.data_dir} holds demo data. Choose another GROUNDWATCH_DATA_DIR.")
    database.set_fact("role", role)
    if role == "service":
        project.store.days.reopen_from(project.today())  # a replay may have closed them early


@operation
def begin_replay(store: Store, settings: Settings, /, into_service: bool) -> None:
    role, folder = store.database.fact("role"), settings.data_dir
    if role == "demo":
        raise UsageError(f"{folder} holds demo data. Choose another GROUNDWATCH_DATA_DIR.")
    if role == "service" and not into_service:
        raise UsageError(
            f"{folder} holds a service's data. To add this file to its figures pass --into-service; "
            "otherwise set GROUNDWATCH_DATA_DIR to another folder."
        )


@operation
def hold_days_open(closer: DayCloser, /, days: set[dt.date]) -> None:
    closer.hold(days)


@operation
def finish_replay(project: Project, closer: DayCloser, /, days: set[dt.date], notify: bool) -> None:
    refill_queue(project)
    if project.store.belongs_to_service():
        closer.close_backfilled_days(days, notify)
        return
    if project.store.database.fact("role") == "demo":  # its today is not over
        days = {day for day in days if day < project.today()}
    closer.close_replayed_days(days, notify)


@operation
def deliver_alerts(settings: Settings, sender: AlertSender, /) -> list[str]:
    """Returns the error of each alert that is still undelivered."""
    return sender.deliver(slack_notifier(settings))
