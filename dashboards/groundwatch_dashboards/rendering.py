"""Renders a page for a request."""

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from groundwatch_dashboards.current import parts_of
from groundwatch_dashboards.templating import templates


def page(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(render(request, template, **values), status)


def render(request: Request, template: str, **values: object) -> str:
    settings = parts_of(request).project.settings
    return templates.get_template(template).render(
        visitor=request.state.visitor,
        path=request.url.path,
        threshold=settings.threshold,
        zone=settings.timezone,
        **values,
    )


def svg(image: str) -> Response:
    return Response(image, media_type="image/svg+xml")
