"""Gives each reply on a suite the traits of its question, and the cause that a miss shows."""

from collections.abc import Sequence

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.traits import FOR_ANOTHER_DATE, FROM_A_SIBLING, NOT_THE_PASSAGE, traits_of
from engine_eval.ask.replies.judge import Scored
from engine_eval.reports.misses import QuestionOutcome


def outcomes_of(case: QuestionCase, scored: Sequence[Scored]) -> dict[str, QuestionOutcome]:
    """Returns them by id. A question that was never put has none, and nor has one of a world."""
    asked = [] if case.key.world else [each for each in scored if each.attempt]
    traits = traits_of(case.evidence, [each.question for each in asked])
    return {
        each.question.id: QuestionOutcome(
            traits=traits[each.question.id],
            missed=not each.grounded,
            cause=None if each.grounded else _cause(each),
        )
        for each in asked
    }


def _cause(scored: Scored) -> str | None:
    if scored.rival:
        return FOR_ANOTHER_DATE if scored.rival.role == "another date" else FROM_A_SIBLING
    cited = {file for each in scored.citing.cited for file in each.files}
    lacking = {need.passages[0].source for need in scored.support.missing}
    return None if cited.isdisjoint(lacking) else NOT_THE_PASSAGE
