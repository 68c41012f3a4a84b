"""A model's server on loopback, which does what a test tells it to."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from engine_eval.ask.replies.right_replies import right_reply

API_KEY = "sk-test-5f1c9e07b2d84a36"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return "\n".join(str(message.get("content") or "") for message in self.body["messages"])


@dataclass
class Response:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    # The events of a stream. A function among them is called, and None drops the connection.
    events: list | None = None


def said(content=None, *, calls=(), finish="stop"):
    """A chat completion. Each call is a tool's name and its arguments."""
    message = {
        "role": "assistant",
        "content": content if isinstance(content, str | None) else json.dumps(content),
    }
    if calls:
        functions = [
            {"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls
        ]
        message["tool_calls"] = [
            {"id": f"c{n}", "type": "function", "function": f} for n, f in enumerate(functions)
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Response(
        {
            "id": "x",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
    )


def refused(status, message="no", **headers):
    return Response(
        {"error": {"message": message}},
        status,
        {name.replace("_", "-"): value for name, value in headers.items()},
    )


def delta(text):
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": None}]}


def asked_about(key, request):
    return next(
        each
        for each in key.questions
        if json.dumps(each.question, ensure_ascii=False)[1:-1] in request.text
    )


def knowing(key):
    """A model that searches once, reads the files that matter, and then gives the key's reply."""

    def script(request):
        question = asked_about(key, request)
        reply = right_reply(question).model_dump(exclude={"id"})
        if "tools" in request.body and not any(
            message["role"] == "tool" for message in request.body["messages"]
        ):
            reads = [("read", {"source": quote["source"]}) for quote in reply["quotes"]]
            return said(calls=[("search", {"query": question.question}), *reads])
        return said(reply | {"answer": question.answers})

    return script


def sources_in(text):
    return re.findall(r'<document source="([^"]+)"', text)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(
            self.path,
            headers,
            json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "{}"),
        )
        self.server.requests.append(request)
        response = self.server.script(request)
        self.close_connection = response is None
        if response is None:
            return
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if response.events is None:
            body = json.dumps(response.body).encode()
            self.send_header("content-type", "application/json")
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(body)
        else:
            self._stream(response.events)

    do_GET = do_DELETE = do_POST

    def _stream(self, events):
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events:
            if event is None:
                self.close_connection = True
                return
            if callable(event):
                event()
            else:
                data = (
                    f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
                )
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


@contextmanager
def model_server(script):
    """`script` gives the `Response` to each `Request`, or None to drop the connection. It may be replaced."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests = script, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.flags = ("--model=m", f"--base-url={server.url}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
