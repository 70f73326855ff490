"""Charts, as SVG images that follow the visitor's light or dark scheme and need no script."""

import io
import math
import threading
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

from groundwatch_monitor.figures.daily import Figures

# We draw in these light colours. The image's own style sheet swaps them in dark mode.
INK, GRID, MAIN, SECOND, BAD = "#59636f", "#d9dee5", "#1f5fbf", "#17703a", "#b3261e"
_DARK = {INK: "#9ba6b4", GRID: "#353c47", MAIN: "#7fb2ff", SECOND: "#6fd193", BAD: "#ff9187"}
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
}
_drawing = threading.Lock()  # Matplotlib's settings are global
MOST_ANNOTATIONS = 8


class Point(NamedTuple):
    day: date
    p10: tuple[float, float, float]
    mean: tuple[float, float, float]


def trend_chart(
    periods: Sequence[tuple[date, Figures]],
    annotations: Sequence[tuple[date, str]],
    threshold: float,
    narrow: bool,
) -> str:
    points = tuple(
        Point(
            day,
            _triple(each.p10, each.p10_low, each.p10_high),
            _triple(each.mean, each.mean_low, each.mean_high),
        )
        for day, each in periods
    )
    with _drawing, rc_context(_STYLE):
        return _draw(points, tuple(annotations[-MOST_ANNOTATIONS:]), threshold, narrow)


def _triple(value: float | None, low: float | None, high: float | None) -> tuple[float, float, float]:
    return (math.nan,) * 3 if value is None or low is None or high is None else (value, low, high)


@lru_cache(maxsize=16)
def _draw(
    points: tuple[Point, ...], annotations: tuple[tuple[date, str], ...], threshold: float, narrow: bool
) -> str:
    width = 4.0 if narrow else 11.5
    figure = Figure(figsize=(width, 2.7))
    axes = figure.add_axes((0.36 / width, 0.1, 1 - 0.5 / width, 0.78))
    days = [point.day.toordinal() for point in points]
    few = len(points) <= 45
    for label, colour, style, rows in (
        ("mean", SECOND, ":", [point.mean for point in points]),
        ("p10", MAIN, "-", [point.p10 for point in points]),
    ):
        values, lows, highs = zip(*rows, strict=True)
        if few:  # bars, because a band would imply intervals between the days
            axes.vlines(days, lows, highs, color=colour, alpha=0.25, linewidth=3 if narrow else 7)
        else:
            axes.fill_between(days, lows, highs, color=colour, alpha=0.18, linewidth=0)
        axes.plot(days, values, style, color=colour, marker="o" if few else "", markersize=3.5, label=label)
    under = [(day, point.p10[0]) for day, point in zip(days, points, strict=True) if point.p10[0] < threshold]
    axes.plot(
        [day for day, _ in under], [value for _, value in under], "v", color=BAD, markersize=7 if few else 4
    )
    axes.axhline(threshold, color=BAD, linestyle="--", linewidth=1, label=f"threshold {threshold:g}")
    for day, text in annotations:
        axes.axvline(day.toordinal() - 0.5, color=INK, linewidth=0.8)
        axes.annotate(
            text[:26],
            (day.toordinal() - 0.5, 0),
            (-2, 2),
            textcoords="offset points",
            rotation=90,
            ha="right",
            size=8,
        )
    margin = max(1, (days[-1] - days[0]) / len(days) / 2)
    axes.set(ylim=(-0.05, 1.05), xlim=(days[0] - margin, days[-1] + margin))
    ticks = days[:: -math.ceil(len(days) / (5 if narrow else 15))]
    axes.set_xticks(ticks, [f"{date.fromordinal(day):%d %b}" for day in ticks])
    axes.tick_params(length=0)
    axes.grid(axis="y", color=GRID, linewidth=0.6)
    axes.spines[:].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, borderpad=0, reverse=True)
    output = io.StringIO()
    figure.savefig(
        output, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return _themed(output.getvalue())


def _themed(svg: str) -> str:
    svg = svg[svg.index("<svg") :]
    for colour in _DARK:
        svg = svg.replace(f": {colour}", f": var(--c{colour[1:]}, {colour})")
    dark = "".join(f"--c{light[1:]}:{colour};" for light, colour in _DARK.items())
    style = f"@media (prefers-color-scheme: dark){{svg{{{dark}}}}} text{{font-family:system-ui,sans-serif!important}}"
    return svg.replace("<defs>", f"<defs><style>{style}</style>", 1)
