"""Decides when a day is over, and what on-call hears about it."""

from datetime import date, datetime, timedelta

from monitor.alerts import day_messages
from monitor.alerts.alert import Alert
from monitor.alerts.outbox import raise_alert
from monitor.figures import DayFigures, daily_figures
from monitor.state import Monitor
from monitor.store.days import Day


def close_due_days(monitor: Monitor) -> None:
    """Oldest first, and never past a day that must wait: a backfill then closes, and reports, at once."""
    activity, now = monitor.activity, monitor.clock.now()
    if activity.replay_until and now < activity.replay_until:
        return
    grace = timedelta(minutes=monitor.settings.alerts.grace_minutes)
    wait = timedelta(hours=monitor.settings.alerts.wait_hours)
    alerts: list[Alert] = []
    with monitor.store.transaction():
        for day in monitor.store.days.unsettled():
            due = monitor.calendar.end_of(day.day) + grace
            if day.closed_at:
                # Once the reading is past the last change, so that half a backfill flips nothing.
                if _is_read(monitor, max(due, day.changed_at or due)):
                    alerts += _review(monitor, day)
                continue
            read = _is_read(monitor, due)
            ready = read and not monitor.store.turns.awaits_judge(day.day)
            if now < due or not (ready or now >= max(due, day.first_seen_at, activity.started_at) + wait):
                break
            alerts += _close(monitor, day, read, alerts)
        _raise_as_one(monitor, alerts, notify=True)


def close_replayed_days(monitor: Monitor, days: set[date], notify: bool) -> None:
    alerts: list[Alert] = []
    with monitor.store.transaction():
        for day in monitor.store.days.unsettled():
            if day.day in days:
                alerts += _review(monitor, day) if day.closed_at else _close(monitor, day, True, alerts)
        _raise_as_one(monitor, alerts, notify)


def _is_read(monitor: Monitor, moment: datetime) -> bool:
    return monitor.activity.read_up_to is not None and monitor.activity.read_up_to >= moment


def _close(monitor: Monitor, day: Day, fully_read: bool, raised: list[Alert]) -> list[Alert]:
    days = monitor.store.days
    is_straggler = day.day < (days.last_closed() or date.min)
    [figures] = daily_figures(monitor, day.day, day.day)
    breached = _is_breach(monitor, figures)
    settled = fully_read and not monitor.store.turns.awaits_judge(day.day)
    days.close(day.day, fully_read=fully_read, settled=settled, breach_reported=breached)
    gaps = day_messages.gaps(monitor, figures, fully_read)
    if breached:
        return [day_messages.breach(monitor, figures, gaps)]
    if gaps:
        return [day_messages.incomplete(monitor, figures, gaps)]
    if _is_too_few(monitor, figures) and not is_straggler and not _said_too_few(monitor, day.day, raised):
        return [day_messages.too_few(monitor, figures)]
    return []


def _review(monitor: Monitor, day: Day) -> list[Alert]:
    if monitor.store.turns.awaits_judge(day.day):
        return []
    [figures] = daily_figures(monitor, day.day, day.day)
    breached = _is_breach(monitor, figures)
    monitor.store.days.close(day.day, fully_read=True, settled=True, breach_reported=breached)
    if breached == day.breach_reported:
        return []
    return [day_messages.correction(monitor, figures, breached)]


def _is_too_few(monitor: Monitor, figures: DayFigures) -> bool:
    return figures.conversations < monitor.settings.alerts.min_conversations


def _is_breach(monitor: Monitor, figures: DayFigures) -> bool:
    return figures.breached and not _is_too_few(monitor, figures)


def _said_too_few(monitor: Monitor, day: date, raised: list[Alert]) -> bool:
    said = [monitor.store.alerts.latest(day_messages.TOO_FEW), *raised]
    return any(
        alert and alert.key.startswith(day_messages.TOO_FEW) and alert.day and (day - alert.day).days < 7
        for alert in said
    )


def _raise_as_one(monitor: Monitor, alerts: list[Alert], notify: bool) -> None:
    for alert in alerts:
        raise_alert(monitor, alert.model_copy(update={"digest": alerts[0].key}), notify)
