"""Opening hours: which times a sentence gives for which days of the week."""

from itertools import groupby

import regex

from groundwatch_monitor.judges.local.text.specifics import Specific, specifics

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = f"({'|'.join(_DAYS)})s?"
_RANGE = regex.compile(rf"{_DAY} ?(?:to|through|thru|until|[-–]) ?{_DAY}")
_SHORTHAND = {
    regex.compile(r"\bweekdays?\b"): "monday to friday",
    regex.compile(r"\bweekends?\b"): "saturday to sunday",
    regex.compile(
        r"\b(?:every ?day|daily|(?:seven|7) days a week|(?:all|throughout the) week)\b"
    ): "monday to sunday",
}
_CLOSED = regex.compile(r"(?:closed|except)(?: on| for)? \w+days?(?: and \w+days?)?")


def schedule(text: str) -> dict[str, list[Specific]]:
    """The times for each weekday's key. A later mention of a day overrides an earlier one."""
    text = text.lower()
    for shorthand, days in _SHORTHAND.items():
        text = shorthand.sub(days, text)
    closed = {day.key for mention in _CLOSED.findall(text) for day in specifics(mention)}
    found = [
        one for one in specifics(_RANGE.sub(_each_day, text)) if one.kind == "weekday" or one.unit == "time"
    ]
    runs = [list(run) for _, run in groupby(found, lambda one: one.kind)]
    times: dict[str, list[Specific]] = {}
    for first, second in zip(runs[::2], runs[1::2], strict=False):
        days_run, times_run = (first, second) if first[0].kind == "weekday" else (second, first)
        times |= {day.key: times_run for day in days_run}
    if len(runs) == 1 and runs[0][0].kind == "weekday" and regex.search(r"\b(?:open|operat|hours)", text):
        times = {day.key: [] for day in runs[0]}
    return {day: hours for day, hours in times.items() if day not in closed or len(runs) > 2}


def _each_day(span: regex.Match[str]) -> str:
    first, last = _DAYS.index(span[1]), _DAYS.index(span[2])
    return " ".join(_DAYS[(first + step) % 7] for step in range((last - first) % 7 + 1))
