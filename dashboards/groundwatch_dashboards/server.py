"""Runs the web application in a thread."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import uvicorn

from groundwatch_dashboards.app import create_app
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.parts import Parts


class Addresses(NamedTuple):
    commands: str
    pages: str | None


@contextmanager
def serving(parts: Parts, command_token: str, pages: bool) -> Iterator[Addresses]:
    """Commands get a loopback port of their own, wherever the pages listen."""
    app = create_app(parts, command_token, pages)
    web = parts.project.settings.web
    with ExitStack() as stack:
        sockets = [stack.enter_context(_listen("127.0.0.1", 0))]
        if pages:
            sockets.append(stack.enter_context(_listen(web.host, web.port)))
        # Without proxy_headers: the peer's real address decides whether a proxy is trusted.
        server = uvicorn.Server(
            uvicorn.Config(
                app, log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=3
            )
        )
        addresses = Addresses(_url(sockets[0]), _url(sockets[1]) if pages else None)
        thread = threading.Thread(target=server.run, args=(sockets,), name="web", daemon=True)
        thread.start()
        try:
            yield addresses
        finally:
            server.should_exit = True
            thread.join(5)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Set web.port or web.host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
