"""Alerts on the pipeline itself: lag, no traffic, a slow judge, unreadable messages and constant ids."""

from datetime import datetime, timedelta
from typing import NamedTuple

from groundwatch_monitor.alerts.incidents.recorder import IncidentRecorder
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.batch import Population
from groundwatch_monitor.model.intake import (
    ENOUGH,
    FEW_CONVERSATIONS,
    UNREADABLE,
    ConversationStreak,
    UnreadableShare,
)
from groundwatch_monitor.project.live import Arrivals, JudgeStatus, ReadProgress
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import AlertSettings
from groundwatch_monitor.store.traffic import Traffic
from groundwatch_monitor.text.formatting import counted, percent

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
CLEAR = timedelta(minutes=2)


class Problem(NamedTuple):
    title: str
    advice: str


#: A problem, True once it is clearly over, or None in between, which keeps things as they are.
Reading = Problem | bool | None


def check_health(project: Project, progress: ReadProgress, arrivals: Arrivals, judge: JudgeStatus) -> None:
    store, limits, now = project.store, project.settings.alerts, project.clock.now()
    with store.transaction():
        recorder, intake = IncidentRecorder(store, project.clock), store.traffic.intake()
        for key, reading, resolves_when in [
            ("lag", _lag(progress, limits), "Kafka is read up to the present"),
            (
                "traffic",
                _traffic(store.traffic, progress, arrivals.last_turn_at, limits, now),
                "turns arrive again",
            ),
            ("backlog", _backlog(project, progress.started_at, judge.outage), "the judge has caught up"),
            *(
                (UNREADABLE[population], _unreadable(population, share), f"{population} can be read again")
                for population, share in intake.unreadable.items()
            ),
            (FEW_CONVERSATIONS, _few_conversations(intake.streak), "conversation ids vary again"),
        ]:
            incident = recorder.open_incident(key)
            if isinstance(reading, Problem) and not incident:
                alert = Alert(
                    key=f"{key}:{now.isoformat()}",
                    kind="health",
                    at=now,
                    level="confirmed",
                    title=reading.title,
                    lines=[reading.advice],
                )
                incident, opens = recorder.incident_for(key, alert, resolves_when)
                recorder.tell(alert, incident, opens)
            # An incident stays open about twice as long after each reopening, so that it cannot flap.
            elif (
                reading is True
                and incident
                and now - incident.updated_at >= HOUR * (2 ** min(incident.reopened, 5) - 1)
            ):
                recorder.resolve(incident, now, resolves_when)
        recorder.publish(notify=True)


def _lag(progress: ReadProgress, limits: AlertSettings) -> Reading:
    behind = progress.time_behind()
    if behind > timedelta(minutes=limits.lag_minutes):
        return Problem(
            f"groundwatch is {_minutes(behind)} behind on Kafka",
            f"{progress.lag:,} messages were unread when Kafka last answered. Run `groundwatch check`; if the "
            "broker is well, the topic has outgrown one process: add workers.",
        )
    return True if progress.read_up_to and behind < CLEAR else None


def _traffic(
    traffic: Traffic,
    progress: ReadProgress,
    last_turn_at: datetime | None,
    limits: AlertSettings,
    now: datetime,
) -> Reading:
    """Silence counts as an outage only if the same hours were busy a day and a week ago."""
    quiet_since = last_turn_at or progress.started_at
    if now - quiet_since < timedelta(minutes=limits.quiet_minutes):
        return True if last_turn_at else None
    if progress.time_behind() > CLEAR:
        return None
    # Both halves of the window must have been busy, or an evening that ends a little early would page.
    half = timedelta(minutes=limits.quiet_minutes / 2)
    earlier = [
        2
        * min(
            traffic.arrivals_between(then - 2 * half, then - half),
            traffic.arrivals_between(then - half, then + half / 2),
        )
        for then in (now - DAY, now - 7 * DAY)
        if (traffic.first_arrival() or now) <= then - 2 * half
    ]
    expected = min(earlier, default=traffic.arrivals_between(quiet_since - HOUR, quiet_since + HOUR))
    if expected < ENOUGH and now - quiet_since < DAY * (3 if earlier else 1):
        return None
    return Problem(
        f"No traffic: no turn has arrived for {_minutes(now - quiet_since)}",
        "Kafka answers, so check the assistant and its producer.",
    )


def _backlog(project: Project, started_at: datetime, judge_outage: str | None) -> Reading:
    now, oldest = project.clock.now(), project.store.turns.oldest_waiting()
    waited = now - max(oldest.queued_at, started_at) if oldest else timedelta()
    if waited > timedelta(minutes=project.settings.alerts.backlog_minutes):
        if project.store.alerts.has(f"cap:{project.today()}"):  # the spending cap's alert said so already
            return None
        return Problem(
            f"The judge is {_minutes(waited)} behind, with {counted(project.store.turns.backlog(), 'turn')} waiting",
            judge_outage
            or "It works, but too slowly. `groundwatch check` compares its speed with the traffic.",
        )
    return True if not oldest or now - oldest.queued_at < CLEAR else None


def _unreadable(population: Population, share: UnreadableShare) -> Reading:
    if not (period := share.jump()):
        return True if share.is_back_to_usual() else None
    listed = ", ".join(f"{reason} {total:,}" for reason, total in period.reasons.most_common())
    return Problem(
        f"A jump in unreadable {population}: {percent(period.share)} of the last {period.total:,}",
        f"By reason: {listed}. The usual share is {percent(share.usual)}. The figures leave them out. "
        "`groundwatch unreadable` shows examples.",
    )


def _few_conversations(streak: ConversationStreak) -> Reading:
    if not streak.is_too_long():
        return True
    return Problem(
        f"The last {streak.turns:,} turns came from only {counted(len(streak.conversations), 'conversation')}",
        "Whole conversations are sampled, so no sample_rate gives a p10. The producer probably sends a constant "
        "as conversation_id, or mapping.conversation_id names the wrong field. `groundwatch check` shows what is read.",
    )


def _minutes(duration: timedelta) -> str:
    return (
        f"{duration / HOUR:.0f} hours"
        if duration > 3 * HOUR
        else f"{duration.total_seconds() / 60:.0f} minutes"
    )
