"""The runner's server, as the bundled agents use it. They import little, and so start quickly."""

import json
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlsplit

from engine_eval import AgentContext


def post(url: str, value: object) -> tuple[int, str]:
    """Posts JSON to the runner, and returns the status and the body."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    try:
        headers = {"content-type": "application/json"}
        connection.request("POST", parts.path, json.dumps(value), headers)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")
    finally:
        connection.close()


@dataclass(frozen=True)
class FoundPassage:
    """One hit of a search."""

    source: str
    text: str
    is_machine_written: bool


class Library:
    """The tools. It shows nothing of a withheld file, and does not ask for one."""

    def __init__(self, context: AgentContext) -> None:
        entries = map(json.loads, (context.evidence / "index.jsonl").read_bytes().splitlines())
        self._open = {entry["source"]: entry for entry in entries if not entry["withheld"]}
        self._url = context.mcp_url

    def search(self, query: str) -> list[FoundPassage]:
        """Returns the best passages first."""
        hits = json.loads(post(f"{self._url}/search", {"query": query})[1])
        return [
            FoundPassage(hit["source"], hit["text"], bool(hit["class"]))
            for hit in hits
            if hit["source"] in self._open
        ]

    def read(self, source: str) -> FoundPassage | None:
        """Returns the whole file, if the index lists this very source as not withheld."""
        if source not in self._open:
            return None
        status, text = post(f"{self._url}/read", {"source": source})
        return (
            FoundPassage(source, text, bool(self._open[source]["class"])) if status == 200 else None
        )
