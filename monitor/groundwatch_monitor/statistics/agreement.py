"""Agreement between a judge and people on which answers are unfaithful."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwatch_monitor.statistics.estimate import Estimate

DRAWS = 4_000
FOLDS = 5
Flags = NDArray[np.bool_]


def agreement_measures(people: Flags, judge: Flags, sources: NDArray[Any]) -> dict[str, Estimate | None]:
    """Agreement, Cohen's kappa, precision and recall, with 95% intervals.

    A Bayesian bootstrap over sources, since answers to one source are alike. Half a count is added to each
    cell in the draws, so that a perfect score on few rows still gets an interval.
    """
    clusters = np.unique(sources, return_inverse=True)[1]
    cells = np.zeros((clusters.max() + 1, 4))
    np.add.at(cells, (clusters, 2 * people + judge), 1)
    chance = np.random.default_rng(0)
    patterns, repeats = np.unique(cells, axis=0, return_counts=True)
    draws = chance.gamma(repeats, size=(DRAWS, len(repeats))) @ patterns + chance.gamma(0.5, size=(DRAWS, 4))
    drawn = _measures(draws)
    estimates: dict[str, Estimate | None] = {}
    for name, value in _measures(cells.sum(axis=0)).items():
        low, high = np.quantile(drawn[name], [0.025, 0.975])
        estimates[name] = (
            None if np.isnan(value) else Estimate(float(value), min(low, value), max(high, value))
        )
    return estimates


def best_threshold(risks: NDArray[np.float64], people: Flags) -> float:
    """The cut-off with the highest kappa, when a risk at or over it flags the answer."""
    levels = np.unique(np.concatenate([risks, [0, 1]]))
    candidates = (levels[:-1] + levels[1:]) / 2
    caught = people.sum() - np.searchsorted(np.sort(risks[people]), candidates)
    accused = (~people).sum() - np.searchsorted(np.sort(risks[~people]), candidates)
    cells = np.stack([(~people).sum() - accused, accused, people.sum() - caught, caught], axis=-1)
    return float(candidates[np.nan_to_num(_measures(cells)["kappa"]).argmax()])


def cross_validated_flags(risks: NDArray[np.float64], people: Flags, sources: NDArray[Any]) -> Flags:
    """Each answer is flagged by a threshold that was chosen without its source."""
    clusters = np.unique(sources, return_inverse=True)[1]
    folds = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters] % FOLDS
    thresholds = np.array(
        [best_threshold(risks[folds != fold], people[folds != fold]) for fold in range(FOLDS)]
    )
    return np.asarray(risks >= thresholds[folds])


def _measures(cells: NDArray[Any]) -> dict[str, Any]:
    """The last axis holds: both pass it, only the judge flags it, only people do, both do."""
    neither, only_judge, only_people, both = np.moveaxis(
        cells / np.maximum(cells.sum(-1, keepdims=True), 1), -1, 0
    )
    by_judge, by_people = only_judge + both, only_people + both
    by_chance = by_judge * by_people + (1 - by_judge) * (1 - by_people)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "agreement": neither + both,
            "kappa": (neither + both - by_chance) / (1 - by_chance),
            "precision": both / by_judge,
            "recall": both / by_people,
        }
