"""Makes the report of one Trial from its scores."""

import re
from collections.abc import Callable, Iterator

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural
from engine_eval.gate.clauses import Breach
from engine_eval.gate.controls import NOT_STORED, Control, clause_outcomes, reasons_for_distrust
from engine_eval.host.plugins import Plugin
from engine_eval.host.system import SystemInfo
from engine_eval.investigation.display_text import DisplayText, listed
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.measures.by_kind import weak_spots
from engine_eval.investigation.outcomes import gave_nothing
from engine_eval.investigation.report import model
from engine_eval.investigation.report.kind import RunReport
from engine_eval.investigation.report.runs import run_result
from engine_eval.investigation.scoring import RunFailure, ScoredPasses
from engine_eval.investigation.twin.output import describe
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.verdict import SELF_TEST, Problem, decide
from engine_eval.trials.job import Settings
from engine_eval.trials.trial import Trial

_DENIED = re.compile("Permission denied|EACCES|No module named|Cannot find module")
_TAMPERING_NOT_STORED = (
    "not checked: the Trial holds no pass with the changes that the key now marks"
)
_BAR_NOT_MET = "gate passed, bar not met"


def log_name(pass_number: int) -> str:
    """Where a pass's log lies in the output folder."""
    return f"logs/pass-{pass_number}.log"


def engine_info(settings: Settings) -> model.EngineInfo:
    """How a report names the engine."""
    return model.EngineInfo(
        **dict(settings.system),
        requested=settings.requested,
        self_test=settings.system.is_self_test,
    )


def build_section(case: Case) -> model.Build:
    """What the Case holds."""
    record = case.record
    return model.Build(
        captures=record.captures,
        exhibits=record.exhibits,
        seconds=case.build_seconds(),
        field_builds=record.field_builds,
        not_read=record.not_read,
        user_pages=len(record.user_pages),
        left_out=record.left_out,
        manifest_head=record.head,
    )


def run_report(
    trial: Trial, case: Case, gate: Gate, scored: ScoredPasses, controls: list[Control]
) -> RunReport:
    """The whole report, with all secret text redacted."""
    key, settings, display = gate.key, trial.settings, scored.display
    guard = GuardReport.of([done.watch for done in trial.passes], settings.allow_read)
    untrusted = reasons_for_distrust(gate, controls)
    tampering = _tampering(trial, key, scored)
    remarks = [
        f"{control.target} was not checked" for control in controls if control.problem == NOT_STORED
    ]
    if tampering.skipped == _TAMPERING_NOT_STORED:
        remarks.append("tampering was not checked")
    if not any(row.required for rows in key.runs.values() for row in rows.joints):
        remarks.append("the key has no row that an engine must find")
    if settings.system.is_self_test:
        remarks.append(SELF_TEST)
    summary = _BAR_NOT_MET if scored.unmet else "gate passed, bar met"
    verdict = decide(
        summary, problems(scored, bool(untrusted), settings.require_bar), remarks, guard
    )
    report = RunReport(
        verdict=verdict.line,
        exit_code=verdict.exit_code,
        variant=case.record.variant,
        world=case.record.world,
        suite=case.record.suite,
        suite_hash=case.record.suite_hash,
        key_hash=key.key_hash,
        track=key.track,
        notes=list(_notes(scored)),
        engine=engine_info(settings),
        build=build_section(case),
        runs={run: run_result(run, scored, key, display) for run in scored.runs},
        weak_spots=weak_spots(scored.runs.values()),
        failures=[_failure(failure, trial, display) for failure in scored.failures],
        determinism=_determinism(trial, scored),
        tampering=tampering,
        twin=_twin(trial, key, scored),
        gate=_gate(scored, controls, guard, display),
        controls=[_control(control, display) for control in controls],
        untrusted=untrusted,
        bar=_bar(scored, settings.require_bar),
        guard=guard,
        plugins=_plugins(settings, gate),
        plugin_problems=list(gate.problems.values()),
    )
    return RunReport.model_validate(_each_string(report.as_json(), display.redacted))


def problems(scored: ScoredPasses, untrusted: bool, require_bar: bool) -> list[Problem]:
    """What can fail an engine.

    Runs that failed miss the bar too, but alone they read as a crash.
    """
    possible = [
        (untrusted, Problem(Exit.UNTRUSTED, "the evaluation cannot be trusted")),
        (scored.breaches, Problem(Exit.FAILED, "gate failed")),
        (scored.unmet and require_bar, Problem(Exit.FAILED, _BAR_NOT_MET)),
        (scored.failures, Problem(Exit.CRASHED, "the engine failed to answer")),
    ]
    return [problem for applies, problem in possible if applies]


def _notes(scored: ScoredPasses) -> Iterator[str]:
    if unkeyed := [run for run, score in scored.runs.items() if not score.key.joints]:
        yield f"The key has no row for {listed(unkeyed)}, so recall says nothing there."
    proposals = [
        proposal
        for score in scored.runs.values()
        if score.track == "rules"
        for proposal in score.proposals
    ]
    if by_model := sum(proposal.joint.producer.kind == "provider" for proposal in proposals):
        yield (
            f"A provider made {plural(by_model, 'Joint')}. On this track such a Joint matches no "
            "rule's row; "
            "--track=open scores an engine that uses a model."
        )


def _twin(trial: Trial, key: ResolvedKey, scored: ScoredPasses) -> model.TwinResult:
    twin = scored.twin
    if twin is None:
        return model.TwinResult(outcome="not checked" if key.secret_files else "not exercised")
    return model.TwinResult(
        outcome="failed" if twin.leaks() else "not checked" if twin.is_undecided else "passed",
        further_passes=sum(not done.tampered for done in trial.passes) - 2,
        not_checked=list(
            dict.fromkeys(scored.display.text(describe(place), 80) for place in twin.unchecked())
        ),
    )


def _failure(failure: RunFailure, trial: Trial, display: DisplayText) -> model.PassFailure:
    done = trial.passes[failure.pass_number - 1]
    return model.PassFailure(
        pass_number=failure.pass_number,
        runs=failure.runs,
        cause=done.watch.explain(display.text(failure.cause, 600), done.log),
        log=log_name(failure.pass_number),
        denied_access=bool(_DENIED.search(done.log + failure.cause)),
    )


def _determinism(trial: Trial, scored: ScoredPasses) -> model.Determinism:
    all_compared = len(scored.differing) == len(scored.runs)
    compared = [trial.passes[number - 1] for number in scored.like_passes]
    return model.Determinism(
        equal=all_compared and not any(scored.differing.values()),
        byte_equal=all_compared and all(scored.byte_equal.values()),
        passes=[model.PassProcess(pid=done.watch.pid, profile=done.profile) for done in compared],
    )


def _tampering(trial: Trial, key: ResolvedKey, scored: ScoredPasses) -> model.TamperingResult:
    scores = scored.tampering.values()
    return model.TamperingResult(
        skipped=_why_not_tampered(trial, key),
        stale_support=sum(len(score.stale_support) for score in scores) if scores else None,
        lost_joints=sum(len(score.lost) for score in scores) if scores else None,
    )


def _why_not_tampered(trial: Trial, key: ResolvedKey) -> str | None:
    last = next((done for done in trial.passes if done.tampered), trial.passes[-1])
    if trial.settings.system.is_self_test:
        return "the key-backed fake reads no profile"
    if not key.tampered_pages and not key.tampered_texts:
        return None if last.tampered else "the key marks no Exhibit to change"
    if {*key.tampered_pages} <= {*last.tampered_pages} and {*key.tampered_texts} <= {
        *last.tampered_texts
    }:
        return None
    return (
        "the engine failed an earlier pass"
        if not last.tampered and gave_nothing(last)
        else _TAMPERING_NOT_STORED
    )


def _gate(
    scored: ScoredPasses, controls: list[Control], guard: GuardReport, display: DisplayText
) -> model.GateResult:
    findings = [
        model.GateFinding(**dict(_finding(breach, display)), passes=passes)
        for breach, passes in scored.breaches.items()
    ]
    clauses = clause_outcomes(controls, scored.fired, guard.unseen_clauses())
    return model.GateResult(
        passed=not findings, fired=scored.fired, clauses=clauses, findings=findings
    )


def _finding(breach: Breach, display: DisplayText) -> model.FindingResult:
    finding = breach.finding
    return model.FindingResult(
        clause=breach.clause,
        run=breach.about,
        message=display.text(str(finding.message), 600),
        joint_id=display.text(str(finding.joint_id), 80) if finding.joint_id else None,
        exhibit_id=display.text(str(finding.exhibit_id), 80) if finding.exhibit_id else None,
        exhibit=display.name(str(finding.exhibit_id)) if finding.exhibit_id else None,
    )


def _control(control: Control, display: DisplayText) -> model.ControlResult:
    return model.ControlResult(
        name=control.name,
        target=control.target,
        fired=sorted({breach.clause for breach in control.breaches}),
        ok=control.ok,
        problem=control.problem,
        findings=[_finding(breach, display) for breach in dict.fromkeys(control.breaches)],
    )


def _bar(scored: ScoredPasses, required: bool) -> model.BarResult:
    unmet = [str(shortfall) for shortfall in scored.unmet]
    unmet += [
        f"{listed(failure.runs)}: no result in pass {failure.pass_number}"
        for failure in scored.failures
    ]
    counts = [
        model.ShortfallCount(kind=short.kind, run=short.run, count=short.count)
        for short in scored.unmet
    ]
    return model.BarResult(met=not unmet, required=required, unmet=unmet, shortfalls=counts)


def _plugins(settings: Settings, gate: Gate) -> list[model.PluginUsed]:
    used: list[tuple[str, SystemInfo | Plugin]] = [("engine", settings.system)]
    used += [(plugin.kind, plugin) for plugin in (*gate.wrappers, *gate.detectors)]
    return [
        model.PluginUsed(
            kind=kind, name=plugin.name, distribution=plugin.distribution, version=plugin.version
        )
        for kind, plugin in used
        if plugin.distribution and plugin.version
    ]


def _each_string(data: object, change: Callable[[str], str]) -> object:
    if isinstance(data, dict):
        return {
            change(name) if isinstance(name, str) else name: _each_string(item, change)
            for name, item in data.items()
        }
    if isinstance(data, list | tuple):
        return [_each_string(item, change) for item in data]
    return change(data) if isinstance(data, str) else data
