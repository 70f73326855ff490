"""The tenth percentile and the mean, with intervals, for scores that come in correlated clusters."""

import math
from typing import Any

import numpy as np
import scipy  # loads scipy.special, which is slow, on first use
from numpy.typing import NDArray

from groundwatch_monitor.statistics.estimate import Estimate

TAIL = 0.025


def p10(scores: NDArray[np.float64]) -> float:
    """Nearest rank: under t exactly when at least a tenth of the scores are under t."""
    return float(np.sort(scores)[(len(scores) - 1) // 10])


def p10_with_interval(scores: NDArray[np.float64], conversations: NDArray[Any]) -> Estimate:
    """A 95% interval that inverts the exact binomial test of "a tenth of the scores are at most v".

    The test runs on the effective sample size, so the turns of a conversation count for less
    when they agree with each other.
    """
    clusters = np.unique(conversations, return_inverse=True)[1]
    sizes = np.bincount(clusters)
    value = p10(scores)
    low: float | None = None
    for candidate in np.union1d(scores, [0.0]):
        hits = np.bincount(clusters, weights=scores <= candidate)
        size = effective_size(hits, sizes)
        count = hits.sum() / len(scores) * size
        too_few = count < size and 1 - scipy.special.betainc(count + 1, size - count, 0.1) < TAIL
        too_many = count > 0 and scipy.special.betainc(count, size - count + 1, 0.1) < TAIL
        if low is None and not too_few:
            low = float(candidate)
        if too_many:
            return Estimate(value, value if low is None else low, float(candidate))
    return Estimate(value, value if low is None else low, 1.0)


def mean_with_interval(scores: NDArray[np.float64], conversations: NDArray[Any]) -> Estimate:
    """A t interval whose unit is the conversation."""
    mean = math.fsum(scores.tolist()) / len(scores)
    residuals = np.bincount(np.unique(conversations, return_inverse=True)[1], weights=scores - mean)
    count = len(residuals)
    spread = math.sqrt((residuals**2).sum() * count / max(count - 1, 1)) / len(scores)
    margin = scipy.special.stdtrit(count - 1, 1 - TAIL) * spread if count > 1 else 1
    # Rounded, so that the order in which scores were stored leaves no trace.
    return Estimate(
        *(round(float(value), 9) for value in (mean, max(0, mean - margin), min(1, mean + margin)))
    )


def effective_size(hits: NDArray[Any], sizes: NDArray[Any]) -> float:
    """How many independent trials tell as much about a share as these clusters do."""
    total = float(sizes.sum())
    share = float(hits.sum()) / total
    if share in (0, 1):  # no variation to learn from, so assume that a cluster's trials all agree
        return total**2 / float((sizes**2).sum())
    variance = float(((hits - share * sizes) ** 2).sum()) / total**2
    return min(total, share * (1 - share) / variance) if variance else total
