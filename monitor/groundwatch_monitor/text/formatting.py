"""Numbers as people read them, the same in alerts, pages and the terminal."""

import math


def two_places(value: float | None) -> str:
    """Rounded down, so that 0.696 never reads as the 0.70 that it is under."""
    return "–" if value is None else f"{math.floor(value * 100 + 1e-9) / 100:.2f}"


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
