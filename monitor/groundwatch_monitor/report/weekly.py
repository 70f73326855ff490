"""Gathers the weekly report, and sums it up in a plain verdict."""

import datetime as dt
from typing import Literal

from pydantic import BaseModel

from groundwatch_monitor.figures.daily import (
    DayFigures,
    PeriodFigures,
    SliceShare,
    daily_figures,
    period_figures,
    worst_slices,
)
from groundwatch_monitor.labeling.calibration import Calibration, latest_calibration
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.project.live import JudgeStatus
from groundwatch_monitor.project.operations import public_operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.report.benchmark import BenchmarkSection, benchmark_section
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store
from groundwatch_monitor.store.turns import JudgedTurn
from groundwatch_monitor.text.formatting import counted, percent, two_places

WEEKS, SHOWN = 12, 5
WEEK = dt.timedelta(days=7)


class Report(BaseModel):
    first_day: dt.date
    last_day: dt.date
    threshold: float
    state: Literal["healthy", "needs attention", "unknown"] = "unknown"
    #: A few plain sentences.
    verdict: list[str] = []
    #: Oldest first; the last is the report's own.
    weeks: list[PeriodFigures]
    days: list[DayFigures]
    benchmark: BenchmarkSection | None
    missing_step: str | None
    worst_slices: list[SliceShare]
    worst_answers: list[JudgedTurn]
    thumbs_down: dict[str, int]
    thumbs_down_before: dict[str, int]
    queue_added: int
    queue_open: int
    labelled: int
    golden_size: int
    golden_added: int
    calibration: Calibration | None
    cost_usd: float
    requests: int

    @property
    def week(self) -> PeriodFigures:
        return self.weeks[-1]


@public_operation
def weekly_report(project: Project, judge: JudgeStatus, /, until: dt.date | None = None) -> Report:
    """The seven days up to `until`: by default yesterday, or the last day of replayed traffic."""
    store, calendar = project.store, project.calendar
    known = [day.day for day in store.days.between()]
    yesterday = project.today() - dt.timedelta(days=1)
    last = until or (yesterday if yesterday in known or not known else known[-1])
    first = last - dt.timedelta(days=6)
    start, stop = calendar.start_of(first), calendar.end_of(last)
    golden = store.golden.working()
    spend = [usage for day, usage in store.spend.by_day().items() if first <= day <= last]
    # The benchmark runs on the morning after the week ends, so we look one day further.
    benchmark = benchmark_section(
        project.store, project.settings, before=stop + dt.timedelta(days=1) if until else None
    )
    report = Report(
        first_day=first,
        last_day=last,
        threshold=project.settings.threshold,
        weeks=weekly_figures(project.store, project.settings, last),
        days=daily_figures(project.store, project.settings, first, last),
        benchmark=benchmark,
        missing_step=None if benchmark else _missing_step(project.store, project.settings, bool(golden)),
        worst_slices=[
            each for each in worst_slices(project.store, project.settings, first, last) if each.share_under
        ][:SHOWN],
        worst_answers=store.turns.worst(first, last, SHOWN),
        thumbs_down=store.feedback.categories(first, last),
        thumbs_down_before=store.feedback.categories(first - WEEK, last - WEEK),
        queue_added=store.queue.count_added(first, last),
        queue_open=sum(store.queue.lane_sizes().values()),
        labelled=store.labels.count_between(start, stop),
        golden_size=len(golden),
        golden_added=sum(start <= each.added_at < stop for each in golden),
        calibration=latest_calibration(project.store, judge),
        cost_usd=sum(usage.cost_usd for usage in spend),
        requests=sum(usage.requests for usage in spend),
    )
    _give_verdict(report, project.settings.alerts.min_conversations)
    return report


def weekly_figures(store: Store, settings: Settings, last: dt.date) -> list[PeriodFigures]:
    """The week that ends on `last` and those before it, oldest first."""
    earliest = min((day.day for day in store.days.between(last=last)), default=last)
    ends = [last - back * WEEK for back in reversed(range(WEEKS)) if last - back * WEEK >= earliest]
    return [period_figures(store, settings, end - dt.timedelta(days=6), end) for end in ends]


def report_notice(settings: Settings, clock: Clock, report: Report) -> Alert:
    lines = [
        *report.verdict,
        f"Thumbs-downs: {sum(report.thumbs_down.values()):,}. Spend: ${report.cost_usd:,.2f}.",
    ]
    if report.missing_step:
        lines.append(report.missing_step.replace("`", ""))
    if not settings.public_url:
        lines.append(f"The whole report: groundwatch report --until {report.last_day} --output report.html")
    return Alert(
        key=f"report:{report.last_day}",
        kind="benchmark",
        notice=True,
        at=clock.now(),
        level="info",
        title=f"Weekly report, {report.first_day} to {report.last_day}: {report.state}",
        lines=lines,
        path=f"/report?until={report.last_day}",
    )


def _missing_step(store: Store, settings: Settings, has_questions: bool) -> str:
    steps = []
    if not has_questions and not store.golden.versions():
        steps.append(
            "build a golden set (promote questions from the labeling queue, or `groundwatch golden import FILE`)"
        )
    if not settings.assistant.is_set:
        steps.append("name the assistant to test in settings (`assistant.url`)")
    next_step = ", and ".join(steps) or "wait for the schedule, or run `groundwatch benchmark`"
    return f"There is no benchmark yet. Next: {next_step}."


def _give_verdict(report: Report, least_conversations: int) -> None:
    week, benchmark = report.week, report.benchmark
    measured = week.conversations >= least_conversations
    bad_days = [day for day in report.days if day.breached and day.conversations >= least_conversations]
    gaps = [day for day in report.days if day.state == "incomplete"]
    if not measured:
        report.verdict.append(f"Too few production conversations were scored to tell ({week.conversations}).")
    else:
        before = report.weeks[-2] if len(report.weeks) > 1 and report.weeks[-2].scored else None
        trend = f" ({percent(before.under_threshold / before.scored)} the week before)" if before else ""
        report.verdict.append(
            f"{percent(week.under_threshold / week.scored)} of answers strayed badly from their documents{trend}; "
            f"the limit is 10%. The week's p10 of faithfulness was {two_places(week.p10)}."
        )
        if before and before.judges != week.judges:
            report.verdict.append("The judge changed, so the two weeks are not measured alike.")
    if bad_days:
        dates = ", ".join(f"{day.date:%a} {day.date.day} {day.date:%b}" for day in bad_days)
        report.verdict.append(f"The limit was passed on {counted(len(bad_days), 'day')}: {dates}.")
        if report.worst_slices:
            worst = report.worst_slices[0]
            report.verdict[-1] += (
                f" It was worst with {worst.tag[:40]}={worst.value[:60]} ({percent(worst.share_under)})."
            )
    if gaps:
        report.verdict.append(f"The figures of {counted(len(gaps), 'day')} are incomplete.")
    unscored = week.sampled >= least_conversations and week.scored < week.sampled / 2
    if unscored:
        report.verdict.append(
            f"Only {percent(week.scored / week.sampled)} of sampled answers had claims that could be checked."
        )
    if benchmark:
        report.verdict.append(benchmark.verdict)
    if bad_days or unscored or (measured and week.breached) or (benchmark and benchmark.needs_attention):
        report.state = "needs attention"
    elif measured:
        report.state = "healthy"
