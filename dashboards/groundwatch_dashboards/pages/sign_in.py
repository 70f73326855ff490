"""Signing in with a personal token or, where there is no sign-in, giving a name for one's labels."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_dashboards.access import NAME_COOKIE, SESSION_COOKIE, Access
from groundwatch_dashboards.rendering import page
from groundwatch_dashboards.sessions import SESSION_SECONDS, Sessions

router = APIRouter()
# Release 0.1.0 left the token itself in browsers, under this name.
OLD_TOKEN_COOKIE = "groundwatch_token"


@router.get("/sign-in")
def form(request: Request, next: str = "/") -> Response:
    return page(
        request, "sign_in.html", next=next, by_token=request.app.state.access.needs_sign_in, wrong=False
    )


@router.post("/sign-in")
def sign_in(request: Request, entry: Annotated[str, Form()], next: Annotated[str, Form()] = "/") -> Response:
    access: Access = request.app.state.access
    sessions: Sessions = request.app.state.sessions
    entry = entry.strip()
    if not access.needs_sign_in:
        cookie, value = NAME_COOKIE, quote(entry[:80])
    elif person := access.person_with(entry):
        sessions.end(request.cookies.get(SESSION_COOKIE, ""))
        cookie, value = SESSION_COOKIE, sessions.start(person)
    else:
        return page(request, "sign_in.html", 401, next=next, by_token=True, wrong=True)
    response = RedirectResponse(next if re.match(r"/[\w?]", next) else "/", 303)
    response.set_cookie(
        cookie,
        value,
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    if OLD_TOKEN_COOKIE in request.cookies:
        response.delete_cookie(OLD_TOKEN_COOKIE)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    sessions: Sessions = request.app.state.sessions
    sessions.end(request.cookies.get(SESSION_COOKIE, ""))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response
