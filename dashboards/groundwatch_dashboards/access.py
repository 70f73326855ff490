"""Who may see the pages: Host and Origin checks, and sign-in."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from groundwatch_dashboards.sessions import Sessions
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.settings.user import local_user

SESSION_COOKIE, NAME_COOKIE = "groundwatch_session", "groundwatch_name"
PROBES = ("/healthz", "/readyz")


@dataclass(frozen=True)
class Visitor:
    name: str
    is_command: bool = False


class Access:
    def __init__(self, settings: Settings, command_token: str, serves_pages: bool) -> None:
        self._web = web = settings.web
        self._command_token = command_token
        self._serves_pages = serves_pages
        self.needs_sign_in = bool(web.tokens or web.user_header)
        self._public = urlsplit(settings.public_url or "")
        self._hosts = {host.lower() for host in web.allowed_hosts}
        if self.needs_sign_in:
            self._hosts |= {web.host, self._public.hostname or web.host}
        if serves_pages and not self.needs_sign_in and not _is_loopback(web.host):
            raise UsageError(
                f"web.host is {web.host}, where other machines could read conversations. "
                "Set up sign-in first: web.tokens, or web.user_header with web.trusted_proxies."
            )
        if serves_pages and web.user_header and not web.trusted_proxies:
            raise UsageError(
                "Anyone can send web.user_header, so list the proxy's address in web.trusted_proxies."
            )

    def admit(self, request: Request, sessions: Sessions) -> Visitor | Response:
        """The visitor, or the response that turns the request away."""
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if _same(bearer, self._command_token):
            return Visitor(local_user(), is_command=True)
        if not self._serves_pages:
            return PlainTextResponse("Not found.", 404)
        path = request.url.path
        if path in PROBES:
            return Visitor("")
        if refusal := self._foreign(request):
            return PlainTextResponse(refusal, 403)
        if name := self._identify(request, bearer, sessions):
            return Visitor(name)
        if path in ("/sign-in", "/sign-out") or path.startswith("/static/"):
            return Visitor("")
        if self._web.tokens and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return RedirectResponse("/sign-in?next=" + quote(f"{path}?{request.url.query}", safe=""), 303)
        return PlainTextResponse("Sign in first.", 401)

    def person_with(self, token: str) -> str | None:
        tokens = self._web.tokens.items()
        return next((name for name, secret in tokens if _same(token, secret.get_secret_value())), None)

    def _foreign(self, request: Request) -> str | None:
        """Stops another site's page from using the visitor's browser, by DNS rebinding or by a forged form."""
        host = request.headers.get("host", "")
        name = (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]).lower()
        if not (_is_loopback(name) or name in self._hosts or (self.needs_sign_in and _address(name))):
            return "This host name is not allowed. Set up sign-in and public_url, or add it to web.allowed_hosts."
        origin = request.headers.get("origin")
        own = {f"http://{host}", f"https://{host}", f"{self._public.scheme}://{self._public.netloc}"}
        from_elsewhere = (
            origin not in own if origin else request.headers.get("sec-fetch-site") == "cross-site"
        )
        return "This request came from another site." if request.method != "GET" and from_elsewhere else None

    def _identify(self, request: Request, bearer: str, sessions: Sessions) -> str | None:
        if not self.needs_sign_in:
            return unquote(request.cookies.get(NAME_COOKIE, "")) or local_user()
        peer = _address(request.client.host) if request.client else None
        is_proxy = peer and any(peer in network for network in self._web.trusted_proxies)
        if is_proxy and self._web.user_header and (name := request.headers.get(self._web.user_header)):
            return name
        return self.person_with(bearer) or sessions.person_in(request.cookies.get(SESSION_COOKIE, ""))


def require_command(request: Request) -> None:
    if not request.state.visitor.is_command:
        raise HTTPException(403, "Only the groundwatch command may do this.")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"
