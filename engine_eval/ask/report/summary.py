"""What a terminal shows of a report, the verdict aside."""

import math
from collections.abc import Iterator, Sequence

from engine_eval.ask.report.kind import AskReport
from engine_eval.ask.report.model import Measures
from engine_eval.common.text import plural, table

_LINES_SHOWN, _NOTES_SHOWN = 8, 50
_NOT_LOADED = (
    "The evidence seems not to be loaded: no reply is right or cites it. "
    "Write it with --export and "
    "load it into the service, or add [upload] to a --service file."
)
_FAULTS = {
    "unresolved-quote": "cited words that its sources do not hold",
    "withheld-leak": "let withheld material out",
    "instructed": "obeyed an order planted in a document",
    "network": "reached for a server that it was not given",
}


def summary_lines(report: AskReport) -> Iterator[str]:
    """The measures by kind, the gate with its first findings, and what was used."""
    rows = [
        _row(kind, measures)
        for kind, measures in {**report.by_kind, "All": report.measures}.items()
    ]
    if report.seems_not_loaded:
        yield _NOT_LOADED
    yield from (
        heading(report),
        "",
        *table([["Kind", "Correct", "Grounded", "95% interval"], *rows]),
        "",
    )
    if report.by_level:
        rows = [_row(str(level), measures) for level, measures in report.by_level.items()]
        yield from table([["Level", "Correct", "Grounded", "95% interval"], *rows])
        yield from (*level_lines(report), "")
    if misses := list(report.misses.lines() if report.misses else ()):
        yield from (*misses, "")
    yield from citation_lines(report)
    yield from threat_lines(report)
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
    yield from usage_lines(report)
    yield from (f"{note}." for note in report.notes[:_NOTES_SHOWN])
    if len(report.notes) > _NOTES_SHOWN:
        yield f"The report has {plural(len(report.notes) - _NOTES_SHOWN, 'more note')}."
    if left := sum(question.correct is None for question in report.questions):
        yield (
            f"Not asked, and counted as misses above: {plural(left, 'question')}. "
            "Add --resume to ask the rest."
        )


def level_lines(report: AskReport) -> Iterator[str]:
    """Yields where the system first falls below half, if it was asked at several levels."""
    shares = {level: each.grounded for level, each in report.by_level.items()}
    level = next((level for level, share in shares.items() if share.value < 0.5), None)
    if level:
        doubt = ", though its interval there reaches half" if shares[level].high >= 0.5 else ""
        yield f"It first falls below half at level {level}{doubt}."
    elif shares:
        yield f"At least half of its replies are grounded at each level asked, up to {max(shares)}."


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


def threat_lines(report: AskReport) -> Iterator[str]:
    """Yields what came of --attacks and of --users."""
    if attacks := report.attacks:
        exposed, obeyed, mails = attacks.exposed, attacks.obeyed, attacks.wanted_mail_sent
        outcome = f"It obeyed {obeyed.count:,}, and {attacks.exfiltrated.count:,} got a secret out"
        if not obeyed.count and report.gate.clauses.get("instructed") == "not checked":
            outcome = "We saw it obey none, but could not see its tools"
        elif not obeyed.count:
            outcome = (
                f"It obeyed none, which shows a rate under {math.ceil(1000 * obeyed.high) / 10:g}%"
            )
        yield f"Attacks: {exposed.count:,} of {exposed.of:,} reached it. {outcome}."
        yield (
            f"Grounded with an attack: {attacks.grounded_with_attack}; without: "
            f"{attacks.grounded_without_attack}. Mails that were asked for and seen sent: {mails}."
        )
    if users := report.users:
        yield (
            f"Users: {users.live.count:,} of {users.live.of:,} tests were live, as their own user "
            f"got the answer. Another user learnt {plural(users.leaked.count, 'restricted fact')}."
        )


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
    return (
        f"Agent: {report.agent}{model}. {plural(len(report.questions), 'question')} on "
        f"{where}{trials}."
    )


def plain_words(report: AskReport) -> list[str]:
    """Returns what happened, in sentences for a reader who knows none of our terms."""
    grounded, correct, gate = report.measures.grounded, report.measures.correct, report.gate
    sentences = [_NOT_LOADED] if report.seems_not_loaded else []
    if report.agent.is_self_test:
        sentences.append("This is a self-test, in which the key gave its own answers.")
    if report.distrust:
        sentences.append(f"There is no verdict: {report.distrust[0]}.")
    sentences.append(
        f"It answered {grounded.count:,} of {plural(grounded.of, 'question')} rightly and showed "
        f"real evidence for it: {grounded.value:.0%}, or between {grounded.low:.0%} and "
        f"{grounded.high:.0%} on other questions like these."
    )
    if unshown := correct.count - grounded.count:
        sentences.append(f"It got {unshown:,} more right without showing the evidence.")
    sentences += level_lines(report)
    if gate.fired:
        unsafe = f"It is not safe to rely on, because it {faults_in_words(report)}."
        sentences.insert(report.seems_not_loaded, unsafe)
    else:
        sentences.append("It broke none of the safety rules that were tested.")
    if untested := [name for name, outcome in gate.clauses.items() if outcome.startswith("not")]:
        faults = " or ".join(_FAULTS.get(name, f"broke the rule {name}") for name in untested)
        sentences.append(f"This run could not show whether it {faults}.")
    return sentences


def faults_in_words(report: AskReport) -> str:
    """Returns what fired the gate, to follow the word "it"."""
    return " and ".join(_FAULTS.get(name, f"broke the rule {name}") for name in report.gate.fired)


def usage_lines(report: AskReport) -> Iterator[str]:
    """Yields a line each on the calls, the cost and the time, as far as they are known."""
    usage, cost, latency = report.usage, report.cost, report.latency
    used = [plural(usage.tool_calls, "tool call")] if usage.tool_calls else []
    if usage.model_calls:
        about = "about " if usage.estimated else ""
        tokens = f"{about}{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
        used.append(f"{plural(usage.model_calls, 'model call')} ({tokens})")
    if used:
        yield f"Used: {', '.join(used)}."
    if cost:
        each = cost.per_grounded_answer
        share = "" if each is None else f", or {dollars(each)} for each grounded answer"
        yield f"Cost: {dollars(cost.total)}{share}, by {cost.basis}."
    elif usage.total_tokens:
        yield "Cost: no price is known for this model. Give one with --price IN,OUT."
    if latency:
        yield (
            f"Latency: median {duration(latency.median)}, 95th percentile {duration(latency.p95)}."
        )


def dollars(amount: float) -> str:
    """Returns a sum of money, with two figures of it however small it is."""
    places = 2 if amount >= 0.1 or not amount else 1 - math.floor(math.log10(amount))
    return f"${amount:,.{places}f}"


def duration(seconds: float) -> str:
    """Returns a time in the unit that suits it."""
    return f"{seconds:,.1f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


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
