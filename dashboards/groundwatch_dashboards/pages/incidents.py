"""Incidents: their alerts, their evidence, and silencing them."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_dashboards.current import (
    CurrentClock,
    CurrentProject,
    CurrentStore,
)
from groundwatch_dashboards.rendering import page
from groundwatch_monitor.alerts import on_call
from groundwatch_monitor.model.incident import FAITHFULNESS

router = APIRouter(prefix="/incidents")
WORST_LISTED = 10
EVIDENCE_SPAN = timedelta(days=7)


@router.get("")
def all_incidents(request: Request, store: CurrentStore, clock: CurrentClock) -> Response:
    now = clock.now()
    others = [
        alert
        for alert in store.alerts.between(now - timedelta(days=30), now + timedelta(days=1))
        if not alert.incident
    ]
    silences = store.incidents.silences(now)
    return page(
        request,
        "incidents.html",
        incidents=on_call.list_incidents(store),
        silences=silences,
        alerts=others[::-1],
    )


@router.get("/{incident_id}")
def one_incident(request: Request, store: CurrentStore, clock: CurrentClock, incident_id: int) -> Response:
    now = clock.now()
    incident = on_call.get_incident(store, incident_id)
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
    store: CurrentStore,
    clock: CurrentClock,
    hours: Annotated[float, Form(ge=0, le=168)],
    incident: Annotated[int | None, Form()] = None,
) -> Response:
    on_call.silence(store, clock, timedelta(hours=hours), incident, request.state.visitor.name)
    return RedirectResponse(f"/incidents/{incident}" if incident else "/incidents", 303)


@router.post("/{incident_id}/resolve")
def resolve(request: Request, project: CurrentProject, incident_id: int) -> Response:
    on_call.resolve_incident(project, incident_id, request.state.visitor.name)
    return RedirectResponse(f"/incidents/{incident_id}", 303)
