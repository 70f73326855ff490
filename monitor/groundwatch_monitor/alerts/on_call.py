"""What on-call can see of alerts, and do about incidents."""

from datetime import timedelta

from groundwatch_monitor.model.alert import StoredAlert
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.incident import Incident, Silence
from groundwatch_monitor.project.operations import operation, public_operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.store import Store

LONGEST_SILENCE = timedelta(days=7)


@public_operation
def list_incidents(store: Store, /, most: int = 100) -> list[Incident]:
    """The open incidents, and then the latest."""
    return store.incidents.recent(most)


def get_incident(store: Store, incident_id: int) -> Incident:
    if not (incident := store.incidents.get(incident_id)):
        raise UsageError(f"There is no incident {incident_id}. `groundwatch incidents` lists them.")
    return incident


@operation
def silence(
    store: Store, clock: Clock, /, duration: timedelta, incident_id: int | None, asked_by: str
) -> Silence:
    """Holds back one incident's alerts, or all, for this long. Zero ends that silence, and no other."""
    if not timedelta() <= duration <= LONGEST_SILENCE:
        raise UsageError("A silence lasts at most 7 days.")
    asked = Silence(incident=incident_id, until=clock.now() + duration, asked_by=asked_by)
    with store.transaction():
        if incident_id is not None and get_incident(store, incident_id).resolved_at and duration:
            raise UsageError(f"Incident {incident_id} is resolved, so there is nothing to silence.")
        store.incidents.silence(asked)
    return asked


@operation
def resolve_incident(project: Project, /, incident_id: int, asked_by: str) -> None:
    """Closes it by hand and resets its tests, as when a higher share of refusals is the new normal."""
    from groundwatch_monitor.alerts.detect.watch import Watch
    from groundwatch_monitor.alerts.incidents.recorder import IncidentRecorder

    with project.store.transaction():
        incident = get_incident(project.store, incident_id)
        if not incident.resolved_at:
            recorder = IncidentRecorder(project.store, project.clock)
            watch = Watch(project.store, project.settings, recorder)
            watch.start_afresh(incident.key)
            watch.save()
            project.store.traffic.start_afresh(incident.key)
            recorder.resolve(incident, project.clock.now(), f"closed by {asked_by}")
            recorder.publish(notify=True)


@public_operation
def list_alerts(store: Store, /, notices: bool = False) -> list[StoredAlert]:
    """Every alert, by event time. Notices are weekly reports and the ends of incidents."""
    return [alert for alert in store.alerts.all() if notices or not alert.notice]
