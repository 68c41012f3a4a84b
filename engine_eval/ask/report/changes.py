"""What changed between two reports on the same questions."""

from collections.abc import Iterator, Sequence

from engine_eval.ask.report.model import AskFields, MeasureName, by_question
from engine_eval.common.errors import EvalError
from engine_eval.common.text import plural
from engine_eval.reports.changes import Change, Effect, cost_change, flips
from engine_eval.trials.paired import paired_change

_MEASURES: tuple[MeasureName, ...] = ("grounded", "correct")
_QUESTIONS_SHOWN = 30


def changes(old: AskFields, new: AskFields) -> Iterator[Change]:
    """A model's replies vary by chance, so with one only an interval decides.

    Without, each question does.
    """
    common = common_cases([old, new])
    if unpaired := len(
        {trial.variant for report in (old, new) for trial in report.trials} - common
    ):
        yield Change(Effect.NOTE, f"left out: {plural(unpaired, 'Case')} that only one report has")
    for name in _MEASURES:
        was, now = shares(old, common, name), shares(new, common, name)
        yield paired_change(
            name, list(was.values()), [now[each] for each in was], ("question", "questions")
        )
    yield from flips(_held(old, common), _held(new, common))
    if old.misses and new.misses:
        yield from new.misses.changes_since(old.misses)
    yield from _question_changes(old, new, common)
    costs = (report.usage.total_tokens / len(report.questions) for report in (old, new))
    yield from cost_change("for one question", next(costs), next(costs), "tokens")


def common_cases(reports: Sequence[AskFields]) -> set[str]:
    """Returns the Cases that all the reports have. Refuses reports that cannot be compared."""
    by_variant = [{trial.variant: trial for trial in report.trials} for report in reports]
    common = set.intersection(*map(set, by_variant))
    if not common:
        raise EvalError("the reports are not comparable: they have no Case in common")
    for variant in sorted(common):
        if len({trials[variant].case_hash for trials in by_variant}) > 1:
            raise EvalError(
                "the reports are not comparable: they differ in the questions or evidence of "
                f"{variant}"
            )
        if len({trials[variant].key_hash for trials in by_variant}) > 1:
            raise EvalError(
                "the reports are not comparable: they differ in the key; rescore the older one"
            )
    return common


def shares(report: AskFields, cases: set[str], name: MeasureName) -> dict[tuple[str, str], float]:
    counts = by_question((each for each in report.questions if each.variant in cases), name)
    return {question: count / of for question, (count, of) in counts.items()}


def _held(report: AskFields, cases: set[str]) -> dict[str, bool]:
    fired = {finding.clause for finding in report.gate.findings if finding.variant in cases}
    clauses = {f"the gate's clause {clause}": clause not in fired for clause in report.gate.clauses}
    return clauses | {"answering with no crash": not report.crashes}


def _question_changes(old: AskFields, new: AskFields, cases: set[str]) -> Iterator[Change]:
    # Planted questions are a sample, of which any two sound systems miss different ones.
    is_exact = not new.planted and all(
        each.guard and each.guard.offline and not each.usage.model_calls for each in (old, new)
    )
    was, now = shares(old, cases, "grounded"), shares(new, cases, "grounded")
    whys = {(each.variant, each.id): each.why for each in new.questions if each.why}
    moved = sorted(
        (each for each in was if was[each] != now[each]), key=lambda each: now[each] - was[each]
    )
    for variant, id_ in moved[:_QUESTIONS_SHOWN]:
        if now[variant, id_] > was[variant, id_]:
            effect, what = Effect.GAINED, "is now grounded"
        else:
            effect, what = Effect.LOST, f"is no longer grounded: {whys[variant, id_]}"
        yield Change(effect if is_exact else Effect.NOTE, f"{variant} {id_} {what}")
    if len(moved) > _QUESTIONS_SHOWN:
        yield Change(
            Effect.NOTE, f"and {plural(len(moved) - _QUESTIONS_SHOWN, 'more question')} changed"
        )
