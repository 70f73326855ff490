"""The dashboard, and the page of one day. Every filter lives in the URL."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from groundwatch_dashboards.rendering import Owner, page, svg
from groundwatch_monitor.figures.daily import DayFigures, Figures, daily_figures, worst_slices
from groundwatch_monitor.figures.status import pipeline_status
from groundwatch_monitor.project.project import Monitor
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
def overview(request: Request, monitor: Owner, filters: Filtered) -> Response:
    store, days = monitor.store, _days(monitor, filters)
    last = days[-1].date if days else monitor.today()
    first = last - timedelta(days=6)
    return page(
        request,
        "overview.html",
        filters=filters,
        ranges=RANGES,
        days=days[-DAYS_LISTED:],
        latest=Figures.of_period(monitor, last, last, filters.slice)
        if filters.slice or not days
        else days[-1],
        last=last,
        is_today=last == monitor.today(),
        slices=worst_slices(monitor, first, last)[:SLICES_LISTED],
        worst=store.turns.worst(first, last, 5, filters.slice),
        incidents=store.incidents.recent(5),
        silences=store.incidents.silences(monitor.clock.now()),
        runs=store.runs.summaries()[:3],
        pipeline=pipeline_status(monitor),
        settings=monitor.settings,
    )


@router.get("/trend.svg")
def trend(monitor: Owner, filters: Filtered, narrow: bool = False) -> Response:
    from groundwatch_dashboards.charts import trend_chart  # Matplotlib is slow to import

    days = _days(monitor, filters) or [DayFigures(date=monitor.today())]
    periods: list[tuple[date, Figures]] = [(day.date, day) for day in days]
    if filters.slice:
        days = days[-SLICE_DAYS:]
        periods = [(day.date, Figures.of_period(monitor, day.date, day.date, filters.slice)) for day in days]
    return svg(trend_chart(periods, _changes(days), monitor.settings.threshold, narrow))


@router.get("/days/{day}")
def one_day(
    request: Request,
    monitor: Owner,
    filters: Filtered,
    day: Annotated[date, Path(gt=date(1970, 1, 1), lt=date(9000, 1, 1))],
) -> Response:
    store, calendar = monitor.store, monitor.calendar
    whole = next(iter(daily_figures(monitor, day, day)), DayFigures(date=day))
    return page(
        request,
        "day.html",
        filters=filters,
        day=whole,
        one_day=timedelta(days=1),
        figures=Figures.of_period(monitor, day, day, filters.slice) if filters.slice else whole,
        alerts=store.alerts.between(calendar.start_of(day), calendar.end_of(day)),
        slices=worst_slices(monitor, day, day)[:SLICES_LISTED],
        worst=store.turns.worst(day, day, WORST_LISTED, filters.slice),
    )


def _days(monitor: Monitor, filters: Filters) -> list[DayFigures]:
    """Up to today or, for traffic that was replayed, up to its last closed day."""
    known = [day.day for day in monitor.store.days.between() if day.closed_at or day.day <= monitor.today()]
    return daily_figures(monitor, known[-1] - timedelta(days=filters.days - 1), known[-1]) if known else []


def _changes(days: list[DayFigures]) -> list[tuple[date, str]]:
    """Releases, and changes of judge."""
    marks = []
    for before, day in pairwise(day for day in days if day.judges):
        new = [
            value
            for tag, values in day.releases.items()
            for value in values
            if value not in before.releases.get(tag, values)
        ]
        if new := new + ["new judge"] * bool(set(day.judges) - set(before.judges)):
            marks.append((day.date, ", ".join(new)))
    return marks
