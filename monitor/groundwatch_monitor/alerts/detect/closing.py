"""Walks through event time: feeds the early warning, and decides when a day is over and what is said of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta

from groundwatch_monitor.alerts.detect import day_messages
from groundwatch_monitor.alerts.detect.watch import STALE, Watch
from groundwatch_monitor.alerts.incidents import faithfulness
from groundwatch_monitor.alerts.incidents.recorder import Story
from groundwatch_monitor.figures.daily import DayFigures, daily_figures
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.store.days import Day

#: While it catches up, the early warning waits this long for the turns to fall into order.
CATCHING_UP = timedelta(minutes=15)


def close_due_days(monitor: Monitor) -> None:
    """Oldest first, and never past a day that must wait: a backfill then closes, and reports, at once."""
    activity, now = monitor.activity, monitor.clock.now()
    if activity.replay_until and now < activity.replay_until:
        return
    grace = timedelta(minutes=monitor.settings.alerts.grace_minutes)
    wait = timedelta(hours=monitor.settings.alerts.wait_hours)
    with _one_pass(monitor, notify=True) as closer:
        for day in monitor.store.days.unsettled():
            due = monitor.calendar.end_of(day.day) + grace
            if day.closed_at:
                # Once the reading is past the last change, so that half a backfill flips nothing.
                if _is_read(monitor, max(due, day.changed_at or due)):
                    closer.review(day)
                continue
            read = _is_read(monitor, due)
            ready = read and not monitor.store.turns.awaits_judge(day.day)
            if now < due or not (ready or now >= max(due, day.first_seen_at, activity.started_at) + wait):
                break
            closer.close(day, read)
        oldest = monitor.store.turns.oldest_waiting()
        if _is_read(monitor, now - timedelta(minutes=1)) and (
            not oldest or now - oldest.happened_at < CATCHING_UP
        ):
            activity.caught_up_at = now
            closer.watch.advance(now)
        elif now - (activity.caught_up_at or activity.started_at) > CATCHING_UP:
            closer.watch.advance(now, since=now - STALE)


def close_replayed_days(monitor: Monitor, days: set[date], notify: bool) -> None:
    with _one_pass(monitor, notify) as closer:
        for day in monitor.store.days.unsettled():
            if day.day in days and day.closed_at:
                closer.review(day)
            elif day.day in days:
                closer.close(day, fully_read=True)
        closer.watch.advance(monitor.clock.now())


class _Closer:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.story = Story(monitor)
        self.watch = Watch(monitor, self.story)

    def close(self, day: Day, fully_read: bool) -> None:
        monitor = self._monitor
        is_straggler = day.day < (monitor.store.days.last_closed() or date.min)
        figures, breached = self._record(day, fully_read)
        gaps = day_messages.gaps(monitor, figures, fully_read)
        if breached:
            self._tell_breach(day_messages.breach(monitor, figures, gaps), day)
        elif gaps:
            self.story.tell(day_messages.incomplete(monitor, figures, gaps))
        elif not self._is_too_few(figures):
            self.watch.day_was_healthy(day.day)
        elif not is_straggler and not self._said_too_few(day.day):
            self.story.tell(day_messages.too_few(monitor, figures))

    def review(self, day: Day) -> None:
        if self._monitor.store.turns.awaits_judge(day.day):
            return
        figures, breached = self._record(day, fully_read=True)
        if breached == day.breach_reported:
            return
        alert = day_messages.correction(self._monitor, figures, breached)
        if self._monitor.store.alerts.has(alert.key):
            return
        if breached:
            self._tell_breach(alert, day)
        else:
            self.story.tell(alert)
            self.watch.day_was_healthy(day.day)

    def _record(self, day: Day, fully_read: bool) -> tuple[DayFigures, bool]:
        monitor = self._monitor
        self.watch.advance(monitor.calendar.end_of(day.day) - timedelta(microseconds=1))
        [figures] = daily_figures(monitor, day.day, day.day)
        breached = figures.breached and not self._is_too_few(figures)
        settled = fully_read and not monitor.store.turns.awaits_judge(day.day)
        monitor.store.days.close(day.day, fully_read=fully_read, settled=settled, breach_reported=breached)
        return figures, breached

    def _tell_breach(self, alert: Alert, day: Day) -> None:
        faithfulness.day_breached(self._monitor, self.story, alert, day.day, self.watch.state.total.alarmed)

    def _is_too_few(self, figures: DayFigures) -> bool:
        return figures.conversations < self._monitor.settings.alerts.min_conversations

    def _said_too_few(self, day: date) -> bool:
        said = [self._monitor.store.alerts.latest(day_messages.TOO_FEW), *self.story.alerts]
        return any(
            alert and alert.key.startswith(day_messages.TOO_FEW) and alert.day and (day - alert.day).days < 7
            for alert in said
        )


@contextmanager
def _one_pass(monitor: Monitor, notify: bool) -> Iterator[_Closer]:
    with monitor.store.transaction():
        closer = _Closer(monitor)
        yield closer
        closer.watch.save()
        closer.story.publish(notify)


def _is_read(monitor: Monitor, moment: datetime) -> bool:
    return monitor.activity.read_up_to is not None and monitor.activity.read_up_to >= moment
