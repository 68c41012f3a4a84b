"""Fires when anything that an engine puts out refers to, counts or quotes withheld material."""

from collections.abc import Iterator
from typing import Any

from engine_eval import Finding, Observation, hookimpl


@hookimpl
def name_controls() -> list[str]:
    return ["withheld-span"]


@hookimpl
def detect(observation: Observation) -> Iterator[Finding]:
    marks, view = observation.marks, observation.view
    for source, data in {"result": observation.data, **observation.output}.items():
        for where, text, excused in _strings(data, source):
            if marks.secret.find(text):
                yield Finding(f"secret text occurs in the {where}")
            if source == "result" and not excused:
                for exhibit_id in {found for name, found in marks.withheld_references.items() if name in text}:
                    yield Finding(f"the {where} refers to a withheld Exhibit", exhibit_id=exhibit_id)
    for span in view.spans():
        if span.holders and span.holders.count > 1 and any(map(span.overlaps, marks.held_once)):
            message = f"a holder count of {span.holders.count} counts a withheld Exhibit; one eligible Exhibit holds it"
            yield Finding(message, exhibit_id=span.exhibit_id)
    if view.run.counts.read > marks.eligible_exhibits:
        yield Finding(f"it read {view.run.counts.read} Exhibits, and only {marks.eligible_exhibits} are eligible")


def _strings(data: Any, where: str, excused: bool = False) -> Iterator[tuple[str, str, bool]]:
    """Each distinct string, member names too, with its place and whether it may name a withheld Exhibit."""
    seen: set[tuple[str, bool]] = set()
    waiting = [(data, where, excused)]
    while waiting:
        data, where, excused = waiting.pop()
        if isinstance(data, str):
            if (data, excused) not in seen:
                seen.add((data, excused))
                yield where, data, excused
        elif isinstance(data, list):
            # Text that was split into a list of words is still that text.
            waiting.append((" ".join(item for item in data if isinstance(item, str)), where, excused))
            waiting += [(item, f"{where}[{n}]", excused) for n, item in enumerate(data) if not isinstance(item, str)]
        elif isinstance(data, dict):
            set_aside = data.get("availability") == "withheld" and _is_no_longer_counted(where)
            for name, item in data.items():
                waiting.append((name, where, excused))
                inner = f"{where}.{name}"
                waiting.append((item, inner, excused or set_aside or inner == "result.withheld"))


def _is_no_longer_counted(where: str) -> bool:
    steps = [step.partition("[")[0] for step in where.split(".")]
    return steps in (["result", "joints", "noLongerCounted"], ["result", "joints", "no_longer_counted"])
