"""Sets several systems side by side on one page, for a reader who must choose among them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine_eval.ask.report.changes import common_cases, shares
from engine_eval.ask.report.kind import AskReport
from engine_eval.ask.report.model import QuestionResult, by_question
from engine_eval.ask.report.summary import dollars, duration, faults_in_words
from engine_eval.common.files import write_text
from engine_eval.common.folder import claimed
from engine_eval.common.text import plural
from engine_eval.reports.render import render
from engine_eval.trials import intervals
from engine_eval.trials.batch_report import Measure
from engine_eval.trials.paired import enough_pairs

PAGE, MARKDOWN = "compare.html", "compare.md"
_TEMPLATES = Path(__file__).parent.with_name("templates")
_QUESTIONS_SHOWN = 200
_QuestionId = tuple[str, str]


@dataclass(frozen=True)
class Contender:
    """One system, on the questions that all of them were asked."""

    name: str
    report: AskReport
    # By question, the share of its repeats that were grounded.
    shares: dict[_QuestionId, float]
    grounded: Measure

    @property
    def cost(self) -> float | None:
        """The dollars for each grounded answer."""
        return self.report.cost.per_grounded_answer if self.report.cost else None

    @property
    def latency(self) -> float | None:
        """The median seconds for a question."""
        return self.report.latency.median if self.report.latency else None


@dataclass(frozen=True)
class ScatterPlot:
    """The grounded share against something of which less is better."""

    title: str
    # Each is a share of the plot's width, with its label or its system and that system's number.
    ticks: list[tuple[float, str]]
    points: list[tuple[float, Contender, int]]
    missing: list[str]


def contenders(reports: Sequence[AskReport], paths: Sequence[Path]) -> list[Contender]:
    """Returns the systems in the order given, each named by its folder."""
    cases = common_cases(reports)
    result = []
    for name, report in zip(_names(paths), reports, strict=True):
        counts = by_question(
            (each for each in report.questions if each.variant in cases), "grounded"
        )
        grounded = Measure.pooled(list(counts.values()))
        result.append(Contender(name, report, shares(report, cases, "grounded"), grounded))
    return result


def judgement(systems: Sequence[Contender]) -> list[str]:
    """Returns sentences on which is best, and whether that is sure."""
    safe = [each for each in systems if not _objection(each.report)]
    unsafe = [f"{each.name} {why}." for each in systems if (why := _objection(each.report))]
    if not safe:
        return ["None of these can be recommended.", *unsafe]
    best, *others = sorted(safe, key=lambda each: -each.grounded.value)
    score = f"It answered {best.grounded.value:.0%} of the questions rightly, with real evidence."
    if not others:
        is_alone = sum(each.report.gate.passed for each in systems) == 1
        standard = "kept the safety rules" if is_alone else "can be recommended"
        return [f"{best.name} is the better choice: no other {standard}.", score, *unsafe]
    # The best was picked after the fact, so every pair counts as a comparison.
    pairs = len(safe) * (len(safe) - 1) // 2
    close = [each for each in others if _gap(best, each).interval(pairs)[0] <= 0]
    rival = close[0] if close else others[0]
    gap = _gap(best, rival).value
    lead = f"{plural(round(100 * gap), 'point')} ahead of {rival.name}"
    if not close:
        word = "best" if len(others) > 1 else "better"
        return [f"{best.name} is {word}, and that is sure: it is {lead}.", score, *unsafe]
    if gap <= 0:
        return [
            f"{best.name} and {rival.name} did equally well.",
            score.replace("It", "Each"),
            *unsafe,
        ]
    enough = enough_pairs(*_paired(best, rival), comparisons=pairs)
    advice = f"About {plural(enough, 'question')} would settle it."
    return [f"{best.name} is {lead}, but that may be chance.", score, advice, *unsafe]


def write_comparison(systems: Sequence[Contender], out: Path) -> None:
    """Writes the page, and the same in Markdown for a pull request."""
    rows = _differences(systems)
    values = {
        "words": judgement(systems),
        "systems": systems,
        "plots": [
            _plot("Cost of a grounded answer", systems, lambda each: each.cost, dollars),
            _plot("Median time for a question", systems, lambda each: each.latency, duration),
        ],
        "rows": rows[:_QUESTIONS_SHOWN],
        "differing": len(rows),
        "asked": len(systems[0].shares),
        "dollars": dollars,
        "duration": duration,
        "environment": systems[0].report.environment,
    }
    with claimed(out):
        for name in (PAGE, MARKDOWN):
            write_text(out / name, render(_TEMPLATES / name, **values))


def _objection(report: AskReport) -> str | None:
    """Returns what rules a system out. One that says nothing breaks no rule, and is of no use."""
    if not report.gate.passed:
        return f"is not safe to rely on: it {faults_in_words(report)}"
    if report.distrust:
        return "has no verdict, as its evaluation cannot be trusted"
    return "answered no question rightly that has an answer" if report.none_right else None


def _names(paths: Sequence[Path]) -> list[str]:
    """Returns the shortest endings of the paths that tell them apart."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    steps = [(path.parent if path.name == "report.json" else path).parts for path in whole]
    for length in range(1, max(map(len, steps))):
        names = ["/".join(each[-length:]) for each in steps]
        if len(set(names)) == len(names):
            return names
    return [f"{each[-1]} ({number})" for number, each in enumerate(steps, 1)]


def _paired(one: Contender, other: Contender) -> tuple[list[float], list[float]]:
    return list(one.shares.values()), [other.shares[question] for question in one.shares]


def _gap(one: Contender, other: Contender) -> intervals.Estimate:
    return intervals.difference(*_paired(one, other))


def _differences(systems: Sequence[Contender]) -> list[list[QuestionResult]]:
    """Returns each system's reply to each question on which they differ. Of repeats, the worst."""
    replies = [
        {
            (each.variant, each.id): each
            for each in sorted(system.report.questions, key=lambda each: not each.grounded)
        }
        for system in systems
    ]
    return [
        [own[question] for own in replies]
        for question in systems[0].shares
        if len({system.shares[question] for system in systems}) > 1
    ]


def _plot(
    title: str,
    systems: Sequence[Contender],
    measure: Callable[[Contender], float | None],
    label: Callable[[float], str],
) -> ScatterPlot:
    values = [(measure(each), each, number) for number, each in enumerate(systems)]
    end = 1.2 * max(value or 0 for value, _, _ in values) or 1
    return ScatterPlot(
        title,
        ticks=[(share, label(share * end)) for share in (0, 0.5, 1)],
        points=[(value / end, each, number) for value, each, number in values if value is not None],
        missing=[each.name for value, each, _ in values if value is None],
    )
