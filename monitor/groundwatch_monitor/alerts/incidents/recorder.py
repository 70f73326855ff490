"""Opens, updates and resolves incidents, and gathers the alerts that say so."""

from datetime import datetime, timedelta

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.incident import FAITHFULNESS, Incident
from groundwatch_monitor.store.store import Store

#: A problem that returns this soon reopens its incident.
REOPEN_WITHIN = timedelta(hours=48)


class IncidentRecorder:
    """The alerts of one pass over the data go out as one message, so that catching up does not flood Slack."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self._incidents = store.incidents
        self.alerts: list[Alert] = []

    def open_incident(self, key: str) -> Incident | None:
        incident = self._incidents.latest(key)
        return incident if incident and not incident.resolved_at else None

    def incident_for(self, key: str, alert: Alert, resolves_when: str) -> tuple[Incident, bool]:
        """The incident that the alert belongs to, and whether the alert opens or reopens it."""
        incident = self._incidents.latest(key)
        if incident and not incident.resolved_at:
            return incident, False
        if incident and incident.resolved_at and alert.at - incident.resolved_at < REOPEN_WITHIN:
            incident.resolved_at, incident.reopened = None, incident.reopened + 1
            self._incidents.end_silence(incident.id)  # an older release may have left one
            return incident, True
        new_id = self._incidents.next_id()
        return Incident(
            id=new_id,
            key=key,
            title=alert.title,
            opened_at=alert.at,
            updated_at=alert.at,
            resolves_when=resolves_when,
        ), True

    def tell(self, alert: Alert, incident: Incident | None = None, opens: bool = False) -> None:
        if incident:
            incident.updated_at = max(incident.updated_at, alert.at)
            incident.ever_paged |= alert.mentions
            self._incidents.put(incident)
            alert.incident, alert.path = incident.id, alert.path or f"/incidents/{incident.id}"
            if opens:
                state = "is open again" if incident.reopened else "is open"
                alert.lines.append(
                    f"Incident {incident.id} {state}. It resolves when {incident.resolves_when}."
                )
            elif not alert.notice:
                alert.lines.append(f"This is part of incident {incident.id}.")
        self.alerts.append(alert)

    def save(self, incident: Incident) -> None:
        self._incidents.put(incident)

    def resolve(self, incident: Incident, at: datetime, why: str) -> None:
        # The silence was for this problem. If the incident reopens, on-call must hear of it.
        self._incidents.end_silence(incident.id)
        incident.resolved_at, incident.paged, incident.awaits_healthy_day = (
            max(at, incident.updated_at),
            False,
            None,
        )
        notice = Alert(
            key=f"resolved:{incident.id}:{incident.reopened}",
            kind="early_warning" if incident.key == FAITHFULNESS else "health",
            notice=True,
            at=incident.resolved_at,
            level="info",
            title=f"Incident {incident.id} is resolved: {why}",
        )
        # If a fall never paged anyone, we record that its incident ended, and notify nobody.
        if incident.ever_paged or incident.key != FAITHFULNESS:
            self.tell(notice, incident)
        else:
            self._incidents.put(incident)
            raise_alert(
                self._store, self._clock, notice.model_copy(update={"incident": incident.id}), notify=False
            )

    def publish(self, notify: bool) -> None:
        for alert in self.alerts:
            alert.digest = self.alerts[0].key
            raise_alert(self._store, self._clock, alert, notify)
