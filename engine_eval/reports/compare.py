"""What changed between two reports on the same material."""

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import plural
from engine_eval.reports.changes import Change, Effect
from engine_eval.reports.report import Report
from engine_eval.reports.verdict import Problem, Verdict, decide


def compare(old: Report, new: Report) -> tuple[list[Change], Verdict]:
    """The changes, losses first, and a verdict that fails if anything was lost."""
    if old.kind != new.kind:
        raise EvalError(
            f"the reports are not comparable: one is of {old.kind}, the other of {new.kind}"
        )
    material = new.material()
    if differing := [
        name for name, value in old.material().items() if material.get(name, value) != value
    ]:
        raise EvalError(f"the reports are not comparable: they differ in {' and '.join(differing)}")
    changes = sorted(new.changes_since(old), key=lambda change: list(Effect).index(change.effect))
    effects = [change.effect for change in changes]
    gained, lost = effects.count(Effect.GAINED), effects.count(Effect.LOST)
    problems = []
    if lost:
        problems.append(Problem(Exit.FAILED, f"{plural(lost, 'regression')}, {gained} gained"))
    elif Effect.INCONCLUSIVE in effects:
        problems.append(Problem(Exit.UNTRUSTED, f"inconclusive: {changes[0].what}"))
    return changes, decide(f"no regression, {gained} gained", problems)
