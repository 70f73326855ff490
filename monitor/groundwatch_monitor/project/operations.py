"""Small operations that commands ask of the owning process.

An operation is a function of the monitor whose arguments and result are JSON-serialisable. Commands
reach one through a `Caller`, and never know whether it ran in their own process or in the service.
"""

import datetime as dt
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.model.alert import StoredAlert
from groundwatch_monitor.model.score import Usage
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.store.export import write_parquet
from groundwatch_monitor.store.traffic import Excerpt
from groundwatch_monitor.store.turns import JudgedTurn

P = ParamSpec("P")
R = TypeVar("R")


class Caller(Protocol):
    def __call__(
        self, operation: Callable[Concatenate[Monitor, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...


def local_caller(monitor: Monitor) -> Caller:
    def call(operation: Callable[Concatenate[Monitor, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return operation(monitor, *args, **kwargs)

    return call


class Backlog(BaseModel):
    pending: int
    outage: str | None


class UnreadableMessages(BaseModel):
    counts: dict[str, int]
    excerpts: list[Excerpt]


def list_alerts(monitor: Monitor, notices: bool = False) -> list[StoredAlert]:
    """Every alert, by event time. Notices are weekly reports and the ends of incidents."""
    return [alert for alert in monitor.store.alerts.all() if notices or not alert.notice]


def worst_answers(monitor: Monitor, day: dt.date, count: int = 10) -> list[JudgedTurn]:
    """The lowest-scoring sampled answers of a day."""
    return monitor.store.turns.worst(day, day, count)


def unreadable_messages(monitor: Monitor, since: dt.date) -> UnreadableMessages:
    """Counts by reason, and the excerpts that were kept."""
    traffic, calendar = monitor.store.traffic, monitor.calendar
    counts = traffic.rejects_between(calendar.start_of(since), calendar.end_of(monitor.today()))
    return UnreadableMessages(counts=counts, excerpts=traffic.excerpts(since))


def judge_backlog(monitor: Monitor) -> Backlog:
    """How many turns wait for the judge, and why if it is down."""
    return Backlog(pending=monitor.store.turns.backlog(), outage=monitor.activity.judge_outage)


def requeue_turns(monitor: Monitor, only_failed: bool, since: dt.date | None) -> int:
    count = monitor.store.turns.requeue(only_failed, since)
    monitor.activity.new_work.set()
    return count


def count_failed(monitor: Monitor, since: dt.date | None) -> int:
    return monitor.store.turns.count_failed(since)


def spent_today(monitor: Monitor) -> float:
    return monitor.store.spend.spent_today()


def record_spend(monitor: Monitor, usage: Usage) -> None:
    monitor.store.spend.add(usage)


@contextmanager
def shared_budget(call: Caller) -> Iterator[RunLedger]:
    """For a command that calls an LLM itself: what it spends counts against the same daily cap."""
    ledger = RunLedger(call(spent_today))
    try:
        yield ledger
    finally:
        if ledger.total.requests:
            call(record_spend, ledger.total)


def export_parquet(monitor: Monitor, folder: Path, since: dt.date | None) -> list[str]:
    """Writes a file for each table into `folder`. Returns their names."""
    from groundwatch_monitor.figures.daily import daily_figures

    days = to_json(daily_figures(monitor, since)).decode()
    return write_parquet(
        monitor.store.database, folder, monitor.calendar.start_of(since or dt.date(1970, 1, 2)), days
    )
