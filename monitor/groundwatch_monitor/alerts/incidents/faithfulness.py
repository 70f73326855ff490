"""The faithfulness incident, which early warnings and daily breaches share."""

from datetime import date, datetime, timedelta

from groundwatch_monitor.alerts.incidents.diagnosis import Diagnosis, diagnose
from groundwatch_monitor.alerts.incidents.recorder import IncidentRecorder
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.incident import FAITHFULNESS, Incident
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.days import Tag
from groundwatch_monitor.store.store import Store

RECENT_ANSWERS, DAY_ANSWERS = 2_000, 20_000
BY_RECOVERY = (
    "recent answers show the share under the threshold back near 5%, or a whole later day closes healthy"
)
BY_HEALTHY_DAY = "a whole later day closes healthy"


def warn(
    store: Store, settings: Settings, recorder: IncidentRecorder, at: datetime, within: Tag | None
) -> None:
    diagnosis = diagnose(store, settings, at, RECENT_ANSWERS, within)
    where = f" on {within[0][:40]}={within[1][:60]}" if within else ""
    alert = Alert(
        key=f"warning:{at.isoformat()}:{where}",
        kind="early_warning",
        at=at.astimezone(settings.calendar.zone),
        level="confirmed",
        title=f"Early warning{where}: too many answers are scoring under {settings.threshold:g}",
        lines=diagnosis.lines,
    )
    incident, opens = recorder.incident_for(FAITHFULNESS, alert, BY_RECOVERY)
    if opens and incident.reopened:  # it came back once, so only a healthy day now ends it
        _await_healthy_day(incident, settings.calendar.day_of(at))
    incident.paged |= within is None
    _note(incident, diagnosis)
    recorder.tell(alert, incident, opens)


def recover(recorder: IncidentRecorder, at: datetime, all_clear: bool, total: bool) -> None:
    """An alarm has ended: the total's, or a slice's."""
    if not (incident := recorder.open_incident(FAITHFULNESS)) or incident.awaits_healthy_day:
        return
    if all_clear:
        recorder.resolve(incident, at, "answers are back to normal")
    elif total:
        incident.paged = False
        title = f"Incident {incident.id}: the total is back to normal, but a slice is not"
        recorder.tell(
            Alert(
                key=f"eased:{at.isoformat()}",
                kind="early_warning",
                notice=True,
                at=at,
                level="info",
                title=title,
            ),
            incident,
        )


def day_breached(
    store: Store,
    settings: Settings,
    recorder: IncidentRecorder,
    alert: Alert,
    day: date,
    total_is_alarmed: bool,
) -> None:
    diagnosis = diagnose(
        store, settings, settings.calendar.end_of(day) - timedelta(microseconds=1), DAY_ANSWERS
    )
    alert.lines += diagnosis.lines
    start, last = settings.calendar.start_of(day), store.incidents.latest(FAITHFULNESS)
    if last and alert.at < last.opened_at:  # the day came before the latest incident, so it is no part of it
        recorder.tell(alert)
        return
    # On-call was paged for this fall and it is over, so the breach mentions nobody.
    if last and last.resolved_at and last.resolved_at >= start and last.ever_paged:
        alert.quiet = True
        recorder.tell(alert, last)
        return
    incident, opens = recorder.incident_for(FAITHFULNESS, alert, BY_HEALTHY_DAY)
    alert.quiet = incident.paged
    incident.paged |= alert.level == "confirmed"
    # The early warning missed this slight fall, so it cannot tell when the fall is over.
    if not total_is_alarmed:
        _await_healthy_day(incident, day)
    _note(incident, diagnosis)
    recorder.tell(alert, incident, opens)


def day_was_healthy(
    recorder: IncidentRecorder, day: date, at: datetime, slices_are_alarmed: bool, total_is_alarmed: bool
) -> None:
    if (
        not (incident := recorder.open_incident(FAITHFULNESS))
        or total_is_alarmed
        or day < (incident.awaits_healthy_day or day)
    ):
        return
    if slices_are_alarmed:
        incident.awaits_healthy_day, incident.paged = None, False
        recorder.save(incident)
    else:
        recorder.resolve(incident, at, "a whole day closed healthy")


def _await_healthy_day(incident: Incident, day: date) -> None:
    incident.awaits_healthy_day, incident.resolves_when = day, BY_HEALTHY_DAY


def _note(incident: Incident, diagnosis: Diagnosis) -> None:
    incident.began_at = incident.began_at or diagnosis.began_at
    incident.suspect = diagnosis.suspect or incident.suspect
