"""The daily figures, for a whole day and for each value of a tag."""

import datetime as dt
from dataclasses import astuple
from typing import Any, Literal, Self

from pydantic import BaseModel

from groundwatch_monitor.project.operations import public_operation
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.days import Day, Days, Tag
from groundwatch_monitor.store.store import Store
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
        cls,
        days: Days,
        threshold: float,
        first: dt.date,
        last: dt.date,
        within: Tag | None = None,
        **more: Any,
    ) -> Self:
        # Imported here so that listing cached figures does not wait for NumPy and SciPy.
        from groundwatch_monitor.statistics.quantile import mean_with_interval, p10_with_interval

        figures = cls(**days.counts(first, last, within), **more)
        scores, conversations = days.scores(first, last, within)
        if len(scores):
            figures.scored, figures.conversations = len(scores), len(set(conversations.tolist()))
            figures.p10, figures.p10_low, figures.p10_high = astuple(p10_with_interval(scores, conversations))
            figures.mean, figures.mean_low, figures.mean_high = astuple(
                mean_with_interval(scores, conversations)
            )
            figures.under_threshold = int((scores < threshold).sum())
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


@public_operation
def daily_figures(
    store: Store, settings: Settings, /, since: dt.date | None = None, until: dt.date | None = None
) -> list[DayFigures]:
    """A row for each day with traffic, oldest first."""
    spend = store.spend.by_day()
    rows = []
    for day in store.days.between(since, until):
        figures = _cached(store, settings, day)
        if day.closed_at:
            whole = day.fully_read and not figures.pending and not figures.too_many_failed
            figures.state = "closed" if whole else "incomplete"
        if day.day in spend:
            figures.cost_usd = round(spend[day.day].cost_usd, 6)
        rows.append(figures)
    return rows


@public_operation
def slice_figures(
    store: Store, settings: Settings, /, tag: str, since: dt.date | None = None, until: dt.date | None = None
) -> list[SliceFigures]:
    """A row for each day and each of the tag's 100 commonest values that day."""
    return [
        SliceFigures.of_period(
            store.days,
            settings.threshold,
            day.day,
            day.day,
            (tag, value),
            date=day.day,
            tag=tag,
            value=value,
        )
        for day in store.days.between(since, until)
        for value in store.days.tag_values(day.day, day.day, tag)
    ]


@public_operation
def period_figures(store: Store, settings: Settings, /, first: dt.date, last: dt.date) -> PeriodFigures:
    days = store.days
    if cached := days.cached_period(first, last):
        return PeriodFigures.model_validate_json(cached)
    with store.transaction():
        figures = PeriodFigures.of_period(
            store.days, settings.threshold, first, last, first_day=first, last_day=last
        )
        days.cache_period(first, last, figures.model_dump_json())
    return figures


@public_operation
def worst_slices(store: Store, settings: Settings, /, first: dt.date, last: dt.date) -> list[SliceShare]:
    """Tag values with enough answers, the highest share under the threshold first."""
    rows = store.days.slices(first, last, settings.threshold)
    return [SliceShare(**row) for row in rows if row["scored"] >= LEAST_IN_SLICE]


@public_operation
def worst_answers(store: Store, /, day: dt.date, count: int = 10) -> list[JudgedTurn]:
    """The lowest-scoring sampled answers of a day."""
    return store.turns.worst(day, day, count)


def _cached(store: Store, settings: Settings, day: Day) -> DayFigures:
    if day.figures:
        return DayFigures.model_validate_json(day.figures)
    calendar = settings.calendar
    with store.transaction():  # so that no write lands between computing and caching
        turns = store.traffic.turns_between(calendar.start_of(day.day), calendar.end_of(day.day))
        categories = store.feedback.categories(day.day)
        figures = DayFigures.of_period(
            store.days,
            settings.threshold,
            day.day,
            day.day,
            date=day.day,
            releases={
                name: sorted(store.days.tag_values(day.day, day.day, name, RELEASE_SHARE))
                for name in sorted(set(settings.release_tags) & set(store.days.tag_names(day.day, day.day)))
            },
            turns=turns,
            thumbs_down=sum(categories.values()),
            thumbs_down_rate=sum(categories.values()) / turns if turns else None,
            thumbs_down_categories=categories,
        )
        store.days.cache(day.day, figures.model_dump_json())
    return figures
