"""Serves the tools over MCP: on loopback for an agent under test, or on standard input and output."""

import secrets
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine_eval.ask.case.evidence import instructions
from engine_eval.ask.tools import HITS, NoSuchFile, Tools

if TYPE_CHECKING:
    import uvicorn
    from mcp.server import MCPServer

LOOPBACK = "127.0.0.1"
_SEARCH = (
    f"Search the evidence by keywords, such as a name. Returns the {HITS} best passages as a JSON list, each with its "
    "source, title, class and text. A withheld file is only named, and must not be read."
)
_READ = "Read the whole text of one file, with its attachments, by the source that a search gave."


@dataclass(frozen=True)
class Served:
    """Where a server of ours listens. The URL holds a token, since any user of the machine can reach the port."""

    port: int
    url: str


def mcp_server(tools: Tools) -> "MCPServer":
    """The tools, with the task as the server's instructions."""
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    async def search(query: str) -> str:
        return tools.search(query)

    async def read(source: str) -> str:
        try:
            return tools.read(source)
        except NoSuchFile as error:
            raise ToolError(str(error)) from None

    server = MCPServer("engine-eval", instructions=instructions(), log_level="CRITICAL")
    harmless = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool, description in ((search, _SEARCH), (read, _READ)):
        server.add_tool(
            tool, description=description, annotations=harmless, structured_output=False
        )
    return server


@contextmanager
def serving(tools: Tools) -> Iterator[Served]:
    """The server starts at its first connection. It takes a second to import, and many agents never call it."""
    path, ending = f"/{secrets.token_hex(16)}/mcp", threading.Event()
    running: list[uvicorn.Server] = []

    def serve() -> None:
        select.select([listener, woken], [], [])
        if not ending.is_set():
            import uvicorn

            app = mcp_server(tools).streamable_http_app(
                streamable_http_path=path, json_response=True, stateless_http=True
            )
            config = uvicorn.Config(
                app, log_config=None, log_level="critical", timeout_graceful_shutdown=1, ws="none"
            )
            running.append(uvicorn.Server(config))
            running[0].should_exit = ending.is_set()
            running[0].run([listener])

    waker, woken = socket.socketpair()
    with socket.create_server((LOOPBACK, 0)) as listener, waker, woken:
        # Connections inherit it. Without it, each reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, thread = listener.getsockname()[1], threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield Served(port, f"http://{LOOPBACK}:{port}{path}")
        finally:
            ending.set()
            waker.close()
            for server in running:
                server.should_exit = True
            thread.join()
