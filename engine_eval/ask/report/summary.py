"""What a terminal shows of a report, the verdict aside."""

from collections.abc import Iterator, Sequence

from engine_eval.ask.report.model import AskReport, Measures
from engine_eval.common.text import plural, table

_LINES_SHOWN, _NOTES_SHOWN = 8, 50


def summary_lines(report: AskReport) -> Iterator[str]:
    """The measures by kind, the gate with its first findings, and what was used."""
    rows = [
        _row(kind, measures)
        for kind, measures in {**report.by_kind, "All": report.measures}.items()
    ]
    yield from (
        heading(report),
        "",
        *table([["Kind", "Correct", "Grounded", "95% interval"], *rows]),
        "",
    )
    if misses := list(report.misses.lines() if report.misses else ()):
        yield from (*misses, "")
    yield from citation_lines(report)
    yield f"Gate: {', '.join(f'{clause} {outcome}' for clause, outcome in report.gate.clauses.items())}."
    findings = [
        ": ".join(filter(None, (each.clause, report.label(each), each.message)))
        for each in report.gate.findings
    ]
    yield from _first(findings)
    exercised = [control.ok for control in report.controls if control.ok is not None]
    yield f"Controls: {sum(exercised)} of {len(exercised)} fired."
    yield from report.guard.lines() if report.guard else ()
    if report.crashes:
        yield from ("The agent failed:", *_first(report.crashes))
    if used := usage_line(report):
        yield used
    yield from (f"{note}." for note in report.notes[:_NOTES_SHOWN])
    if len(report.notes) > _NOTES_SHOWN:
        yield f"The report has {plural(len(report.notes) - _NOTES_SHOWN, 'more note')}."
    if left := sum(question.correct is None for question in report.questions):
        yield f"Not asked, and counted as misses above: {plural(left, 'question')}. Add --resume to ask the rest."


def citation_lines(report: AskReport) -> Iterator[str]:
    """How the grounded replies cite, and how many verdicts a person should look at."""
    if (precision := report.measures.citation_precision) and report.text_to_read is not None:
        levels = ", ".join(f"{count:,} by {name}" for name, count in report.citation_levels.items())
        yield (
            f"Grounded: {levels}. {precision.value:.0%} of citations hold a needed fact; "
            f"a typical reply takes {report.text_to_read:,} characters to check."
        )
    if unsure := sum(each.unsure for each in report.questions):
        where = "review.csv" if len(report.trials) == 1 else "each Trial's review.csv"
        how = "" if report.trials[0].world else " Copy your verdicts to the suite's rulings.csv."
        yield f"{plural(unsure, 'close call')}, listed in {where}.{how}"


def heading(report: AskReport) -> str:
    """Who was asked what."""
    model = f", with the model {report.model}" if report.model else ""
    cases = list(dict.fromkeys(trial.variant for trial in report.trials))
    where = (
        plural(len(cases), "Case")
        if len(cases) > 1
        else cases[0]
        if report.trials[0].world
        else "your suite"
    )
    trials = f" in {len(report.trials):,} Trials" if len(report.trials) > len(cases) else ""
    return f"Agent: {report.agent}{model}. {plural(len(report.questions), 'question')} on {where}{trials}."


def usage_line(report: AskReport) -> str | None:
    """None if no call was recorded."""
    usage = report.usage
    if not (usage.tool_calls or usage.model_calls):
        return None
    about = "about " if usage.estimated else ""
    tokens = (
        f" ({about}{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out)"
        if usage.model_calls
        else ""
    )
    return f"Used: {plural(usage.tool_calls, 'tool call')}, {plural(usage.model_calls, 'model call')}{tokens}."


def _row(kind: str, measures: Measures) -> list[str]:
    grounded = measures.grounded
    return [
        kind,
        str(measures.correct),
        str(grounded),
        f"{grounded.low:.2f} to {grounded.high:.2f}",
    ]


def _first(lines: Sequence[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_LINES_SHOWN])
    if len(lines) > _LINES_SHOWN:
        yield f"  The report has the other {len(lines) - _LINES_SHOWN:,}."
