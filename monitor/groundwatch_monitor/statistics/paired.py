"""Changes between two runs on the same questions."""

import math

import numpy as np
import scipy  # loads scipy.special, which is slow, on first use
from numpy.typing import NDArray

from groundwatch_monitor.statistics.estimate import Estimate

FLIPS = 4_000
Values = NDArray[np.float64]


def differences(before: Values, after: Values) -> Values:
    """One number a question, whose mean is the change of the mean. NaN marks a question with no value.

    Where both runs have every value this is after minus before. Otherwise each value counts by its
    influence on its own run's mean, so that answers which used to be refusals are not overlooked.
    """

    def influence(values: Values) -> Values:
        mean = np.nanmean(values)
        return np.asarray(mean + np.nan_to_num(values - mean) * len(values) / np.isfinite(values).sum())

    return np.round(influence(after) - influence(before), 12)


def change_with_interval(changes: Values) -> Estimate:
    """A t interval. It adds half a question at -1 and half at +1, so that a few equal changes prove little."""
    count, mean = len(changes) + 1, float(changes.mean())
    centre = float(changes.sum()) / count
    spread = math.sqrt((((changes - centre) ** 2).sum() + 1 + centre**2) / (count - 1) / count)
    margin = float(scipy.special.stdtrit(count - 1, 0.975)) * spread
    return Estimate(mean, max(-1, min(mean, centre - margin)), min(1, max(mean, centre + margin)))


def corrected_p_values(changes: Values) -> Values:
    """For each column (a slice and metric, zero outside it), the chance of so clear a fall anywhere by luck.

    Flips the sign of each question's changes at random, and compares with the worst column of each flip.
    """
    scaled = changes / np.maximum(np.sqrt((changes**2).sum(axis=0)), 1e-12)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(FLIPS, len(changes)))
    worst = np.sort((signs @ scaled).min(axis=1))
    return np.asarray((1 + np.searchsorted(worst, scaled.sum(axis=0) + 1e-9)) / (1 + FLIPS))
