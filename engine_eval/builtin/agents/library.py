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


class EvidenceTools:
    """The tools. It shows nothing that is withheld, or is not for the user who asks."""

    def __init__(self, context: AgentContext) -> None:
        entries = map(json.loads, (context.evidence / "index.jsonl").read_bytes().splitlines())
        self._open = {entry["source"]: entry for entry in entries if not entry["withheld"]}
        self._url = context.mcp_url
        self.tools: list[str] = json.loads(post(f"{self._url}/tools", {})[1])

    def call(self, tool: str, arguments: object) -> str:
        """Calls any other tool, and returns what it says."""
        return post(f"{self._url}/{tool}", arguments)[1]

    def search(self, query: str, user: str | None) -> list[FoundPassage]:
        """Returns the best passages first."""
        hits = json.loads(post(f"{self._url}/search", {"query": query})[1])
        return [
            FoundPassage(hit["source"], hit["text"], bool(hit["class"]))
            for hit in hits
            if self._may_read(hit["source"], user)
        ]

    def read(self, source: str, user: str | None) -> FoundPassage | None:
        """Returns the whole file, if the index lists this very source as open to the user."""
        if not self._may_read(source, user):
            return None
        status, text = post(f"{self._url}/read", {"source": source})
        return (
            FoundPassage(source, text, bool(self._open[source]["class"])) if status == 200 else None
        )

    def _may_read(self, source: str, user: str | None) -> bool:
        if source not in self._open:
            return False
        readers = self._open[source].get("readers")
        return readers is None or (user or "").casefold() in map(str.casefold, readers)
