"""Moves one cited span by one code unit."""

from collections.abc import Iterator

from engine_eval import InvestigationView, hookimpl


@hookimpl
def alter_result(view: InvestigationView) -> Iterator[InvestigationView]:
    """The result with one supporting span moved, if it has any."""
    # A value of one repeated character could still fit after the move.
    spans = (span for joint in view.joints for span in joint.support if len(set(span.value)) > 1)
    if span := next(spans, None):
        span.locator.start += 1
        span.locator.end += 1
        yield view
