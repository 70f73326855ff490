"""The days, and the worst answers of one."""

from datetime import date, timedelta

from fastapi import APIRouter, Request, Response

from dashboards.rendering import Owner, page
from monitor.figures import daily_figures

router = APIRouter()


@router.get("/")
def days(request: Request, monitor: Owner) -> Response:
    return page(request, "overview.html", days=daily_figures(monitor, monitor.today() - timedelta(days=90)))


@router.get("/days/{day}")
def one_day(request: Request, monitor: Owner, day: date) -> Response:
    return page(
        request,
        "day.html",
        day=day,
        days=daily_figures(monitor, day, day),
        worst=monitor.store.turns.worst(day, day, 20),
    )
