"""Templates, and what every page needs from a request."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from dashboards.marking import VERDICT_SIGNS, mark_answer, mark_context
from monitor.formatting import percent, two_places
from monitor.state import Monitor

templates = Environment(
    loader=PackageLoader("dashboards"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {"score": two_places, "percent": percent, "number": "{:,}".format}
templates.globals |= {"mark_answer": mark_answer, "mark_context": mark_context, "signs": VERDICT_SIGNS}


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
