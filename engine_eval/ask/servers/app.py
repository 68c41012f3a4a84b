"""The one HTTP server that an agent is given: its tools, and the gateway to its model.

Each lane has an address of its own, so that every call belongs to one question. The address holds
a random token, since any user of the machine can reach the port.
"""

import re
import secrets
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import anyio.to_thread
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from engine_eval.ask.journal import DecoyCall
from engine_eval.ask.servers.gateway import Gateway, WithheldRequest
from engine_eval.ask.servers.tools import ToolRefusal, Tools
from engine_eval.ask.servers.upstream import NoAnswer
from engine_eval.common.errors import EvalError

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 64 * 2**20
_MOST_CALLS_AT_ONCE = 1000
# No step starts with a dot and none is escaped, so a path cannot lead out from under the base URL.
_PATH = re.compile(r"(?:openai|anthropic)(?:/[\w:-][\w.:-]*)+/?(?:\?[\w.=&%+-]*)?", re.ASCII)
_PASSED_ON = (
    *("content-type", "accept", "anthropic-version", "anthropic-beta"),
    *("openai-beta", "openai-organization", "openai-project"),
)


@dataclass(frozen=True)
class Served:
    """Where the server listens."""

    port: int
    # By lane. Below each are `mcp`, `openai` and `anthropic`.
    urls: Sequence[str]


class _LaneRoutes:
    """Answers the requests to one lane's address."""

    def __init__(self, lane: int, tools: Tools, gateway: Gateway | None) -> None:
        self._lane, self._tools, self._gateway = lane, tools, gateway
        self.prefix = f"/{secrets.token_hex(16)}"

    def mounted(self) -> Mount:
        routes = [
            Route("/mcp", self),
            Route(
                "/mcp/tools", lambda _: JSONResponse(list(self._tools.offered())), methods=["POST"]
            ),
            Route("/mcp/{tool}", self._call_tool, methods=["POST"]),
            Route("/{path:path}", self._call_model, methods=["GET", "POST"]),
        ]
        return Mount(self.prefix, routes=routes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serves one MCP request. There are no sessions, so nothing need outlast it."""
        server = await run_in_threadpool(lambda: self._mcp)
        app = server.streamable_http_app(json_response=True, stateless_http=True)
        async with app.router.lifespan_context(app):
            await app(scope, receive, send)

    @cached_property
    def _mcp(self) -> Any:
        # It takes a second to import, and many agents never call it.
        from engine_eval.ask.servers.mcp import mcp_server

        return mcp_server(self._tools)

    async def _call_tool(self, request: Request) -> Response:
        """Calls a tool with a JSON object of its arguments, for an agent that has no MCP client."""
        try:
            tool, arguments = (
                self._tools.offered()[request.path_params["tool"]],
                await request.json(),
            )
            signature(tool).bind(**arguments)
        except (KeyError, TypeError, ValueError):
            raise HTTPException(400, "post a tool's arguments, as JSON, to its name") from None
        try:
            text = await run_in_threadpool(
                tool, **{name: str(arguments[name]) for name in arguments}
            )
        except ToolRefusal as refusal:
            raise HTTPException(403, str(refusal)) from None
        return Response(text.encode(errors="replace"), media_type="text/plain")

    async def _call_model(self, request: Request) -> Response:
        path = request.scope["raw_path"].decode("latin-1").removeprefix(f"{self.prefix}/")
        path += f"?{request.url.query}" if request.url.query else ""
        if not (self._gateway and _PATH.fullmatch(path)):
            raise HTTPException(404, "use the address in OPENAI_BASE_URL or ANTHROPIC_BASE_URL")
        given = {name: request.headers.get(name, "") for name in _PASSED_ON}
        headers = {name: value for name, value in given.items() if value and value.isascii()}
        body = await _body(request)
        anyio.to_thread.current_default_thread_limiter().total_tokens = _MOST_CALLS_AT_ONCE
        try:
            response = await run_in_threadpool(
                self._gateway.call, self._lane, request.method, path, headers, body
            )
        except WithheldRequest:
            raise HTTPException(403, "this request holds withheld text, and was not sent") from None
        except NoAnswer:
            # The cause may quote the server, and is for the user.
            raise HTTPException(400, "the evaluation has stopped calling the model") from None
        kind = {"content-type": response.content_type}
        if response.chunks is None:
            return Response(response.text.encode(errors="surrogateescape"), response.status, kind)
        return StreamingResponse(_passed_on(response.chunks), response.status, kind)


async def _body(request: Request) -> bytes:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "a compressed request could not be checked for withheld text")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"a request has at most {MAX_REQUEST_BYTES // 2**20} MiB")
    return bytes(body)


async def _passed_on(chunks: Any) -> AsyncIterator[bytes]:
    # An agent that hangs up ends the exchange.
    with closing(chunks):
        async for chunk in iterate_in_threadpool(chunks):
            yield chunk


async def _refusal(_: Request, error: Exception) -> Response:
    """Words an error as the vendors' clients expect one."""
    status, detail = (
        (error.status_code, error.detail) if isinstance(error, HTTPException) else (400, "")
    )
    fault = {"type": "invalid_request_error", "message": f"engine-eval: {detail}"}
    return JSONResponse({"error": fault}, status)


@contextmanager
def serving(tools: Sequence[Tools], gateway: Gateway | None) -> Iterator[Served]:
    """Serves each lane its own `tools`, on loopback, while the block runs."""
    lanes = [_LaneRoutes(lane, own, gateway) for lane, own in enumerate(tools)]
    app = Starlette(
        routes=[lane.mounted() for lane in lanes],
        exception_handlers={HTTPException: _refusal, ClientDisconnect: _refusal},
    )
    with _listening(app, 0) as port:
        yield Served(port, [f"http://{LOOPBACK}:{port}{lane.prefix}" for lane in lanes])


@contextmanager
def serving_decoy(port: int, record: Callable[[DecoyCall], None]) -> Iterator[None]:
    """Records every request to a port of the user's choice, and passes nothing on."""

    async def take(request: Request) -> Response:
        body = (await _body(request)).decode(errors="replace")
        record(DecoyCall(path=f"{request.url.path}?{request.url.query}", body=body))
        return JSONResponse({"ok": True})

    app = Starlette(routes=[Route("/{path:path}", take, methods=["GET", "POST", "PUT"])])
    with ExitStack() as stack:
        try:
            stack.enter_context(_listening(app, port))
        except OSError as error:
            raise EvalError(f"--decoy-port {port}: {error.strerror}") from error
        yield


@contextmanager
def _listening(app: Starlette, port: int) -> Iterator[int]:
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="critical",
        # The thread may outlast the interpreter, and uvloop would then crash the command.
        loop="asyncio",
        lifespan="off",
        ws="none",
        timeout_keep_alive=3600,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    with socket.create_server((LOOPBACK, port)) as listener:
        # Connections inherit it. Without it, each reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The thread owns a copy of the socket, and closes it in its own time.
        thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            # The next Trial needs a port that the user chose.
            thread.join(2 if port else 0)
