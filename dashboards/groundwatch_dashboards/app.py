"""Assembles the web application."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from groundwatch_dashboards.access import Access
from groundwatch_dashboards.api import api_router
from groundwatch_dashboards.pages import benchmarks, golden, incidents, labeling, overview, probes, sign_in
from groundwatch_dashboards.rendering import page
from groundwatch_dashboards.sessions import Sessions
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.project.parts import Parts

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(parts: Parts, command_token: str, serves_pages: bool) -> FastAPI:
    app = FastAPI(title="groundwatch", docs_url=None, redoc_url=None)
    app.state.parts = parts
    app.state.access = access = Access(parts.project.settings, command_token, serves_pages)
    app.state.sessions = sessions = Sessions(parts.project.settings, parts.project.clock)

    @app.middleware("http")
    async def admit(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        admitted = access.admit(request, sessions)
        request.state.visitor = admitted
        response = admitted if isinstance(admitted, Response) else await call_next(request)
        response.headers.update(HEADERS)
        response.headers["Cache-Control"] = (
            "no-cache" if request.url.path.startswith("/static/") else "no-store"
        )
        return response

    @app.exception_handler(GroundwatchError)
    def explain(request: Request, error: GroundwatchError) -> Response:
        if "text/html" in request.headers.get("accept", ""):
            return page(request, "problem.html", 400, message=str(error))
        return JSONResponse({"error": str(error), "exit_status": error.exit_status}, 400)

    app.include_router(api_router())
    if serves_pages:
        for section in (overview, incidents, probes, labeling, golden, benchmarks, sign_in):
            app.include_router(section.router, include_in_schema=False)
        app.mount("/static", StaticFiles(packages=[("groundwatch_dashboards", "static")]))
    return app
