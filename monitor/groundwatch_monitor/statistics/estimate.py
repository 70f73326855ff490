"""A figure with its uncertainty."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    value: float
    #: The ends of a 95% interval.
    low: float
    high: float
