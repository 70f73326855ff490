"""Prints daily figures as a table."""

from collections.abc import Sequence

from groundwatch.runtime.terminal import print_table
from groundwatch_monitor.figures.daily import DayFigures, Figures, SliceFigures
from groundwatch_monitor.text.formatting import two_places

_FIGURES = [
    "sampled",
    "scored",
    "p10",
    "95% interval",
    "mean",
    "no_claims",
    "no_context",
    "failed",
    "pending",
    "breached",
]


def print_days(days: Sequence[DayFigures]) -> None:
    rows = [(day.date, day.state, day.turns, *_cells(day), day.thumbs_down) for day in days]
    print_table(
        ["date", "state", "turns", *_FIGURES, "thumbs_down"],
        rows,
        "No turns yet. Try `groundwatch run` or `replay FILE`.",
    )


def print_slices(slices: Sequence[SliceFigures], tag: str) -> None:
    rows = [(row.date, row.value, *_cells(row)) for row in slices]
    print_table(["date", tag, *_FIGURES], rows, f"No sampled turn has the tag {tag!r}.")


def _cells(row: Figures) -> list[object]:
    interval = f"{two_places(row.p10_low)} to {two_places(row.p10_high)}" if row.scored else "–"
    return [
        *(row.sampled, row.scored, two_places(row.p10), interval, two_places(row.mean)),
        *(row.no_claims, row.no_context, row.failed, row.pending, "YES" if row.breached else "no"),
    ]
