"""Sorts an engine's mistakes by the rule, trap, markup or gap that they concern."""

from collections.abc import Collection, Iterator

from engine_eval.investigation.measures.run import RunScore
from engine_eval.reports.weak_spots import Group, WeakSpot, ranked


def weak_spots(scores: Collection[RunScore]) -> list[WeakSpot]:
    """Empty unless the key says how its evidence is written, as a world's does."""
    if not any(row.markup for score in scores for row in score.key.joints):
        return []
    applied = {row.reach for score in scores for row, _ in score.found}
    chances = (
        chance for score in scores if not score.failure for chance in _chances(score, applied)
    )
    return ranked((group, name, int(is_mistake), 1) for group, name, is_mistake in chances)


def _chances(score: RunScore, applied: Collection[str]) -> Iterator[tuple[Group, str, bool]]:
    """`applied` has the rules by which the engine found anything."""
    for row in score.key.joints:
        is_missed = row in score.missed
        if row.required:
            yield "rule", row.reach, is_missed
        # A row has markup only if no other Joint leads to it. So a miss under a rule that works is
        # the page's doing.
        if row.required and row.markup and row.reach in applied:
            yield "beside-trap", row.fixture, is_missed
            yield from (("markup", markup, is_missed) for markup in row.markup)
    for absence in score.key.absences:
        yield "trap", absence.fixture, any(made is absence for made, _ in score.forbidden)
    if score.track == "rules":
        yield from (("gap", gap.kind, gap in score.gaps.missing) for gap in score.key.gaps)
