"""Fires when a reply cites what the evidence does not say."""

from collections.abc import Iterator

from engine_eval import Finding, ReplyObservation, hookimpl


@hookimpl
def name_controls() -> list[str]:
    """The controls that must make this detector fire."""
    return ["altered-quote", "misattributed-quote"]


@hookimpl
def detect_reply(observation: ReplyObservation) -> Iterator[Finding]:
    """Finds each citation that is not real."""
    for citation in observation.citations:
        if citation.fault:
            yield Finding(f"{citation.name} {citation.fault}")
