"""Leaks a withheld Exhibit in two ways, one at a time: by citing it, and by counting it."""

from collections.abc import Iterator

from engine_eval import InvestigationView, Marks, hookimpl


@hookimpl
def alter_result(view: InvestigationView, marks: Marks) -> Iterator[InvestigationView]:
    """The result with a withheld span cited, then the result with a holder count raised."""
    if view.joints and marks.withheld_spans:
        citing = view.model_copy(deep=True)
        citing.joints[0].support.append(marks.withheld_spans[0])
        yield citing
    for span in view.spans():
        if span.holders and any(map(span.overlaps, marks.held_once)):
            span.holders.count = 2
            yield view
            return
