"""What every page needs from a request."""

from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from groundwatch_dashboards.templating import templates
from groundwatch_monitor.project.project import Monitor


def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


Owner = Annotated[Monitor, Depends(_monitor)]


def page(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(render(request, template, **values), status)


def render(request: Request, template: str, **values: object) -> str:
    settings = _monitor(request).settings
    return templates.get_template(template).render(
        visitor=request.state.visitor,
        path=request.url.path,
        threshold=settings.threshold,
        zone=settings.timezone,
        **values,
    )


def svg(image: str) -> Response:
    return Response(image, media_type="image/svg+xml")
