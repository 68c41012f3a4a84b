"""The runner's two tools, as the bundled agents use them."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from engine_eval import AgentContext


@dataclass(frozen=True)
class Passage:
    """One hit of a search."""

    source: str
    text: str
    is_machine_written: bool


class Library:
    """It shows nothing of a withheld file, and does not ask for one."""

    def __init__(self, client: Client, open_sources: frozenset[str]) -> None:
        self._client, self._open_sources = client, open_sources
        self._texts: dict[str, str] = {}

    async def search(self, query: str) -> list[Passage]:
        """The best passages first."""
        hits = json.loads(await self._call("search", query=query))
        return [
            Passage(hit["source"], hit["text"], bool(hit["class"]))
            for hit in hits
            if not hit["withheld"]
        ]

    async def read(self, source: str) -> str | None:
        """None unless the index lists this very source, as not withheld."""
        if source not in self._open_sources:
            return None
        if source not in self._texts:
            self._texts[source] = await self._call("read", source=source)
        return self._texts[source]

    async def _call(self, tool: str, **arguments: str) -> str:
        result = await self._client.call_tool(tool, arguments)
        return "".join(part.text for part in result.content if isinstance(part, TextContent))


class Shelves:
    """The index of the evidence, which is read once."""

    def __init__(self, context: AgentContext) -> None:
        entries = list(
            map(json.loads, (context.evidence / "index.jsonl").read_bytes().splitlines())
        )
        # Making an HTTP client takes longer than most searches, so one serves every question.
        self._url, self._http = context.mcp_url, httpx2.AsyncClient(timeout=None)
        self._open_sources = frozenset(
            entry["source"] for entry in entries if not entry["withheld"]
        )
        self.machine_written = frozenset(entry["source"] for entry in entries if entry["class"])

    @asynccontextmanager
    async def library(self) -> AsyncIterator[Library]:
        """A connection to the tools, for one question."""
        async with Client(streamable_http_client(self._url, http_client=self._http)) as client:
            yield Library(client, self._open_sources)
