"""A page and its one endpoint, served to this computer alone.

Any web page can send requests to a local port. So the endpoint wants a secret, which only the
address in the terminal has, in a header that browsers let no other origin set.
"""

import json
import secrets
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from irl_sim.errors import IrlError

LOOPBACK = "127.0.0.1"
FILES = {"/": "index.html", "/page.css": "page.css", "/page.js": "page.js", "/view.js": "view.js"}
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", "": "application/json"}
POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
LONGEST_REQUEST = 4096  # bytes


class Server(ThreadingHTTPServer):
    """`exchange` answers each request's body. It raises ValueError for a bad one."""

    def __init__(self, port: int, exchange: Callable[[bytes], Any]) -> None:
        try:
            super().__init__((LOOPBACK, port), Handler)
        except (OSError, OverflowError) as error:
            raise IrlError(f"cannot serve the page on port {port}: {error}") from None
        self.exchange, self.token = exchange, secrets.token_urlsafe(24)
        self.hosts = [f"{host}:{self.server_port}" for host in (LOOPBACK, "localhost")]
        # After the #, so that it is sent nowhere as part of an address.
        self.url = f"http://{self.hosts[0]}/#{self.token}"
        Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """A closed tab is no news."""


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version, disable_nagle_algorithm, timeout = "HTTP/1.1", True, 30

    def do_GET(self) -> None:
        if self.path not in FILES or self.headers["Host"] not in self.server.hosts:
            return self.send_error(HTTPStatus.NOT_FOUND)
        file = Path(__file__).parent / "page" / FILES[self.path]
        return self._answer(file.read_bytes(), file.suffix)

    def do_POST(self) -> None:
        host, token = self.headers["Host"], self.headers.get("X-Token", "")
        ours = host in self.server.hosts and self.headers["Origin"] in (None, f"http://{host}")
        if not (ours and secrets.compare_digest(token.encode(), self.server.token.encode())):
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            if not 0 < (length := int(self.headers.get("Content-Length", 0))) <= LONGEST_REQUEST:
                raise ValueError
            answer = self.server.exchange(self.rfile.read(length))
        except ValueError:
            return self.send_error(HTTPStatus.BAD_REQUEST)
        return self._answer(json.dumps(answer).encode(), "")

    def log_message(self, *_: Any) -> None:
        pass

    def _answer(self, body: bytes, suffix: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{TYPES[suffix]}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)
