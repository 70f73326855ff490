"""The words of the alerts about a day."""

import math
from datetime import timedelta
from textwrap import shorten

from groundwatch_monitor.figures.daily import DayFigures, daily_figures
from groundwatch_monitor.model.alert import Alert, Kind, Level
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store
from groundwatch_monitor.store.turns import JudgedTurn
from groundwatch_monitor.text.formatting import two_places

TOO_FEW = "too_few:"
WORST_SHOWN = 5


def breach(project: Project, figures: DayFigures, gaps: list[str]) -> Alert:
    threshold = project.settings.threshold
    confirmed = figures.p10_high is not None and figures.p10_high < threshold
    level: Level = "confirmed" if confirmed else "possible"
    lines = [_measurement(project.settings, figures)]
    if not confirmed:
        lines.append(f"The interval reaches {threshold:g}, so chance alone may explain this.")
    if gaps:
        lines.append(_incomplete_line(gaps))
    worst = project.store.turns.worst(figures.date, figures.date, WORST_SHOWN)
    lines += _days_before(project.store, project.settings, figures) + _worst(project.settings, figures, worst)
    measured = f"faithfulness p10 {two_places(figures.p10)} is under {threshold:g}"
    title = f"{level.capitalize()} breach on {figures.date}: {measured}"
    # The key holds the time, because the service closes a day again if a replay closed it early.
    key = f"breach:{figures.date}:{project.clock.now().isoformat()}"
    alert = _about(project.settings, figures, key, "daily_p10", level, title, lines)
    alert.quoted = [each.turn.id for each in worst]
    return alert


def correction(project: Project, figures: DayFigures, breached: bool) -> Alert:
    """Keyed by day and direction, so a day that hovers at the threshold cannot flap."""
    key = f"correction:{figures.date}:{breached}"
    why = "Turns that arrived or were judged after the day closed changed its result."
    if breached:
        alert = breach(project, figures, gaps(figures, fully_read=True, judge_outage=None))
        return alert.model_copy(
            update={"key": key, "title": f"Correction. {alert.title}", "lines": [why, *alert.lines]}
        )
    title = f"Correction: {figures.date} is no longer reported as under {project.settings.threshold:g}"
    return _about(
        project.settings,
        figures,
        key,
        "daily_p10",
        "info",
        title,
        [why, _measurement(project.settings, figures)],
    )


def incomplete(settings: Settings, figures: DayFigures, gaps: list[str]) -> Alert:
    lines = [
        _incomplete_line(gaps),
        _measurement(settings, figures),
        "Run `groundwatch check`. A follow-up comes if the remaining turns show a breach.",
    ]
    title = f"{figures.date} is incomplete, so its p10 cannot be relied on"
    return _about(settings, figures, f"incomplete:{figures.date}", "health", "possible", title, lines)


def too_few(settings: Settings, figures: DayFigures) -> Alert:
    least = settings.alerts.min_conversations
    rate = figures.sample_rate or settings.sample_rate
    # We aim at twice the minimum, so that quiet days reach it too.
    conversations = figures.conversations / rate if figures.conversations else figures.turns
    enough = 2 * least / conversations if conversations else 1
    if figures.sampled >= least and not figures.scored:
        advice = "No sampled turn could be scored: check the mapping of contexts with `groundwatch check`."
    elif rate >= 1:
        advice = "Every conversation is sampled already; more traffic is needed."
    else:
        advice = (
            f"A sample_rate of {min(1, _round_up(max(enough, 2 * rate))):g} would be enough (now {rate:g})."
        )
        if enough > 2:
            advice = f"Set sample_rate to 1 (now {rate:g}); even that may be too few at this traffic."
    lines = [
        f"{figures.conversations} conversations were scored, from {figures.turns:,} turns; a p10 needs {least}.",
        _statuses(figures),
        f"{advice} This is said at most once a week.",
    ]
    title = f"Too few scored conversations to tell on {figures.date}"
    return _about(settings, figures, f"{TOO_FEW}{figures.date}", "health", "info", title, lines)


def gaps(figures: DayFigures, fully_read: bool, judge_outage: str | None) -> list[str]:
    """Why the day is incomplete, if it is."""
    found = [] if fully_read else ["Kafka was not read to the end of the day"]
    if figures.pending:
        why = f" ({judge_outage})" if judge_outage else ""
        found.append(f"{figures.pending} of {figures.sampled} sampled turns still wait for the judge{why}")
    if figures.too_many_failed:
        found.append(
            f"the judge failed on {figures.failed} of {figures.sampled} (try `groundwatch rescore --failed`)"
        )
    return found


def _about(
    settings: Settings, figures: DayFigures, key: str, kind: Kind, level: Level, title: str, lines: list[str]
) -> Alert:
    last_second = (settings.calendar.end_of(figures.date) - timedelta(seconds=1)).astimezone(
        settings.calendar.zone
    )
    path = f"/days/{figures.date}"
    return Alert(
        key=key, kind=kind, at=last_second, level=level, title=title, lines=lines, path=path, day=figures.date
    )


def _measurement(settings: Settings, figures: DayFigures) -> str:
    if not figures.scored:
        return f"No answer was scored. {_statuses(figures)}"
    return (
        f"p10 {two_places(figures.p10)} (95% interval {two_places(figures.p10_low)} to "
        f"{two_places(figures.p10_high)}). {figures.under_threshold:,} of {figures.scored:,} scored answers, in "
        f"{figures.conversations:,} conversations, were under {settings.threshold:g}. {_statuses(figures)}"
    )


def _statuses(figures: DayFigures) -> str:
    counts = {
        name: getattr(figures, name) for name in ("scored", "no_claims", "no_context", "failed", "pending")
    }
    shares = ", ".join(f"{count / figures.sampled:.0%} {name}" for name, count in counts.items() if count)
    return f"Of {figures.sampled:,} sampled turns: {shares}." if shares else "No turn was sampled."


def _incomplete_line(gaps: list[str]) -> str:
    return f"Incomplete: {'; '.join(gaps)}. The judged part may not stand for the whole day."


def _days_before(store: Store, settings: Settings, figures: DayFigures) -> list[str]:
    before = daily_figures(
        store, settings, figures.date - timedelta(days=7), figures.date - timedelta(days=1)
    )
    if not before:
        return []
    lines = [
        "p10 on the days before, oldest first: " + ", ".join(two_places(day.p10) for day in before) + "."
    ]
    if before[-1].judges and before[-1].judges != figures.judges:
        lines.append(
            f"The judge changed, from {', '.join(before[-1].judges)} to {', '.join(figures.judges)}."
        )
    return lines


def _worst(settings: Settings, figures: DayFigures, worst: list[JudgedTurn]) -> list[str]:
    lines = []
    if settings.alerts.include_text:
        lines += [
            f"Q: {shorten(each.turn.question, 300)}\nA: {shorten(each.turn.answer, 600)}" for each in worst
        ]
    if not settings.public_url:
        ids = ", ".join(each.turn.id[:80] for each in worst)
        lines.append(f"Worst answers: {ids}. Read them with: groundwatch worst {figures.date}")
    return lines


def _round_up(rate: float) -> float:
    step = 10.0 ** math.floor(math.log10(rate))
    return math.ceil(rate / step - 1e-9) * step
