"""Compares two runs on the questions that they share."""

import numpy as np
from pydantic import BaseModel

from groundwatch_monitor.model.metrics import ALL, RETRIEVAL
from groundwatch_monitor.model.run import Result, Run, by_slice, headline, means
from groundwatch_monitor.settings.schema import BenchmarkSettings
from groundwatch_monitor.statistics.paired import (
    Values,
    change_with_interval,
    corrected_p_values,
    differences,
)

ROUNDING = 1e-9


class Change(BaseModel):
    #: None for the whole set.
    slice: str | None
    metric: str
    before: float
    after: float
    #: A paired 95% interval of after minus before.
    low: float
    high: float
    #: Corrected across all slices and judged metrics. None for retrieval metrics, which are exact.
    p_value: float | None = None
    #: The ids of the questions that got worse, the worst first.
    worse: list[str]

    @property
    def drop(self) -> float:
        return self.before - self.after

    @property
    def within_noise(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def text(self) -> str:
        return f"{self.metric} {self.before:.2f} → {self.after:.2f} on {self.slice or 'the whole set'}"

    @property
    def interval(self) -> str:
        return f"{self.low:+.2f} to {self.high:+.2f}" + (", within noise" if self.within_noise else "")

    def is_alarming(self, settings: BenchmarkSettings) -> bool:
        limit = settings.slice_drop if self.slice else settings.metric_drop * self.before
        return self.drop > limit + ROUNDING


def compare(baseline: Run, run: Run) -> list[Change]:
    """Every metric that both measured: for the whole set, and then for each slice."""
    earlier = {(result.id, result.content_hash): result for result in baseline.results}
    shared = headline([result for result in run.results if (result.id, result.content_hash) in earlier])
    places = {result.id: place for place, result in enumerate(shared)}
    changes, judged, columns = [], [], []
    for name, after in [(None, shared), *by_slice(shared).items()]:
        before = [earlier[result.id, result.content_hash] for result in after]
        old_means, new_means = means(before), means(after)
        for metric in ALL:
            if (old_mean := old_means[metric]) is None or (new_mean := new_means[metric]) is None:
                continue
            pairs = [
                (old, new)
                for old, new in zip(before, after, strict=True)
                if metric in old.metrics | new.metrics
            ]
            moved = differences(*(_values(side, metric) for side in zip(*pairs, strict=True)))
            estimate = change_with_interval(moved)
            fell = [pairs[place] for place in np.argsort(moved, kind="stable") if moved[place] < 0]
            worse = [
                new.id for old, new in fell if new.metrics.get(metric, 1) < old.metrics.get(metric, old_mean)
            ]
            changes.append(
                Change(
                    slice=name,
                    metric=metric,
                    before=old_mean,
                    after=new_mean,
                    low=estimate.low,
                    high=estimate.high,
                    worse=worse,
                )
            )
            if metric not in RETRIEVAL:
                judged.append(changes[-1])
                columns.append(np.bincount([places[new.id] for _, new in pairs], moved, len(shared)))
    if judged:
        for change, p_value in zip(judged, corrected_p_values(np.column_stack(columns)), strict=True):
            change.p_value = float(p_value)
    return changes


def _values(results: tuple[Result, ...], metric: str) -> Values:
    return np.array([result.metrics.get(metric, np.nan) for result in results])
