"""The labeling page. Its script swaps in each next item, which is rendered here."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from groundwatch_dashboards.current import (
    CurrentProject,
    CurrentStore,
)
from groundwatch_dashboards.rendering import page, render
from groundwatch_monitor.labeling.desk import Desk, Item
from groundwatch_monitor.model.label import CAUSES, Decision
from groundwatch_monitor.store.queue import Lane
from groundwatch_monitor.store.store import Store

router = APIRouter(prefix="/queue")
DESK_COOKIE = "groundwatch_desk"


def _desk(request: Request, project: CurrentProject, lane: Lane | None = None) -> Desk:
    # Items are held by the browser as well as the name, since without sign-in two people can share a name.
    request.state.browser = request.cookies.get(DESK_COOKIE) or secrets.token_hex(8)
    name = request.state.visitor.name
    return Desk(project, f"{request.state.browser} {name}", name, lane)


AtDesk = Annotated[Desk, Depends(_desk)]


@router.get("")
def open_queue(
    request: Request, store: CurrentStore, desk: AtDesk, lane: Lane | None = None, switch: bool = False
) -> Response:
    item = desk.take_next() if switch else desk.resume()
    response = page(request, "queue.html", lane=lane, **_values(store, item))
    response.set_cookie(
        DESK_COOKIE, request.state.browser, max_age=365 * 86_400, httponly=True, samesite="lax"
    )
    return response


@router.post("/decide")
def decide(
    request: Request, store: CurrentStore, desk: AtDesk, decision: Decision, lane: Lane | None = None
) -> dict[str, object]:
    return {"html": render(request, "queue_item.html", lane=lane, **_values(store, desk.decide(decision)))}


@router.post("/undo")
def undo(request: Request, store: CurrentStore, desk: AtDesk, lane: Lane | None = None) -> dict[str, object]:
    item, label = desk.undo()
    entered = label.model_dump(include=set(Decision.model_fields))
    return {
        "html": render(request, "queue_item.html", lane=lane, **_values(store, item)),
        "entered": entered,
    }


@router.post("/hold")
def keep_holding(desk: AtDesk) -> None:
    desk.keep_holding()


def _values(store: Store, item: Item | None) -> dict[str, object]:
    return {"item": item, "lanes": store.queue.lane_sizes(), "causes": CAUSES}
