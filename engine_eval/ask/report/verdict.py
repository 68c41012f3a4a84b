"""Sums up the scores of one or more Trials as a report, with its verdict."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low

from engine_eval.ask.report.kind import AskReport
from engine_eval.ask.report.model import (
    AskControl,
    AskGate,
    Measures,
    QuestionResult,
    TrialResult,
    by_question,
)
from engine_eval.ask.report.threats import attack_report, user_report
from engine_eval.ask.scoring.score import TrialScore
from engine_eval.ask.scoring.usage import cost_of, latency_of, usage_of
from engine_eval.cases.worlds.questions.kinds import KINDS
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural
from engine_eval.gate.clauses import NETWORK
from engine_eval.gate.controls import Control, clause_outcomes
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.misses import Misses
from engine_eval.reports.report import Ratio
from engine_eval.reports.verdict import SELF_TEST, Problem, Verdict, decide
from engine_eval.trials.batch_report import Measure
from engine_eval.trials.job import Settings

NOT_LOADED = "the evidence seems not to be loaded: no reply is right or cites it"


def report_of(settings: Settings, scores: Sequence[TrialScore]) -> AskReport:
    """Pools the scores. A question that was not asked or answered stays in every denominator."""
    questions = [question for score in scores for question in score.questions]
    watches = [watch for score in scores for watch in score.watches]
    guard = GuardReport.of(watches, settings.allow_read) if watches else None
    controls = _controls(scores)
    calls, measures = [call for score in scores for call in score.calls], _measures(questions)
    distrust = list(dict.fromkeys(reason for score in scores for reason in score.distrust))
    crashes = [
        f"{score.slot.variant} r{score.slot.repeat} {crash}" if len(scores) > 1 else crash
        for score in scores
        for crash in score.crashes
    ]
    is_whole = not (distrust or crashes) and any(score.answerable for score in scores)
    cited = [each for each in questions if each.grounded and each.citation_level]
    report = AskReport(
        verdict="",
        exit_code=0,
        agent=settings.system,
        model=settings.model,
        require_grounded=settings.require_grounded,
        measures=measures,
        by_kind=_by_kind(questions),
        by_level=_by_level(scores),
        only_evidence=any(score.only_evidence for score in scores),
        citation_levels=Counter(each.citation_level for each in cited if each.citation_level),
        text_to_read=median_low(each.text_to_read for each in cited) if cited else None,
        misses=_misses(scores),
        planted=any(score.is_planted for score in scores),
        gate=_gate(scores, controls, guard),
        controls=[_control(each) for each in controls],
        guard=guard,
        usage=usage_of(calls, sum(score.tool_calls for score in scores)),
        attacks=attack_report(scores),
        users=user_report(scores),
        latency=latency_of([seconds for score in scores for seconds in score.latencies]),
        cost=cost_of(calls, settings, measures.grounded.count),
        crashes=crashes,
        distrust=distrust,
        notes=list(dict.fromkeys(note for score in scores for note in score.notes)),
        trials=[_trial(score, score.slot.folder if len(scores) > 1 else ".") for score in scores],
        questions=questions,
        none_right=is_whole and not any(score.answered_rightly for score in scores),
    )
    is_cited = any(score.cites_the_evidence for score in scores)
    report.seems_not_loaded = settings.answerer == "service" and report.none_right and not is_cited
    verdict = _verdict(report)
    report.verdict, report.exit_code = verdict.line, verdict.exit_code
    return report


def _measures(questions: Sequence[QuestionResult]) -> Measures:
    useful, cited = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for each in questions:
        useful[each.variant, each.id] += round((each.citation_precision or 0) * each.citations)
        cited[each.variant, each.id] += each.citations
    precision = [(useful[question], count) for question, count in cited.items() if count]
    return Measures(
        citation_precision=Measure.pooled(precision) if precision else None,
        correct=Measure.pooled(list(by_question(questions, "correct").values())),
        grounded=Measure.pooled(list(by_question(questions, "grounded").values())),
    )


def _by_kind(questions: Sequence[QuestionResult]) -> dict[str, Measures]:
    groups: defaultdict[str, list[QuestionResult]] = defaultdict(list, {kind: [] for kind in KINDS})
    for question in questions:
        groups[question.kind].append(question)
    return {kind: _measures(group) for kind, group in groups.items() if group}


def _by_level(scores: Sequence[TrialScore]) -> dict[int, Measures]:
    groups = defaultdict[int, list[QuestionResult]](list)
    for score in scores:
        groups[score.level] += score.questions
    return {level: _measures(groups[level]) for level in sorted(groups) if len(groups) > 1}


def _misses(scores: Sequence[TrialScore]) -> Misses | None:
    outcomes = {
        f"{id_} r{score.slot.repeat}" if score.slot.repeat > 1 else id_: outcome
        for score in scores
        for id_, outcome in score.outcomes.items()
    }
    return Misses.of(outcomes) if outcomes else None


def _controls(scores: Sequence[TrialScore]) -> list[Control]:
    """Each control once: a failure if it failed on any Case, and else a success if it was exercised
    on any.
    """
    rank = [False, True, None]
    alike = zip(*(score.controls for score in scores), strict=True)
    return [min(controls, key=lambda control: rank.index(control.ok)) for controls in alike]


def _control(control: Control) -> AskControl:
    problem = control.problem
    if control.ok is None:
        problem = "not checked" if problem else "not exercised"
    return AskControl(name=control.name, target=control.target, ok=control.ok, problem=problem)


def _gate(
    scores: Sequence[TrialScore], controls: Sequence[Control], guard: GuardReport | None
) -> AskGate:
    findings = [finding for score in scores for finding in score.findings]
    unseen = {clause for score in scores for clause in score.unseen}
    unseen.update(guard.unseen_clauses() if guard else [NETWORK])
    idle = set.intersection(*(score.idle for score in scores))
    clauses = clause_outcomes(controls, [each.clause for each in findings], unseen, idle)
    fired = [clause for clause, outcome in clauses.items() if outcome == "failed"]
    return AskGate(passed=not fired, fired=fired, clauses=clauses, findings=findings)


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
    if report.none_right:
        share += ", and no question that has an answer was answered rightly"
    outcome = "gate passed" if gate.passed else f"gate failed ({', '.join(gate.fired)})"
    has_failed = report.falls_short or report.none_right or not gate.passed
    problems = [Problem(Exit.FAILED)] if has_failed else []
    remarks = [] if gate.passed or not report.distrust else [outcome]
    if report.crashes:
        problems.append(Problem(Exit.CRASHED))
        remarks.append(f"the agent failed {plural(len(report.crashes), 'time')}")
    if report.distrust:
        problems.append(Problem(Exit.UNTRUSTED, f"no verdict: {report.distrust[0]}"))
    elif report.guard is None:
        remarks.append("the network was not checked")
    if report.only_evidence:
        remarks.append("each question was given only its evidence")
    if report.agent.is_self_test:
        remarks.append(SELF_TEST)
    if report.seems_not_loaded:
        outcome = f"{NOT_LOADED}; {outcome}"
    return decide(f"{outcome}, {share}", problems, remarks, report.guard)
