"""Walks through event time: feeds the early warning, and decides when a day is over and what is said of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta

from groundwatch_monitor.alerts.detect import day_messages
from groundwatch_monitor.alerts.detect.watch import STALE, Watch
from groundwatch_monitor.alerts.incidents import faithfulness
from groundwatch_monitor.alerts.incidents.recorder import IncidentRecorder
from groundwatch_monitor.figures.daily import DayFigures, daily_figures
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.project.live import JudgeStatus, LiveState, ReadProgress
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.days import Day

#: The early warning wants turns in time order, so it waits this long for a backlog to clear.
CATCHING_UP = timedelta(minutes=15)
HOLD = timedelta(minutes=2)


class DayCloser(LiveState):
    def __init__(self, project: Project, progress: ReadProgress, judge: JudgeStatus) -> None:
        self._project, self._progress, self._judge = project, progress, judge
        #: When reading and judging were last both up to date.
        self._caught_up_at = progress.started_at
        #: The days that a replay is adding to, and when its hold on each lapses.
        self._held_until: dict[date, datetime] = {}
        #: Those of them that have no live turns, and expect none.
        self._only_replayed: set[date] = set()

    def hold(self, days: set[date]) -> None:
        """Keeps half-replayed days open; call it before storing their turns. It lapses if a replay is killed."""
        store = self._project.store
        with store.transaction():
            for day in days - self._held_until.keys():
                end = self._project.calendar.end_of(day)
                is_past = self._progress.has_read(end) or day < (store.days.last_closed() or date.min)
                if is_past and not store.days.between(day, day):
                    self._only_replayed.add(day)
            self._held_until |= dict.fromkeys(days, self._project.clock.now() + HOLD)

    def close_due_days(self) -> None:
        """Oldest first, and never past a day that must wait, so that a backfill is reported in one message."""
        project, now = self._project, self._project.clock.now()
        grace = timedelta(minutes=project.settings.alerts.grace_minutes)
        wait = timedelta(hours=project.settings.alerts.wait_hours)
        with self._one_pass(notify=True) as this_pass:
            for day in project.store.days.unsettled():
                due = project.calendar.end_of(day.day) + grace
                is_held = now < self._held_until.get(day.day, now)
                if is_held and (day.closed_at or day.day in self._only_replayed):
                    continue
                if day.closed_at:
                    # Only once Kafka is read past the last change, so that half a backfill flips nothing.
                    if self._progress.has_read(max(due, day.changed_at or due)):
                        this_pass.review(day)
                    continue
                read = self._progress.has_read(due)
                ready = read and not is_held and not project.store.turns.awaits_judge(day.day)
                overdue = now >= max(due, day.first_seen_at, self._progress.started_at) + wait
                if now < due or not (ready or overdue):
                    break
                this_pass.close(day, read)
            self._advance_to_now(this_pass.watch, now)

    def close_replayed_days(self, days: set[date], notify: bool) -> None:
        """For a folder that no service writes, where every day and every alert is the replay's."""
        with self._one_pass(notify) as this_pass:
            for day in self._project.store.days.unsettled():
                if day.day in days and day.closed_at:
                    this_pass.review(day)
                elif day.day in days:
                    this_pass.close(day, fully_read=True)
            this_pass.watch.advance(self._project.clock.now())

    def close_backfilled_days(self, days: set[date], notify: bool) -> None:
        """For a service's folder. Ends the hold, and leaves the early warning and live days to the service."""
        with self._one_pass(notify) as this_pass:
            for day in self._project.store.days.unsettled():
                if day.day in days and day.day in self._only_replayed and not day.closed_at:
                    this_pass.close_backfilled(day)
            self._only_replayed -= days
            self._held_until = {day: until for day, until in self._held_until.items() if day not in days}

    def _advance_to_now(self, watch: Watch, now: datetime) -> None:
        oldest = self._project.store.turns.oldest_waiting()
        judge_keeps_up = not oldest or now - oldest.happened_at < CATCHING_UP
        if judge_keeps_up and self._progress.has_read(now - timedelta(minutes=1)):
            self._caught_up_at = now
            watch.advance(now)
        elif now - self._caught_up_at > CATCHING_UP:
            watch.advance(now, since=now - STALE)

    @contextmanager
    def _one_pass(self, notify: bool) -> Iterator["_Pass"]:
        with self._project.store.transaction():
            this_pass = _Pass(self._project, self._judge.outage)
            yield this_pass
            this_pass.watch.save()
            this_pass.recorder.publish(notify)


class _Pass:
    """Closes and reviews days within one transaction, and gathers their alerts."""

    def __init__(self, project: Project, judge_outage: str | None) -> None:
        self._judge_outage = judge_outage
        self._project = project
        self.recorder = IncidentRecorder(project.store, project.clock)
        self.watch = Watch(project.store, project.settings, self.recorder)

    def close(self, day: Day, fully_read: bool) -> None:
        project = self._project
        is_straggler = day.day < (project.store.days.last_closed() or date.min)
        project.store.days.keep_rate(day.day)
        figures, breached = self._record(day, fully_read)
        gaps = day_messages.gaps(figures, fully_read, self._judge_outage)
        if breached:
            self._tell_breach(day_messages.breach(project, figures, gaps), day)
        elif gaps:
            self.recorder.tell(day_messages.incomplete(project.settings, figures, gaps))
        elif not self._is_too_few(figures):
            self.watch.day_was_healthy(day.day)
        elif project.store.traffic.intake().explains_small_sample():
            return  # an incident names the cause, and a higher rate would not help
        elif not is_straggler and not self._said_too_few(day.day):
            self.recorder.tell(day_messages.too_few(project.settings, figures))

    def close_backfilled(self, day: Day) -> None:
        """Joins no incident: one that on-call never heard of would quieten the next real breach."""
        project = self._project
        project.store.days.keep_rate(day.day)
        figures, breached = self._settle(day, fully_read=True)
        gaps = day_messages.gaps(figures, True, self._judge_outage)
        if breached:
            self.recorder.tell(day_messages.breach(project, figures, gaps))
        elif gaps:
            self.recorder.tell(day_messages.incomplete(project.settings, figures, gaps))

    def review(self, day: Day) -> None:
        self._project.store.days.keep_rate(day.day)
        if self._project.store.turns.awaits_judge(day.day):
            return
        figures, breached = self._record(day, fully_read=True)
        if breached == day.breach_reported:
            return
        alert = day_messages.correction(self._project, figures, breached)
        if self._project.store.alerts.has(alert.key):
            return
        if breached:
            self._tell_breach(alert, day)
        else:
            self.recorder.tell(alert)
            self.watch.day_was_healthy(day.day)

    def _record(self, day: Day, fully_read: bool) -> tuple[DayFigures, bool]:
        self.watch.advance(self._project.calendar.end_of(day.day) - timedelta(microseconds=1))
        return self._settle(day, fully_read)

    def _settle(self, day: Day, fully_read: bool) -> tuple[DayFigures, bool]:
        project = self._project
        [figures] = daily_figures(project.store, project.settings, day.day, day.day)
        if day.breach_reported:
            breached = not self._disproves_breach(figures)
        else:
            breached = figures.breached and not self._is_too_few(figures)
        settled = fully_read and not project.store.turns.awaits_judge(day.day)
        project.store.days.close(day.day, fully_read=fully_read, settled=settled, breach_reported=breached)
        return figures, breached

    def _disproves_breach(self, figures: DayFigures) -> bool:
        """Only evidence of a healthy day withdraws a breach. Having less evidence than before does not."""
        if figures.breached or self._is_too_few(figures) or figures.too_many_failed:
            return False
        is_clearly_healthy = (figures.p10_low or 0) >= self._project.settings.threshold
        return is_clearly_healthy or not self._project.store.days.is_thinned(figures.date)

    def _tell_breach(self, alert: Alert, day: Day) -> None:
        faithfulness.day_breached(
            self._project.store,
            self._project.settings,
            self.recorder,
            alert,
            day.day,
            self.watch.state.total.alarmed,
        )

    def _is_too_few(self, figures: DayFigures) -> bool:
        return figures.conversations < self._project.settings.alerts.min_conversations

    def _said_too_few(self, day: date) -> bool:
        said = [self._project.store.alerts.latest(day_messages.TOO_FEW), *self.recorder.alerts]
        return any(
            alert and alert.key.startswith(day_messages.TOO_FEW) and alert.day and (day - alert.day).days < 7
            for alert in said
        )
