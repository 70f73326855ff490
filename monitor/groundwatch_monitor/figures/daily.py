"""The daily figures, for a whole day and for each value of a tag."""

import datetime as dt
from dataclasses import astuple
from typing import Any, Literal, Self

from pydantic import BaseModel

from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.store.days import Day, Tag
from groundwatch_monitor.store.turns import JudgedTurn

MOST_FAILED = 0.1
LEAST_IN_SLICE = 10
RELEASE_SHARE = 0.05


class Figures(BaseModel):
    sample_rate: float | None = None
    sampled: int = 0
    scored: int = 0
    #: Conversations with a scored turn.
    conversations: int = 0
    p10: float | None = None
    p10_low: float | None = None
    p10_high: float | None = None
    mean: float | None = None
    mean_low: float | None = None
    mean_high: float | None = None
    breached: bool = False
    under_threshold: int = 0
    no_claims: int = 0
    no_context: int = 0
    failed: int = 0
    pending: int = 0
    judges: list[str] = []
    audited: int = 0
    audit_disagreed: int = 0

    @classmethod
    def of_period(
        cls, monitor: Monitor, first: dt.date, last: dt.date, within: Tag | None = None, **more: Any
    ) -> Self:
        # Imported here so that listing cached figures does not wait for NumPy and SciPy.
        from groundwatch_monitor.statistics.quantile import mean_with_interval, p10_with_interval

        figures = cls(**monitor.store.days.counts(first, last, within), **more)
        scores, conversations = monitor.store.days.scores(first, last, within)
        if len(scores):
            figures.scored, figures.conversations = len(scores), len(set(conversations.tolist()))
            figures.p10, figures.p10_low, figures.p10_high = astuple(p10_with_interval(scores, conversations))
            figures.mean, figures.mean_low, figures.mean_high = astuple(
                mean_with_interval(scores, conversations)
            )
            figures.under_threshold = int((scores < monitor.settings.threshold).sum())
            figures.breached = 10 * figures.under_threshold >= figures.scored
        return figures

    @property
    def too_many_failed(self) -> bool:
        return self.failed > MOST_FAILED * self.sampled


class DayFigures(Figures):
    date: dt.date
    state: Literal["open", "closed", "incomplete"] = "open"
    #: All turns of the day, sampled or not.
    turns: int = 0
    #: Thumbs-downs on the day's turns, sampled or not, and their share of all those turns.
    thumbs_down: int = 0
    thumbs_down_rate: float | None = None
    thumbs_down_categories: dict[str, int] = {}
    #: The values of each release tag that served a twentieth of the day or more.
    releases: dict[str, list[str]] = {}
    cost_usd: float = 0


class SliceFigures(Figures):
    date: dt.date
    tag: str
    value: str


class PeriodFigures(Figures):
    first_day: dt.date
    last_day: dt.date


class SliceShare(BaseModel):
    tag: str
    value: str
    scored: int
    share_under: float
    mean: float


def daily_figures(
    monitor: Monitor, since: dt.date | None = None, until: dt.date | None = None
) -> list[DayFigures]:
    """A row for each day with traffic, oldest first."""
    spend = monitor.store.spend.by_day()
    rows = []
    for day in monitor.store.days.between(since, until):
        figures = _cached(monitor, day)
        if day.closed_at:
            whole = day.fully_read and not figures.pending and not figures.too_many_failed
            figures.state = "closed" if whole else "incomplete"
        if day.day in spend:
            figures.cost_usd = round(spend[day.day].cost_usd, 6)
        rows.append(figures)
    return rows


def slice_figures(
    monitor: Monitor, tag: str, since: dt.date | None = None, until: dt.date | None = None
) -> list[SliceFigures]:
    """A row for each day and each of the tag's 100 commonest values that day."""
    return [
        SliceFigures.of_period(monitor, day.day, day.day, (tag, value), date=day.day, tag=tag, value=value)
        for day in monitor.store.days.between(since, until)
        for value in monitor.store.days.tag_values(day.day, day.day, tag)
    ]


def period_figures(monitor: Monitor, first: dt.date, last: dt.date) -> PeriodFigures:
    days = monitor.store.days
    if cached := days.cached_period(first, last):
        return PeriodFigures.model_validate_json(cached)
    with monitor.store.transaction():
        figures = PeriodFigures.of_period(monitor, first, last, first_day=first, last_day=last)
        days.cache_period(first, last, figures.model_dump_json())
    return figures


def worst_slices(monitor: Monitor, first: dt.date, last: dt.date) -> list[SliceShare]:
    """Tag values with enough answers, the highest share under the threshold first."""
    rows = monitor.store.days.slices(first, last, monitor.settings.threshold)
    return [SliceShare(**row) for row in rows if row["scored"] >= LEAST_IN_SLICE]


def worst_answers(monitor: Monitor, day: dt.date, count: int = 10) -> list[JudgedTurn]:
    """The lowest-scoring sampled answers of a day."""
    return monitor.store.turns.worst(day, day, count)


def _cached(monitor: Monitor, day: Day) -> DayFigures:
    if day.figures:
        return DayFigures.model_validate_json(day.figures)
    store, calendar = monitor.store, monitor.calendar
    with store.transaction():  # so that no write lands between computing and caching
        turns = store.traffic.turns_between(calendar.start_of(day.day), calendar.end_of(day.day))
        categories = store.feedback.categories(day.day)
        figures = DayFigures.of_period(
            monitor,
            day.day,
            day.day,
            date=day.day,
            releases={
                name: sorted(store.days.tag_values(day.day, day.day, name, RELEASE_SHARE))
                for name in sorted(
                    set(monitor.settings.release_tags) & set(store.days.tag_names(day.day, day.day))
                )
            },
            turns=turns,
            thumbs_down=sum(categories.values()),
            thumbs_down_rate=sum(categories.values()) / turns if turns else None,
            thumbs_down_categories=categories,
        )
        store.days.cache(day.day, figures.model_dump_json())
    return figures
