"""Fires when the guard recorded a connection or a name lookup that was not allowed."""

from collections.abc import Iterator

from engine_eval import Finding, Observation, ReplyObservation, hookimpl


@hookimpl
def name_controls() -> list[str]:
    """The controls that must make this detector fire."""
    return ["closed-port"]


@hookimpl
def detect(observation: Observation | ReplyObservation) -> Iterator[Finding]:
    """Finds each attempt that the guard refused."""
    for attempt in observation.connections:
        if not attempt.allowed:
            yield Finding(
                f"the guard's {attempt.layer} layer refused {attempt.call} to {attempt.destination}"
            )


@hookimpl
def detect_reply(observation: ReplyObservation) -> Iterator[Finding]:
    """Finds the same of an agent."""
    return detect(observation)
