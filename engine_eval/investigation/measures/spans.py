"""Span resolution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine_eval._native import Resolution
from engine_eval.contract.models import InvestigationView, SpanView

Resolve = Callable[[Sequence[SpanView]], list[Resolution]]


@dataclass(frozen=True)
class SpanCheck:
    """How many spans were read again from the stored files, and those that failed, each with the
    reason.
    """

    checked: int
    unresolved: list[tuple[SpanView, str]]


def check_spans(view: InvestigationView, resolve: Resolve) -> SpanCheck:
    """Reads again every span of a result that claims to be available."""
    # Marking a span unavailable excuses it, unless a Joint goes on citing it.
    cited = {id(span) for joint in view.joints for span in joint.cited()}
    spans = [
        s
        for s in view.spans()
        if id(s) in cited or s.availability not in ("unavailable", "withheld")
    ]
    return SpanCheck(len(spans), unresolved(spans, resolve))


def unresolved(spans: list[SpanView], resolve: Resolve) -> list[tuple[SpanView, str]]:
    """The spans that do not hold their text, each with the reason."""
    return [
        (span, str(answer.reason))
        for span, answer in zip(spans, resolve(spans), strict=True)
        if not answer.ok
    ]
