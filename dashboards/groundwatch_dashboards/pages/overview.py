"""The dashboard, and the page of one day. Every filter lives in the URL."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from groundwatch_dashboards.current import (
    CurrentJudge,
    CurrentProgress,
    CurrentProject,
    CurrentSettings,
    CurrentStore,
)
from groundwatch_dashboards.rendering import page, svg
from groundwatch_monitor.figures.daily import DayFigures, Figures, daily_figures, worst_slices
from groundwatch_monitor.figures.status import pipeline_status
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.days import Tag

router = APIRouter()
RANGES = (14, 30, 90, 365)
#: A slice's figures are not cached, so its chart is kept shorter.
SLICE_DAYS = 30
DAYS_LISTED, SLICES_LISTED, WORST_LISTED = 14, 8, 20


@dataclass
class Filters:
    days: Annotated[int, Query(ge=1, le=3660)] = 30
    tag: str | None = None
    value: str | None = None

    @property
    def slice(self) -> Tag | None:
        return (self.tag, self.value) if self.tag and self.value is not None else None

    def query(self, **changes: object) -> str:
        return urlencode({name: value for name, value in (vars(self) | changes).items() if value is not None})


Filtered = Annotated[Filters, Depends()]


@router.get("/")
def overview(
    request: Request,
    project: CurrentProject,
    progress: CurrentProgress,
    judge: CurrentJudge,
    filters: Filtered,
) -> Response:
    store, days = project.store, _days(project, filters)
    last = days[-1].date if days else project.today()
    first = last - timedelta(days=6)
    return page(
        request,
        "overview.html",
        filters=filters,
        ranges=RANGES,
        days=days[-DAYS_LISTED:],
        latest=Figures.of_period(project.store.days, project.settings.threshold, last, last, filters.slice)
        if filters.slice or not days
        else days[-1],
        last=last,
        is_today=last == project.today(),
        slices=worst_slices(project.store, project.settings, first, last)[:SLICES_LISTED],
        worst=store.turns.worst(first, last, 5, filters.slice),
        incidents=store.incidents.recent(5),
        silences=store.incidents.silences(project.clock.now()),
        runs=store.runs.summaries()[:3],
        pipeline=pipeline_status(project, progress, judge),
        settings=project.settings,
    )


@router.get("/trend.svg")
def trend(project: CurrentProject, filters: Filtered, narrow: bool = False) -> Response:
    from groundwatch_dashboards.charts import trend_chart  # Matplotlib is slow to import

    days = _days(project, filters) or [DayFigures(date=project.today())]
    periods: list[tuple[date, Figures]] = [(day.date, day) for day in days]
    if filters.slice:
        days = days[-SLICE_DAYS:]
        periods = [
            (
                day.date,
                Figures.of_period(
                    project.store.days, project.settings.threshold, day.date, day.date, filters.slice
                ),
            )
            for day in days
        ]
    return svg(trend_chart(periods, _changes(days), project.settings.threshold, narrow))


@router.get("/days/{day}")
def one_day(
    request: Request,
    store: CurrentStore,
    settings: CurrentSettings,
    filters: Filtered,
    day: Annotated[date, Path(gt=date(1970, 1, 1), lt=date(9000, 1, 1))],
) -> Response:
    calendar = settings.calendar
    whole = next(iter(daily_figures(store, settings, day, day)), DayFigures(date=day))
    return page(
        request,
        "day.html",
        filters=filters,
        day=whole,
        one_day=timedelta(days=1),
        figures=Figures.of_period(store.days, settings.threshold, day, day, filters.slice)
        if filters.slice
        else whole,
        alerts=store.alerts.between(calendar.start_of(day), calendar.end_of(day)),
        slices=worst_slices(store, settings, day, day)[:SLICES_LISTED],
        worst=store.turns.worst(day, day, WORST_LISTED, filters.slice),
    )


def _days(project: Project, filters: Filters) -> list[DayFigures]:
    """Up to today or, for traffic that was replayed, up to its last closed day."""
    known = [day.day for day in project.store.days.between() if day.closed_at or day.day <= project.today()]
    return (
        daily_figures(
            project.store, project.settings, known[-1] - timedelta(days=filters.days - 1), known[-1]
        )
        if known
        else []
    )


def _changes(days: list[DayFigures]) -> list[tuple[date, str]]:
    """Releases, and changes of judge."""
    annotations = []
    for before, day in pairwise(day for day in days if day.judges):
        new = [
            value
            for tag, values in day.releases.items()
            for value in values
            if value not in before.releases.get(tag, values)
        ]
        if set(day.judges) - set(before.judges):
            new.append("new judge")
        if new:
            annotations.append((day.date, ", ".join(new)))
    return annotations
