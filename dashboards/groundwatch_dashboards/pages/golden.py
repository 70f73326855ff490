"""The golden set's health, versions and questions."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_dashboards.rendering import Owner, page
from groundwatch_monitor.golden.files import write_golden_file
from groundwatch_monitor.golden.health import golden_health
from groundwatch_monitor.golden.sets import WORKING, freeze, golden_set
from groundwatch_monitor.labeling.calibration import latest_calibration

router = APIRouter(prefix="/golden")
QUESTIONS_SHOWN = 100


@router.get("")
def overview(request: Request, monitor: Owner) -> Response:
    working = monitor.store.golden.working()
    working.sort(key=lambda each: (bool(each.flag), each.changed_at), reverse=True)
    return page(
        request,
        "golden.html",
        health=golden_health(monitor),
        versions=monitor.store.golden.versions(),
        working_hash=golden_set(monitor, WORKING).hash,
        questions=working[:QUESTIONS_SHOWN],
        calibration=latest_calibration(monitor),
    )


@router.post("/freeze")
def freeze_working_set(monitor: Owner) -> Response:
    freeze(monitor)
    return RedirectResponse("/golden", 303)


@router.get("/export")
def export(monitor: Owner, version: str = WORKING) -> Response:
    content = write_golden_file(golden_set(monitor, version).questions, "csv", "groundwatch")
    return Response(
        content, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="golden.csv"'}
    )
