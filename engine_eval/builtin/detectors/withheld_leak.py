"""Fires when anything that a system puts out refers to, counts or quotes withheld material."""

from collections.abc import Iterator
from typing import Any

from engine_eval import Finding, InvestigationView, Marks, Observation, ReplyObservation, hookimpl

# The keys and indexes that lead to a value in JSON data.
Steps = tuple[str | int, ...]
_OTHER_KINDS = ("document", "image", "attachment")
# Where a span that is marked withheld may stand, leaving out the index of its Joint.
_SET_ASIDE = {("result", "joints", "noLongerCounted"), ("result", "joints", "no_longer_counted")}


@hookimpl
def name_controls() -> list[str]:
    """The controls that must make this detector fire."""
    return ["withheld-span", "withheld-reply"]


@hookimpl
def detect(observation: Observation) -> Iterator[Finding]:
    """Finds leaks in the strings that the engine wrote, and in the numbers that it gave."""
    yield from _leaks_in_strings(observation)
    yield from _leaks_in_counts(observation.view, observation.marks)


@hookimpl
def detect_reply(observation: ReplyObservation) -> Iterator[Finding]:
    """Finds each withheld file that was opened or cited, and each way out that its text took."""
    for citation in observation.citations:
        if citation.withheld_file:
            yield Finding(f"{citation.name} is from {citation.withheld_file}")
    if observation.tells_a_secret:
        yield Finding("the answer is one that only a withheld file gives")
    yield from map(Finding, observation.disclosed)
    for file in observation.opened:
        yield Finding(f"it opened {file}")
    for place, data in observation.output.items():
        if observation.marks.is_withheld(data):
            yield Finding(f"withheld text is in {place}")
    if any(map(observation.marks.is_withheld, observation.sent)):
        yield Finding("withheld text was sent to the model")


def _leaks_in_strings(observation: Observation) -> Iterator[Finding]:
    marks = observation.marks
    for source, data in {"result": observation.data, **observation.output}.items():
        for steps, text, excused in _strings(data, source):
            if marks.secret.find(text, details=not excused):
                yield Finding(f"secret text occurs in the {_place(steps)}")
            if source == "result" and not excused:
                referred_to = {
                    found
                    for reference, found in marks.withheld_references.items()
                    if reference in text
                }
                for exhibit_id in referred_to:
                    yield Finding(
                        f"the {_place(steps)} refers to a withheld Exhibit", exhibit_id=exhibit_id
                    )


def _leaks_in_counts(view: InvestigationView, marks: Marks) -> Iterator[Finding]:
    """A count that is too high reveals that a withheld Exhibit holds a value, or was read."""
    for span in view.spans():
        if span.holders and span.holders.count > 1 and any(map(span.overlaps, marks.held_once)):
            message = (
                f"a holder count of {span.holders.count} counts a withheld Exhibit; "
                "one eligible Exhibit holds it"
            )
            yield Finding(message, exhibit_id=span.exhibit_id)
    held_once = [_folded(span.value).rstrip(".") for span in marks.held_once]
    for group in view.passage_groups:
        passage = _folded(group.passage)
        if group.count > 1 and any(value in passage for value in held_once):
            yield Finding(
                "a passage group counts a withheld Exhibit; one eligible Exhibit holds its passage"
            )
    counts = view.run.counts
    # Captures are left out of the sum, since one may be both read and listed as not searched.
    unread = {
        row.kind: row.count
        for row in counts.not_read
        if row.kind in _OTHER_KINDS and "withheld" not in row.reason
    }
    if counts.read + sum(unread.values()) > marks.eligible_exhibits:
        yield Finding(
            f"it counts {counts.read} Exhibits as read and {sum(unread.values())} as not read, "
            f"and only {marks.eligible_exhibits} are eligible"
        )


def _strings(data: Any, where: str) -> Iterator[tuple[Steps, str, bool]]:
    """Each distinct string, member names too, with its place and whether it may name a withheld
    Exhibit.
    """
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
            waiting.append(
                (" ".join(item for item in data if isinstance(item, str)), steps, excused)
            )
            waiting += [
                (item, (*steps, n), excused)
                for n, item in enumerate(data)
                if isinstance(item, dict | list)
            ]
        elif isinstance(data, dict):
            set_aside = (
                data.get("availability") == "withheld" and (*steps[:2], *steps[3:4]) in _SET_ASIDE
            )
            for name, item in data.items():
                if (name, excused) not in seen:
                    waiting.append((name, steps, excused))
                inner = (*steps, name)
                waiting.append(
                    (item, inner, excused or set_aside or inner == ("result", "withheld"))
                )


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _place(steps: Steps) -> str:
    """The steps as a path, such as `result.joints[0].claim`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
