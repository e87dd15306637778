"""A file server on loopback that can be told to misbehave."""

import base64
import hashlib
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: dict
    body: bytes


@dataclass(frozen=True)
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """The connection is dropped after so many bytes; with `hold`, only once that is set."""

    after_bytes: int
    hold: threading.Event | None = None


class StandIn:
    """Use it in a `with` block. It serves `files`, a dictionary of bytes by path."""

    def __init__(self):
        self.files = {}
        self.requests = []
        self.mishaps = []
        """What befalls the next GETs, one each: a status, an Answer, a Cut, or None."""
        self.down = False
        """While true, every request gets 503."""
        self.ranges, self.if_range, self.etags, self.md5, self.head = True, True, True, False, True
        """What the server knows of HTTP."""
        self.sent_bytes = 0

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self._server.handle_error = lambda *client_left: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self._server.shutdown()
        self._server.server_close()

    @property
    def downloaded(self):
        """The paths of the GETs so far."""
        return [request.path for request in self.requests if request.method == "GET"]

    def answer(self, request):
        if request.path not in self.files:
            return Answer(b"<html>Not found</html>", 404)
        body = self.files[request.path]
        digest = hashlib.md5(body).digest()
        headers = {"ETag": f'"{digest.hex()}"'} if self.etags else {}
        asked = request.headers.get("Range")
        same = not self.if_range or request.headers.get("If-Range") == headers.get("ETag")
        if asked and self.ranges and same:
            start = int(asked.removeprefix("bytes=").rstrip("-"))
            if start >= len(body):
                return Answer(b"", 416, {"Content-Range": f"bytes */{len(body)}"})
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            return Answer(body[start:], 206, headers)
        if self.md5:
            headers["Content-MD5"] = base64.b64encode(digest).decode()
        return Answer(body, 200, headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        stand_in, parts = self.server.stand_in, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(parts.path), parts.query, dict(self.headers), body)
        stand_in.requests.append(request)
        mishap = stand_in.mishaps.pop(0) if stand_in.mishaps and self.command == "GET" else None
        if stand_in.down:
            mishap = 503
        elif self.command == "HEAD" and not stand_in.head:
            mishap = 405
        if isinstance(mishap, int):
            mishap = Answer(b"<html>Sorry</html>", mishap)
        answer = mishap if isinstance(mishap, Answer) else stand_in.answer(request)
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(answer.body)} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        sent = answer.body[: mishap.after_bytes] if isinstance(mishap, Cut) else answer.body
        stand_in.sent_bytes += len(sent)
        self.wfile.write(sent)
        if isinstance(mishap, Cut):
            self.close_connection = True
            if mishap.hold:
                mishap.hold.wait(120)

    do_GET = do_HEAD = do_POST = respond

    def log_message(self, *anything):
        pass
