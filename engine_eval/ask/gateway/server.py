"""The HTTP server that an agent takes for its model's."""

import json
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from engine_eval.ask.gateway.bodies import is_stream
from engine_eval.ask.gateway.exchanges import Exchanges
from engine_eval.ask.gateway.upstream import Answer, NoAnswer
from engine_eval.ask.tool_server import LOOPBACK, Served

MAX_REQUEST_BYTES = 64 * 2**20
# No step starts with a dot and none is escaped, so a path cannot lead out from under the base URL.
_PATH = re.compile(r"(?:openai|anthropic)(?:/[\w:-][\w.:-]*)+/?(?:\?[\w.=&%+-]*)?", re.ASCII)
_PASSED_ON = (
    *("content-type", "accept", "anthropic-version", "anthropic-beta"),
    *("openai-beta", "openai-organization", "openai-project"),
)


class _Refused(Exception):
    """The gateway will not pass this request on."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, exchanges: Exchanges) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.exchanges, self.prefix = exchanges, f"/{secrets.token_hex(16)}/"


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """The journal is the log."""

    def do_POST(self) -> None:
        try:
            path, body = self._path(), self._body()
            headers = {
                name: value
                for name in _PASSED_ON
                if (value := self.headers[name]) and value.isascii()
            }
            answer = self.server.exchanges.make(self.command, path, headers, body)
        except _Refused as refusal:
            answer, self.close_connection = _error(refusal.status, refusal), True
        except NoAnswer:
            # The cause may quote the server, and is for the user.
            answer = _error(400, "the evaluation has stopped calling the model")
        self._send(answer)

    do_GET = do_POST

    def _path(self) -> str:
        path = self.path.removeprefix(self.server.prefix)
        if path == self.path or not _PATH.fullmatch(path):
            raise _Refused(404, "use the address in OPENAI_BASE_URL or ANTHROPIC_BASE_URL")
        return path

    def _body(self) -> bytes:
        if self.headers.get("content-encoding", "identity") != "identity":
            raise _Refused(415, "a compressed request could not be checked for withheld text")
        if self.headers.get("transfer-encoding", "").lower() != "chunked":
            return self.rfile.read(
                _size(self.headers.get("content-length", "0"), 10, MAX_REQUEST_BYTES)
            )
        body = bytearray()
        while True:
            size = _size(
                self.rfile.readline(100).partition(b";")[0], 16, MAX_REQUEST_BYTES - len(body)
            )
            body += self.rfile.read(size + 2)[:size]
            if not size:
                return bytes(body)

    def _send(self, answer: Answer) -> None:
        self.send_response_only(answer.status)
        self.send_header("content-type", answer.content_type)
        if not is_stream(answer.content_type):
            body = b"".join(answer.chunks)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
            return
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        # An agent that hangs up ends the exchange.
        with closing(answer.chunks):  # type: ignore[type-var]
            for chunk in answer.chunks:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")


def _size(digits: str | bytes, base: int, limit: int) -> int:
    with suppress(ValueError):
        if 0 <= (size := int(digits, base)) <= limit:
            return size
    raise _Refused(
        413, f"a request must give its length, which is at most {MAX_REQUEST_BYTES // 2**20} MiB"
    )


def _error(status: int, message: object) -> Answer:
    body = json.dumps(
        {"error": {"type": "invalid_request_error", "message": f"engine-eval: {message}"}}
    )
    return Answer(status, "application/json", iter([body.encode()]))


@contextmanager
def serving(exchanges: Exchanges) -> Iterator[Served]:
    """The two APIs are at `openai` and `anthropic` below the URL."""
    with _Server(exchanges) as server, closing(exchanges):
        threading.Thread(
            target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True
        ).start()
        try:
            yield Served(
                server.server_port, f"http://{LOOPBACK}:{server.server_port}{server.prefix}"
            )
        finally:
            server.shutdown()
