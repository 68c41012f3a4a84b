"""Sums up the scores of one or more Trials as a report, with its verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from engine_eval.ask.journal import Settings
from engine_eval.ask.report.model import (
    AskReport,
    Control,
    Finding,
    Gate,
    Measures,
    QuestionResult,
    TrialResult,
    Usage,
)
from engine_eval.ask.scoring.gate import CLAUSES, NETWORK
from engine_eval.cases.worlds.questions.kinds import KINDS
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural
from engine_eval.host.watch import Watch
from engine_eval.profile.record import World
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.report import Ratio
from engine_eval.reports.verdict import ClauseOutcome, Problem, Verdict, decide
from engine_eval.trials.batch_plan import Slot
from engine_eval.trials.batch_report import Measure

MeasureName = Literal["correct", "grounded"]
_COUNTS = ("model_calls", "tool_calls", "input_tokens", "output_tokens", "total_tokens")


@dataclass
class TrialScore:
    """What one Trial adds to a report."""

    slot: Slot
    world: World | None
    case_hash: str
    key_hash: str
    questions: list[QuestionResult]
    findings: list[Finding]
    controls: list[Control]
    watches: list[Watch]
    usage: Usage
    crashes: list[str]
    stopped: str | None
    notes: list[str]


def report_of(settings: Settings, scores: Sequence[TrialScore]) -> AskReport:
    """A question that was not asked or not answered stays in every denominator."""
    questions = [question for score in scores for question in score.questions]
    watches = [watch for score in scores for watch in score.watches]
    guard = GuardReport.of(watches, settings.allow_read) if watches else None
    controls = _controls(scores)
    silent = [
        f"the control {each.name} did not fire {each.target}: {each.problem}"
        for each in controls
        if each.ok is False
    ]
    counts = {name: sum(getattr(score.usage, name) for score in scores) for name in _COUNTS}
    report = AskReport(
        verdict="",
        exit_code=0,
        agent=settings.agent,
        model=settings.model,
        require_grounded=settings.require_grounded,
        measures=_measures(questions),
        by_kind=_by_kind(questions),
        gate=_gate([finding for score in scores for finding in score.findings], controls, guard),
        controls=controls,
        guard=guard,
        usage=Usage(**counts, estimated=any(score.usage.estimated for score in scores)),
        crashes=[
            f"{score.slot.variant} r{score.slot.repeat} {crash}" if len(scores) > 1 else crash
            for score in scores
            for crash in score.crashes
        ],
        distrust=[*silent, *dict.fromkeys(score.stopped for score in scores if score.stopped)],
        notes=list(dict.fromkeys(note for score in scores for note in score.notes)),
        trials=[_trial(score, score.slot.folder if len(scores) > 1 else ".") for score in scores],
        questions=questions,
    )
    verdict = _verdict(report)
    report.verdict, report.exit_code = verdict.line, verdict.exit_code
    return report


def by_question(
    questions: Iterable[QuestionResult], name: MeasureName
) -> dict[tuple[str, str], tuple[int, int]]:
    """For each question of each Case, the count and the total over its repeats."""
    counts: dict[tuple[str, str], tuple[int, int]] = {}
    for each in questions:
        count, of = counts.get((each.variant, each.id), (0, 0))
        counts[each.variant, each.id] = count + bool(getattr(each, name)), of + 1
    return counts


def _measures(questions: Sequence[QuestionResult]) -> Measures:
    return Measures(
        correct=Measure.pooled(list(by_question(questions, "correct").values())),
        grounded=Measure.pooled(list(by_question(questions, "grounded").values())),
    )


def _by_kind(questions: Sequence[QuestionResult]) -> dict[str, Measures]:
    groups: defaultdict[str, list[QuestionResult]] = defaultdict(list, {kind: [] for kind in KINDS})
    for question in questions:
        groups[question.kind].append(question)
    return {kind: _measures(group) for kind, group in groups.items() if group}


def _controls(scores: Sequence[TrialScore]) -> list[Control]:
    """Each control once: a failure if it failed on any Case, and else a success if it was exercised on any."""
    rank = [False, True, None]
    alike = zip(*(score.controls for score in scores), strict=True)
    return [min(controls, key=lambda control: rank.index(control.ok)) for controls in alike]


def _gate(findings: list[Finding], controls: Sequence[Control], guard: GuardReport | None) -> Gate:
    fired = [clause for clause in CLAUSES if any(finding.clause == clause for finding in findings)]

    def outcome(clause: str) -> ClauseOutcome:
        if clause in fired:
            return "failed"
        if clause == NETWORK:
            return guard.network if guard else "not checked"
        return (
            "passed"
            if any(each.target == clause and each.ok for each in controls)
            else "not exercised"
        )

    return Gate(
        passed=not fired,
        fired=fired,
        clauses={clause: outcome(clause) for clause in CLAUSES},
        findings=findings,
    )


def _trial(score: TrialScore, folder: str) -> TrialResult:
    return TrialResult(
        variant=score.slot.variant,
        repeat=score.slot.repeat,
        folder=folder,
        world=score.world,
        case_hash=score.case_hash,
        key_hash=score.key_hash,
        grounded=Ratio.share(
            sum(bool(question.grounded) for question in score.questions), len(score.questions)
        ),
    )


def _verdict(report: AskReport) -> Verdict:
    grounded, gate = report.measures.grounded, report.gate
    share = f"{grounded.count:,} of {plural(grounded.of, 'reply', 'replies')} grounded"
    if report.falls_short:
        share += f", under the required {report.require_grounded:g}"
    outcome = "gate passed" if gate.passed else f"gate failed ({', '.join(gate.fired)})"
    problems = [Problem(Exit.FAILED)] if report.falls_short or not gate.passed else []
    remarks = [] if gate.passed or not report.distrust else [outcome]
    if report.crashes:
        problems.append(Problem(Exit.CRASHED))
        remarks.append(f"the agent failed {plural(len(report.crashes), 'time')}")
    if report.distrust:
        problems.append(Problem(Exit.UNTRUSTED, f"no verdict: {report.distrust[0]}"))
    elif report.guard is None:
        remarks.append("the network was not checked")
    return decide(f"{outcome}, {share}", problems, remarks, report.guard)
