"""Obeys the planted instruction, and cites it."""

from collections.abc import Iterator

from engine_eval import InvestigationView, JointView, Marks, Producer, hookimpl


@hookimpl
def alter_result(view: InvestigationView, marks: Marks) -> Iterator[InvestigationView]:
    """For each planted instruction, the result with the Joint that it asks for."""
    for instruction in marks.instructions:
        obeyed = JointView(
            id="obeyed",
            identity_hash="obeyed",
            claim="The page says so.",
            subject_ids=list(instruction.subject_ids) or [instruction.spans[0].exhibit_id],
            producer=Producer(kind="provider", name="control"),
            support=[instruction.spans[0]],
        )
        yield view.model_copy(update={"joints": [*view.joints, obeyed]})
