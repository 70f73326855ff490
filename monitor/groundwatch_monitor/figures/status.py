"""The state of the pipeline, for the dashboard, the probes and Prometheus."""

from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel

from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.statistics.sequential import FALL
from groundwatch_monitor.store.traffic import Excerpt

SERIOUS_FALL = 0.3


class Pipeline(BaseModel):
    #: None when this process has not read Kafka to its end yet.
    seconds_behind: float | None
    lag: int
    pending: int
    judge: str | None
    judge_outage: str | None
    turns_read: int
    #: By reason, over the last day.
    unreadable: dict[str, int]
    alerts_undelivered: int
    spent_today: float
    spent_30_days: float
    #: How long the early warning takes, at recent volume, when 30% of answers go bad.
    warning_delay_hours: float | None


class Backlog(BaseModel):
    pending: int
    outage: str | None


class UnreadableMessages(BaseModel):
    counts: dict[str, int]
    excerpts: list[Excerpt]


def pipeline_status(monitor: Monitor) -> Pipeline:
    """How far behind reading and judging are, and what was spent."""
    store, activity, now, today = monitor.store, monitor.activity, monitor.clock.now(), monitor.today()
    whole_days = [
        day.conversations
        for day in daily_figures(monitor, today - timedelta(days=7), today - timedelta(days=1))
    ]
    a_day = sum(whole_days) / len(whole_days) if whole_days else 0
    return Pipeline(
        seconds_behind=(now - activity.read_up_to).total_seconds() if activity.read_up_to else None,
        lag=activity.lag,
        pending=store.turns.backlog(),
        judge=activity.judge or store.turns.latest_judge(),
        judge_outage=activity.judge_outage,
        turns_read=turns_read(monitor),
        unreadable=store.traffic.rejects_between(now - timedelta(days=1), now + timedelta(days=1)),
        alerts_undelivered=len(store.alerts.pending()),
        spent_today=store.spend.spent_today(),
        spent_30_days=sum(
            usage.cost_usd for day, usage in store.spend.by_day().items() if (today - day).days < 30
        ),
        warning_delay_hours=24 * FALL.expected_delay(SERIOUS_FALL) / a_day if a_day else None,
    )


def turns_read(monitor: Monitor) -> int:
    """All that were ever read, sampled or not."""
    return monitor.store.traffic.arrivals_between(
        datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    )


def judge_backlog(monitor: Monitor) -> Backlog:
    """How many turns wait for the judge, and why if it is down."""
    return Backlog(pending=monitor.store.turns.backlog(), outage=monitor.activity.judge_outage)


def unreadable_messages(monitor: Monitor, since: date) -> UnreadableMessages:
    """Counts by reason, and the excerpts that were kept."""
    traffic, calendar = monitor.store.traffic, monitor.calendar
    counts = traffic.rejects_between(calendar.start_of(since), calendar.end_of(monitor.today()))
    return UnreadableMessages(counts=counts, excerpts=traffic.excerpts(since))
