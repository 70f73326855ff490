"""The state of the pipeline, for the dashboard, the probes and Prometheus."""

from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel

from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.project.live import JudgeStatus, ReadProgress
from groundwatch_monitor.project.operations import public_operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.statistics.sequential import FALL
from groundwatch_monitor.store.store import Store
from groundwatch_monitor.store.traffic import Excerpt

SERIOUS_FALL = 0.3


class PipelineStatus(BaseModel):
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


@public_operation
def pipeline_status(project: Project, progress: ReadProgress, judge: JudgeStatus, /) -> PipelineStatus:
    """How far behind reading and judging are, and what was spent."""
    store, now, today = project.store, project.clock.now(), project.today()
    whole_days = [
        day.conversations
        for day in daily_figures(
            project.store, project.settings, today - timedelta(days=7), today - timedelta(days=1)
        )
    ]
    a_day = sum(whole_days) / len(whole_days) if whole_days else 0
    return PipelineStatus(
        seconds_behind=(now - progress.read_up_to).total_seconds() if progress.read_up_to else None,
        lag=progress.lag,
        pending=store.turns.backlog(),
        judge=judge.name or store.turns.latest_judge(),
        judge_outage=judge.outage,
        turns_read=turns_read(project.store),
        unreadable=store.traffic.rejects_between(now - timedelta(days=1), now + timedelta(days=1)),
        alerts_undelivered=len(store.alerts.pending()),
        spent_today=store.spend.spent_today(),
        spent_30_days=sum(
            usage.cost_usd for day, usage in store.spend.by_day().items() if (today - day).days < 30
        ),
        warning_delay_hours=24 * FALL.expected_delay(SERIOUS_FALL) / a_day if a_day else None,
    )


@public_operation
def turns_read(store: Store, /) -> int:
    """All that were ever read, sampled or not."""
    return store.traffic.arrivals_between(datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC))


@public_operation
def judge_backlog(store: Store, judge: JudgeStatus, /) -> Backlog:
    """How many turns wait for the judge, and why if it is down."""
    return Backlog(pending=store.turns.backlog(), outage=judge.outage)


@public_operation
def unreadable_messages(project: Project, /, since: date) -> UnreadableMessages:
    """Counts by reason, and the excerpts that were kept."""
    traffic, calendar = project.store.traffic, project.calendar
    counts = traffic.rejects_between(calendar.start_of(since), calendar.end_of(project.today()))
    return UnreadableMessages(counts=counts, excerpts=traffic.excerpts(since))
