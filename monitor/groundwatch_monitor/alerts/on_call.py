"""What on-call can see of alerts, and do about incidents."""

from datetime import timedelta

from groundwatch_monitor.model.alert import StoredAlert
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.incident import Incident, Silence
from groundwatch_monitor.project.project import Monitor

LONGEST_SILENCE = timedelta(days=7)


def list_incidents(monitor: Monitor, most: int = 100) -> list[Incident]:
    """The open incidents, and then the latest."""
    return monitor.store.incidents.recent(most)


def get_incident(monitor: Monitor, incident_id: int) -> Incident:
    if not (incident := monitor.store.incidents.get(incident_id)):
        raise UsageError(f"There is no incident {incident_id}. `groundwatch incidents` lists them.")
    return incident


def silence(monitor: Monitor, duration: timedelta, incident_id: int | None, asked_by: str) -> Silence:
    """Holds back one incident's alerts, or all. Those that still matter are sent when it ends; zero ends it now."""
    if not timedelta() <= duration <= LONGEST_SILENCE:
        raise UsageError("A silence lasts at most 7 days.")
    if incident_id is not None:
        get_incident(monitor, incident_id)
    elif not duration:
        monitor.store.incidents.end_silences()
    asked = Silence(incident=incident_id, until=monitor.clock.now() + duration, asked_by=asked_by)
    monitor.store.incidents.silence(asked)
    return asked


def resolve_incident(monitor: Monitor, incident_id: int, asked_by: str) -> None:
    """By hand, as when a higher share of refusals is the new normal. Its tests start afresh."""
    from groundwatch_monitor.alerts.detect.watch import Watch
    from groundwatch_monitor.alerts.incidents.recorder import Story

    with monitor.store.transaction():
        incident, story = get_incident(monitor, incident_id), Story(monitor)
        if not incident.resolved_at:
            watch = Watch(monitor, story)
            watch.start_afresh(incident.key)
            watch.save()
            story.resolve(incident, monitor.clock.now(), f"closed by {asked_by}")
            story.publish()


def list_alerts(monitor: Monitor, notices: bool = False) -> list[StoredAlert]:
    """Every alert, by event time. Notices are weekly reports and the ends of incidents."""
    return [alert for alert in monitor.store.alerts.all() if notices or not alert.notice]
