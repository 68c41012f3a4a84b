"""Fires when a cited span is not the stored text."""

from collections.abc import Iterator

from engine_eval import Finding, Observation, hookimpl


@hookimpl
def name_controls() -> list[str]:
    """The controls that must make this detector fire."""
    return ["shifted-span", "tampered-profile"]


@hookimpl
def detect(observation: Observation) -> Iterator[Finding]:
    """Finds each span in `support` or `conflicts` that does not resolve."""
    cited = [(joint, span) for joint in observation.view.joints for span in joint.cited()]
    for (joint, span), answer in zip(
        cited, observation.resolve([span for _, span in cited]), strict=True
    ):
        if not answer.ok:
            at = span.locator
            message = (
                f"the {at.representation} span {at.start}..{at.end} does not resolve: "
                f"{answer.reason}"
            )
            yield Finding(message, joint.id, span.exhibit_id)
