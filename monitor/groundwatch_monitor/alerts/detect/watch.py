"""The early warning: sequential tests on the total, on each slice, and on the statuses that hide a fall."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from pydantic import TypeAdapter

from groundwatch_monitor.alerts.detect import health_messages
from groundwatch_monitor.alerts.incidents import faithfulness
from groundwatch_monitor.alerts.incidents.recorder import IncidentRecorder
from groundwatch_monitor.model.incident import FAITHFULNESS
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.statistics.sequential import (
    RECOVERY,
    SLICE_FALL,
    Conversations,
    Cusum,
    FallCusum,
    Hypotheses,
)
from groundwatch_monitor.store.days import MOST_VALUES
from groundwatch_monitor.store.store import Store
from groundwatch_monitor.store.watch import Observed

STATUSES = ("failed", "no_context", "no_claims")
#: Each item of a list of tags is a tag of its own, so ids can bring new ones without end.
TAGS_KEPT = 200
LONGEST_TAG = 200
#: A turn this much older than the latest one watched is left to the daily check.
STALE = timedelta(hours=6)
#: A tag value that has had no traffic for this long is forgotten, and its alarm ends.
FORGET_AFTER = timedelta(days=2)
WARM_UP, MEMORY = 100, 5_000


@dataclass
class Tracker(Cusum):
    seen_at: datetime | None = None
    alarmed_at: datetime | None = None


@dataclass
class TotalTracker(FallCusum, Tracker):
    pass


@dataclass
class StatusTracker(Cusum):
    """Learns the usual share of its status, which differs between assistants."""

    usual: float = 0
    conversations: int = 0

    @property
    def tests(self) -> tuple[Hypotheses, Hypotheses]:
        tolerated = 0.6 if self.conversations < WARM_UP else min(0.85, 1.25 * self.usual + 0.05)
        suspected = tolerated + (1 - tolerated) * (0.75 if self.conversations < WARM_UP else 0.25)
        return Hypotheses(tolerated, suspected, 9), Hypotheses(suspected, tolerated, 9)


@dataclass
class State:
    latest: datetime | None = None
    total: TotalTracker = field(default_factory=TotalTracker)
    slices: dict[str, dict[str, Tracker]] = field(default_factory=dict)
    #: Tags that turned out to have too many values, such as user ids. They get another chance each day.
    unsliceable: list[str] = field(default_factory=list)
    statuses: dict[str, StatusTracker] = field(default_factory=dict)


_STATE = TypeAdapter(State)


class Watch:
    def __init__(self, store: Store, settings: Settings, recorder: IncidentRecorder) -> None:
        self._store, self._settings = store, settings
        self._recorder = recorder
        self._stored = store.database.fact("watch") or "{}"
        self.state = _STATE.validate_json(self._stored)

    def save(self) -> None:
        if (text := _STATE.dump_json(self.state).decode()) != self._stored:
            self._store.database.set_fact("watch", text)

    def advance(self, until: datetime, since: datetime | None = None) -> None:
        """Feeds the tests this period's judged turns that they have not seen yet."""
        state, conversations, day_of = self.state, Conversations(), self._settings.calendar.day_of
        for turn in self._store.watch.take_unwatched(since, until):
            counts = turn.is_new and turn.at >= (state.latest or turn.at) - STALE
            if counts:
                if state.latest and day_of(turn.at) > day_of(state.latest):
                    state.unsliceable = []
                state.latest = max(turn.at, state.latest or turn.at)
            self._watch_statuses(turn, conversations, counts)
            if turn.faithfulness is not None and self._settings.alerts.early_warning:
                self._watch_faithfulness(
                    turn, turn.faithfulness < self._settings.threshold, conversations, counts
                )
        self._forget_idle_slices()

    def day_was_healthy(self, day: date) -> None:
        calendar, total = self._settings.calendar, self.state.total
        if total.alarmed and total.alarmed_at and total.alarmed_at < calendar.start_of(day):
            self.state.total = total = TotalTracker()
        faithfulness.day_was_healthy(
            self._recorder, day, calendar.end_of(day), bool(self._alarmed_slices()), total.alarmed
        )

    def start_afresh(self, incident_key: str) -> None:
        if incident_key == FAITHFULNESS:
            self.state.total, self.state.slices = TotalTracker(), {}
        self.state.statuses.pop(incident_key, None)

    def _watch_faithfulness(
        self, turn: Observed, bad: bool, conversations: Conversations, counts: bool
    ) -> None:
        total, step = self.state.total, conversations.add(turn.conversation, bad)
        if counts and total.watch(step):
            self._changed(total, turn, None)
        alarmed = self._alarmed_slices()
        explained = total.alarmed or any(turn.tags.get(tag) == value for tag, value in alarmed)
        for tag, value in turn.tags.items():
            step = conversations.add((turn.conversation, tag, value), bad)
            if counts and (tracker := self._slice_tracker(tag, value)):
                tracker.seen_at = turn.at
                # A turn that an open alarm explains does not count against its other slices.
                if (tracker.alarmed or not explained) and tracker.observe(step, SLICE_FALL, RECOVERY):
                    self._changed(tracker, turn, (tag, value))
                    explained = True
        if len(self.state.slices) > 2 * TAGS_KEPT:
            self._make_room()

    def _make_room(self) -> None:
        """Tags without evidence go first, which loses nothing, and then those seen longest ago. Alarms stay."""
        slices = self.state.slices

        def worth(tag: str) -> tuple[bool, float]:
            trackers = slices[tag].values()
            seen_at = max((each.seen_at.timestamp() for each in trackers if each.seen_at), default=0.0)
            return any(each.evidence > 0 for each in trackers), seen_at

        kept = {*sorted(slices, key=worth)[-TAGS_KEPT:], *(tag for tag, _ in self._alarmed_slices())}
        self.state.slices = {tag: values for tag, values in slices.items() if tag in kept}

    def _changed(self, tracker: Tracker, turn: Observed, within: tuple[str, str] | None) -> None:
        if not tracker.alarmed:
            self._recovered(turn.at, total=within is None)
            return
        tracker.alarmed_at = turn.at
        for values in self.state.slices.values():
            for other in values.values():
                other.evidence = other.evidence if other.alarmed else 0
        faithfulness.warn(self._store, self._settings, self._recorder, turn.at, within)

    def _recovered(self, at: datetime, total: bool) -> None:
        all_clear = not self.state.total.alarmed and not self._alarmed_slices()
        faithfulness.recover(self._recorder, at, all_clear, total)

    def _slice_tracker(self, tag: str, value: str) -> Tracker | None:
        slices = self.state.slices
        if tag in self.state.unsliceable or max(len(tag), len(value)) > LONGEST_TAG:
            return None
        tracker = slices.setdefault(tag, {}).setdefault(value, Tracker())
        if len(slices[tag]) > MOST_VALUES and not any(each.alarmed for each in slices[tag].values()):
            del slices[tag]
            self.state.unsliceable = [*self.state.unsliceable[-TAGS_KEPT:], tag]
            return None
        return tracker

    def _alarmed_slices(self) -> list[tuple[str, str]]:
        return [
            (tag, value)
            for tag, values in self.state.slices.items()
            for value, each in values.items()
            if each.alarmed
        ]

    def _forget_idle_slices(self) -> None:
        if not (latest := self.state.latest):
            return
        alarmed = self._alarmed_slices()
        self.state.slices = {
            tag: kept
            for tag, values in self.state.slices.items()
            if (
                kept := {
                    value: each
                    for value, each in values.items()
                    if latest - (each.seen_at or latest) < FORGET_AFTER
                }
            )
        }
        if alarmed != self._alarmed_slices():
            self._recovered(latest, total=False)

    def _watch_statuses(self, turn: Observed, conversations: Conversations, counts: bool) -> None:
        for status in STATUSES:
            step = conversations.add((turn.conversation, status), turn.status == status)
            if not counts:
                continue
            tracker = self.state.statuses.setdefault(status, StatusTracker())
            if tracker.observe(step, *tracker.tests):
                self._status_changed(status, tracker, turn.at)
            # We stop learning the usual share while a jump may be starting.
            if not tracker.alarmed and (tracker.evidence < 4 or tracker.conversations < WARM_UP):
                tracker.conversations += step.conversations
                tracker.usual += (step.hits - step.conversations * tracker.usual) / max(
                    1, min(tracker.conversations, MEMORY)
                )

    def _status_changed(self, status: str, tracker: StatusTracker, at: datetime) -> None:
        if tracker.alarmed:
            alert = health_messages.status_jump(
                status, tracker.usual if tracker.conversations >= WARM_UP else None, at
            )
            incident, opens = self._recorder.incident_for(
                status, alert, f"the share of {status} turns is back to its usual level"
            )
            alert.quiet = bool(incident.reopened)
            self._recorder.tell(alert, incident, opens)
        elif incident_open := self._recorder.open_incident(status):
            self._recorder.resolve(incident_open, at, f"the share of {status} turns is back to normal")
