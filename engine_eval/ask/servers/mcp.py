"""Offers the tools over MCP."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from engine_eval.ask.servers.tools import ToolRefusal, Tools

# A common client keeps only the first 2,048 characters, so these are shorter than an export's.
_INSTRUCTIONS = Path(__file__).parent.with_name("templates") / "server_instructions.md"


def mcp_server(tools: Tools) -> MCPServer:
    """Returns a server with the tools, and with the task as its instructions."""
    instructions = _INSTRUCTIONS.read_text(encoding="utf-8")
    server = MCPServer("engine-eval", instructions=instructions, log_level="CRITICAL")
    harmless = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for name, tool in tools.offered().items():
        server.add_tool(
            _showing_refusals(tool),
            description=getdoc(tool),
            annotations=harmless if name in ("search", "read") else None,
            structured_output=False,
        )
    return server


def _showing_refusals(tool: Callable[..., str]) -> Callable[..., str]:
    @wraps(tool)
    def call(**arguments: str) -> str:
        try:
            return tool(**arguments)
        except ToolRefusal as refusal:
            raise ToolError(str(refusal)) from None

    return call
