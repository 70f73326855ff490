"""The daily figures, for a whole day and for each value of a tag."""

import datetime as dt
from typing import Any, Literal, Self

from pydantic import BaseModel

from monitor.state import Monitor
from monitor.store.days import Day

MOST_FAILED = 0.1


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
    def of_group(cls, group: dict[str, Any], threshold: float, **more: Any) -> Self:
        counts = {name: value for name, value in group.items() if name not in ("scores", "conversations")}
        if not group.get("scores"):
            return cls(**counts, **more)
        # Imported here so that listing cached figures does not wait for SciPy.
        import numpy as np

        from monitor.statistics.quantile import p10_with_interval

        scores = np.array(group["scores"])
        estimate = p10_with_interval(scores, np.array(group["conversations"]))
        return cls(
            **counts,
            **more,
            scored=len(scores),
            conversations=len(set(group["conversations"])),
            p10=estimate.value,
            p10_low=estimate.low,
            p10_high=estimate.high,
            mean=round(float(np.sort(scores).mean()), 12),
            breached=estimate.value < threshold,
            under_threshold=int((scores < threshold).sum()),
        )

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
    cost_usd: float = 0


class SliceFigures(Figures):
    date: dt.date
    tag: str
    value: str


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
        SliceFigures.of_group(group, monitor.settings.threshold, date=day.day, tag=tag)
        for day in monitor.store.days.between(since, until)
        for group in monitor.store.days.sample(day.day, tag=tag)
    ]


def _cached(monitor: Monitor, day: Day) -> DayFigures:
    if day.figures:
        return DayFigures.model_validate_json(day.figures)
    store, calendar = monitor.store, monitor.calendar
    with store.transaction():  # so that no write lands between computing and caching
        turns = store.traffic.turns_between(calendar.start_of(day.day), calendar.end_of(day.day))
        categories = store.feedback.categories(day.day)
        figures = DayFigures.of_group(
            next(iter(store.days.sample(day.day)), {}),
            monitor.settings.threshold,
            date=day.day,
            turns=turns,
            thumbs_down=sum(categories.values()),
            thumbs_down_rate=sum(categories.values()) / turns if turns else None,
            thumbs_down_categories=categories,
        )
        store.days.cache(day.day, figures.model_dump_json())
    return figures
