"""Signing in with a personal token or, where there is no sign-in, giving a name for one's labels."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_dashboards.access import NAME_COOKIE, TOKEN_COOKIE, Access
from groundwatch_dashboards.rendering import page

router = APIRouter()
COOKIE_SECONDS = 30 * 86_400


@router.get("/sign-in")
def form(request: Request, next: str = "/") -> Response:
    return page(
        request, "sign_in.html", next=next, by_token=request.app.state.access.needs_sign_in, wrong=False
    )


@router.post("/sign-in")
def sign_in(request: Request, entry: Annotated[str, Form()], next: Annotated[str, Form()] = "/") -> Response:
    access: Access = request.app.state.access
    entry = entry.strip()
    if access.needs_sign_in and not access.person_with(entry):
        return page(request, "sign_in.html", 401, next=next, by_token=True, wrong=True)
    response = RedirectResponse(next if re.match(r"/[\w?]", next) else "/", 303)
    response.set_cookie(
        TOKEN_COOKIE if access.needs_sign_in else NAME_COOKIE,
        quote(entry if access.needs_sign_in else entry[:80]),
        max_age=COOKIE_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(TOKEN_COOKIE)
    return response
