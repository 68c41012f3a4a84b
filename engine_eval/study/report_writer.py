"""Writes reports/, from the ledger and the plan as it was last frozen."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_text
from engine_eval.common.text import inert_cell, inert_json, without_controls
from engine_eval.study import receipts
from engine_eval.study.endpoints import RunOutcome, arm_endpoints, comparisons
from engine_eval.study.file_tree import digest
from engine_eval.study.folder import Study
from engine_eval.study.hashes import PLAN, input_of, oracle_of
from engine_eval.study.ledger import Ledger
from engine_eval.study.ledger_rows import Freeze
from engine_eval.study.plan import Plan
from engine_eval.study.quality import Quality
from engine_eval.study.report_model import StudyReport
from engine_eval.study.report_page import study_page
from engine_eval.study.report_parts import (
    UNAVAILABLE,
    UNKNOWN,
    Agreement,
    Allowances,
    Amendment,
    GraderReport,
    RunEntry,
    Split,
)


def write_report(study: Study, ledger: Ledger) -> StudyReport:
    """Writes the report as JSON, Markdown and HTML, with the list of interventions."""
    report, folder = _report(study, ledger), study.records / "reports"
    write_text(folder / "report.json", inert_json(report.as_json(), indent=2) + "\n")
    study_page(report).write(folder / "report.md", folder / "report.html")
    write_interventions(folder, ledger)
    return report


def write_interventions(folder: Path, ledger: Ledger) -> None:
    """Writes interventions.csv."""
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(["at", "run", "minutes", "note"])
    for at, run, minutes, note in ledger.interventions():
        rows.writerow([at, run, f"{minutes:g}", inert_cell(without_controls(note))])
    write_text(folder / "interventions.csv", text.getvalue())


def _report(study: Study, ledger: Ledger) -> StudyReport:
    freezes = ledger.freezes()
    if not freezes:
        raise EvalError("no run has been made yet; start with: engine-eval study run")
    plan, hashes = freezes[-1].plan, freezes[-1].hashes
    minutes = defaultdict(list)
    for intervention in ledger.interventions():
        minutes[intervention.run].append(intervention.minutes)
    results = [
        RunOutcome(run, receipts.current(run, hashes), minutes[run.id])
        for run in ledger.standing_runs()
    ]
    splits = _splits(plan, results)
    started = [
        result.receipt.execution
        for result in results
        if result.receipt and result.receipt.execution.contract
    ]
    layers = [set(execution.guard_layers) for execution in started]
    return StudyReport(
        title=plan.title,
        trial=study.trial,
        notes=plan.notes,
        plan_hash=hashes[PLAN],
        task_hashes={
            task: digest({hashes[input_of(task)]: hashes[oracle_of(task)]}) for task in plan.tasks
        },
        repeats=plan.repeats,
        weights=plan.weights.model_dump(),
        splits=splits,
        splits_not_run=sorted(plan.splits() - splits.keys()),
        allowed={
            name: Allowances(
                connect=arm.allow_connect, read=arm.allow_read, env=arm.env, check=arm.may_check
            )
            for name, arm in plan.arms.items()
        },
        guard_layers=sorted(set.intersection(*layers)) if started else None,
        private_shm=all(execution.private_shm for execution in started) if started else None,
        files_of_some_arms=_files_of_some_arms(plan, results),
        amendments=[
            Amendment(at=later.at, reason=later.reason, changed=later.changed)
            for later in freezes[1:]
        ],
        runs_dropped_by_amendment=len(ledger.runs()) - len(results),
        grader=_grader(
            freezes[-1],
            ledger,
            [each for each in results if plan.tasks[each.run.task].split in splits],
        ),
        runs=list(map(_entry, results)),
    )


def _splits(plan: Plan, results: list[RunOutcome]) -> dict[str, Split]:
    splits = {}
    for split in plan.splits():
        inside = [result for result in results if plan.tasks[result.run.task].split == split]
        if any(result.run.attempts for result in inside):
            arms = {
                arm: [result for result in inside if result.run.arm == arm] for arm in plan.arms
            }
            quality = Quality(plan, [result.receipt for result in inside if result.receipt])
            endpoints = {arm: arm_endpoints(plan, own, quality) for arm, own in arms.items()}
            tasks = {result.run.task for result in inside}
            splits[split] = Split(
                tasks=len(tasks), arms=endpoints, comparisons=list(comparisons(arms))
            )
    return splits


def _entry(result: RunOutcome) -> RunEntry:
    run, receipt = result.run, result.receipt
    return RunEntry(
        run=run.id,
        arm=run.arm,
        task=run.task,
        repeat=run.repeat,
        attempts=[attempt.status for attempt in run.attempts],
        y=int(result.y) if result.y == result.y_at_best else None,
        status=receipt.execution.status if receipt else None,
        cause=receipt.execution.cause if receipt else None,
        scientific_success=receipt.scientific_success if receipt else None,
        evaluator_error=receipt.evaluator_error if receipt else None,
    )


def _files_of_some_arms(plan: Plan, results: list[RunOutcome]) -> dict[str, list[str]]:
    makers = defaultdict(set)
    for result in results:
        for name in result.receipt.execution.files if result.receipt else ():
            makers[name].add(result.run.arm)
    return {
        name: sorted(arms) for name, arms in sorted(makers.items()) if len(arms) < len(plan.arms)
    }


def _grader(freeze: Freeze, ledger: Ledger, results: list[RunOutcome]) -> GraderReport | None:
    grader, frozen = freeze.plan.grader, freeze.grader
    if grader is None or frozen is None:
        return None
    validations = ledger.validations(by="task").values()
    agreed = sum(done.grader_agreed or 0 for done in validations)
    seeded = sum(done.correct + done.wrong for done in validations)
    report = GraderReport(
        model=grader.model,
        prompt=frozen.prompt,
        rubric=frozen.rubric,
        agreed_on_seeded=Agreement(count=agreed, of=seeded),
        shares_family={},
        mean_score={},
    )
    scores = ledger.scores(frozen.hash)
    for name, arm in freeze.plan.arms.items():
        own = [result for result in results if result.run.arm == name]
        # As with quality, an output must gain nothing by making the grader fail.
        at_worst = [scores.get(result.run.id, 0.0) for result in own]
        at_best = [scores.get(result.run.id, float(not result.gave_up)) for result in own]
        report.mean_score[name] = fmean(at_worst) if scores and own else UNAVAILABLE
        report.mean_score_at_best[name] = fmean(at_best) if scores and own else UNAVAILABLE
        report.shares_family[name] = (
            arm.family == grader.family if arm.family and grader.family else UNKNOWN
        )
    return report
