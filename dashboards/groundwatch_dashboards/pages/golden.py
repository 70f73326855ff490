"""The golden set's health, versions and questions."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_dashboards.current import (
    CurrentClock,
    CurrentJudge,
    CurrentStore,
)
from groundwatch_dashboards.rendering import page
from groundwatch_monitor.golden.files import write_golden_file
from groundwatch_monitor.golden.health import golden_health
from groundwatch_monitor.golden.sets import WORKING, freeze, golden_set
from groundwatch_monitor.labeling.calibration import latest_calibration

router = APIRouter(prefix="/golden")
QUESTIONS_SHOWN = 100


@router.get("")
def overview(request: Request, store: CurrentStore, clock: CurrentClock, judge: CurrentJudge) -> Response:
    working = store.golden.working()
    working.sort(key=lambda each: (bool(each.flag), each.changed_at), reverse=True)
    return page(
        request,
        "golden.html",
        health=golden_health(store, clock),
        versions=store.golden.versions(),
        working_hash=golden_set(store, WORKING).hash,
        questions=working[:QUESTIONS_SHOWN],
        calibration=latest_calibration(store, judge),
    )


@router.post("/freeze")
def freeze_working_set(store: CurrentStore, clock: CurrentClock) -> Response:
    freeze(store, clock)
    return RedirectResponse("/golden", 303)


@router.get("/export")
def export(store: CurrentStore, version: str = WORKING) -> Response:
    content = write_golden_file(golden_set(store, version).questions, "csv", "groundwatch")
    return Response(
        content, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="golden.csv"'}
    )
