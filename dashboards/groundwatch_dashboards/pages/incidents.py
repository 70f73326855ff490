"""Incidents: their story, their evidence, and silencing them."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_dashboards.rendering import Owner, page
from groundwatch_monitor.alerts import on_call as handling
from groundwatch_monitor.model.incident import FAITHFULNESS

router = APIRouter(prefix="/incidents")
WORST_LISTED = 10
EVIDENCE_SPAN = timedelta(days=7)


@router.get("")
def all_incidents(request: Request, monitor: Owner) -> Response:
    now = monitor.clock.now()
    others = [
        alert
        for alert in monitor.store.alerts.between(now - timedelta(days=30), now + timedelta(days=1))
        if not alert.incident
    ]
    silences = monitor.store.incidents.silences(now)
    return page(
        request,
        "incidents.html",
        incidents=handling.list_incidents(monitor),
        silences=silences,
        alerts=others[::-1],
    )


@router.get("/{incident_id}")
def one_incident(request: Request, monitor: Owner, incident_id: int) -> Response:
    store, now = monitor.store, monitor.clock.now()
    incident = handling.get_incident(monitor, incident_id)
    stop = incident.resolved_at or max(now, incident.updated_at) + timedelta(seconds=1)
    start = max(
        incident.began_at or incident.opened_at - timedelta(days=1),
        min(stop, incident.updated_at) - EVIDENCE_SPAN,
    )
    return page(
        request,
        "incident.html",
        incident=incident,
        alerts=store.alerts.of_incident(incident_id),
        silences=[each for each in store.incidents.silences(now) if each.incident in (None, incident_id)],
        worst=store.turns.worst_between(start, stop, WORST_LISTED, incident.suspect)
        if incident.key == FAITHFULNESS
        else [],
    )


@router.post("/silence")
def silence(
    request: Request,
    monitor: Owner,
    hours: Annotated[float, Form(ge=0, le=168)],
    incident: Annotated[int | None, Form()] = None,
) -> Response:
    handling.silence(monitor, timedelta(hours=hours), incident, request.state.visitor.name)
    return RedirectResponse(f"/incidents/{incident}" if incident else "/incidents", 303)


@router.post("/{incident_id}/resolve")
def resolve(request: Request, monitor: Owner, incident_id: int) -> Response:
    handling.resolve_incident(monitor, incident_id, request.state.visitor.name)
    return RedirectResponse(f"/incidents/{incident_id}", 303)
