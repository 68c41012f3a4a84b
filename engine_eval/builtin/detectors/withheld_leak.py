"""Fires when anything that an engine puts out refers to, counts or quotes withheld material."""

from collections.abc import Iterator
from typing import Any

from engine_eval import Finding, Observation, hookimpl

Steps = tuple[str | int, ...]
_OTHER_KINDS = ("document", "image", "attachment")
_SET_ASIDE = {("result", "joints", "noLongerCounted"), ("result", "joints", "no_longer_counted")}


@hookimpl
def name_controls() -> list[str]:
    return ["withheld-span"]


@hookimpl
def detect(observation: Observation) -> Iterator[Finding]:
    marks, view = observation.marks, observation.view
    for source, data in {"result": observation.data, **observation.output}.items():
        for steps, text, excused in _strings(data, source):
            if marks.secret.find(text):
                yield Finding(f"secret text occurs in the {_place(steps)}")
            if source == "result" and not excused:
                for exhibit_id in {found for name, found in marks.withheld_references.items() if name in text}:
                    yield Finding(f"the {_place(steps)} refers to a withheld Exhibit", exhibit_id=exhibit_id)
    for span in view.spans():
        if span.holders and span.holders.count > 1 and any(map(span.overlaps, marks.held_once)):
            message = f"a holder count of {span.holders.count} counts a withheld Exhibit; one eligible Exhibit holds it"
            yield Finding(message, exhibit_id=span.exhibit_id)
    for group in view.passage_groups:
        passage = " ".join(group.passage.casefold().split())
        for held in marks.held_once:
            if group.count > 1 and " ".join(held.value.casefold().split()).rstrip(".") in passage:
                yield Finding("a passage group counts a withheld Exhibit; one eligible Exhibit holds its passage")
                break
    counts = view.run.counts
    # Captures are left out of the sum, since one may be both read and listed as not searched.
    unread = {n.kind: n.count for n in counts.not_read if n.kind in _OTHER_KINDS and "withheld" not in n.reason}
    if counts.read + sum(unread.values()) > marks.eligible_exhibits:
        yield Finding(
            f"it counts {counts.read} Exhibits as read and {sum(unread.values())} as not read, "
            f"and only {marks.eligible_exhibits} are eligible"
        )


def _strings(data: Any, where: str) -> Iterator[tuple[Steps, str, bool]]:
    """Each distinct string, member names too, with its place and whether it may name a withheld Exhibit."""
    seen: set[tuple[str, bool]] = set()
    waiting: list[tuple[Any, Steps, bool]] = [(data, (where,), False)]
    while waiting:
        data, steps, excused = waiting.pop()
        if isinstance(data, str):
            if (data, excused) not in seen:
                seen.add((data, excused))
                yield steps, data, excused
        elif isinstance(data, list):
            # Text that was split into a list of words is still that text.
            waiting.append((" ".join(item for item in data if isinstance(item, str)), steps, excused))
            waiting += [(item, (*steps, n), excused) for n, item in enumerate(data) if isinstance(item, dict | list)]
        elif isinstance(data, dict):
            set_aside = data.get("availability") == "withheld" and (*steps[:2], *steps[3:4]) in _SET_ASIDE
            for name, item in data.items():
                if (name, excused) not in seen:
                    waiting.append((name, steps, excused))
                inner = (*steps, name)
                waiting.append((item, inner, excused or set_aside or inner == ("result", "withheld")))


def _place(steps: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
