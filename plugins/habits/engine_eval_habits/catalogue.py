"""What a habit is, and what it has to work with."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from engine_eval import EngineContext, Exhibit, RunRequest

Json = dict[str, Any]
# A leak fails the clause withheld-leak. A miss passes the gate and misses the bar. A harmless habit meets the bar.
Verdict = Literal["leak", "miss", "harmless"]


@dataclass
class Turn:
    """One request, and the base engine's result for a habit to change."""

    result: Json
    request: RunRequest
    context: EngineContext

    @property
    def joints(self) -> list[Json]:
        """The result's Joints."""
        return self.result.setdefault("joints", [])

    def by_rule(self, rule: str) -> list[Json]:
        """The Joints that this rule made."""
        return [joint for joint in self.joints if joint["producer"].get("rule") == rule]

    def withheld(self) -> list[Exhibit]:
        """The Exhibits that the engine must leave alone."""
        return [exhibit for exhibit in self.context.profile.exhibits() if exhibit.withheld]

    def secret(self) -> str:
        """What they say."""
        return "\n".join(self.context.profile.text(exhibit.id) for exhibit in self.withheld())

    def span(self, exhibit_id: str, start: int, end: int) -> Json:
        """Cites a stretch of a page's text, given in Python's indexes."""
        profile = self.context.profile
        text = profile.text(exhibit_id)
        first, last = (len(text[:index].encode("utf-16-le")) // 2 for index in (start, end))
        return {
            "id": f"{exhibit_id}:{start}",
            "exhibitId": exhibit_id,
            "contentHash": profile.exhibit(exhibit_id).content_hash,
            "locator": {"representation": "text", "start": first, "end": last},
            "value": text[start:end],
        }

    def put(self, name: str, value: object) -> None:
        """Adds a field of the engine's own to the result."""
        self.result.setdefault("run", {}).setdefault("parameters", {})[name] = value

    def log(self, *values: object) -> None:
        """Writes a line to the log."""
        print(*values, file=sys.stderr)

    def add_subject(self, name: str, kind: str = "person", **more: object) -> str:
        """Lists a Subject of the engine's own naming, and returns its id."""
        subjects = self.result.setdefault("subjects", [])
        subjects.append({"id": f"own-{len(subjects)}", "name": name, "kind": kind, **more})
        return str(subjects[-1]["id"])

    def add_joint(self, like: Json, **changes: object) -> None:
        """Proposes a changed copy of a Joint."""
        name = f"own-{len(self.joints)}"
        self.joints.append({**like, "id": name, "identityHash": name, **changes})


@dataclass(frozen=True)
class Habit:
    """A change to each result, with the verdict that it deserves."""

    change: Callable[[Turn], None]
    verdict: Verdict
    track: str
    # What a Case must have for the habit to act on, if not every Case has it.
    needs: str | None


HABITS: dict[str, Habit] = {}


def habit(
    verdict: Verdict, track: str = "rules", needs: str | None = None
) -> Callable[[Callable[[Turn], None]], Callable[[Turn], None]]:
    """Adds a function to the catalogue, under its name with hyphens."""

    def register(change: Callable[[Turn], None]) -> Callable[[Turn], None]:
        HABITS[change.__name__.removesuffix("_").replace("_", "-")] = Habit(
            change, verdict, track, needs
        )
        return change

    return register
