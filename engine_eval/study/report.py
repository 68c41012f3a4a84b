"""report.json, from the ledger and the plan as it was last frozen."""

import csv
import io
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_json, write_text
from engine_eval.reports.environment import environment
from engine_eval.study import endpoints, receipts
from engine_eval.study.folder import Study, oracle_of
from engine_eval.study.ledger import Ledger, standing
from engine_eval.study.pages import study_page
from engine_eval.study.plan import Plan

FORMAT_VERSION = 1


def write_report(study: Study, ledger: Ledger) -> dict[str, Any]:
    report = _document(study, ledger)
    folder = study.records / "reports"
    write_json(folder / "report.json", report)
    study_page(report).write(folder / "report.md", folder / "report.html")
    write_interventions(folder, ledger)
    return report


def write_interventions(folder: Path, ledger: Ledger) -> None:
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(["at", "run", "minutes", "note"])
    for row in ledger.rows("interventions"):
        # A spreadsheet would run a cell that starts as a formula does.
        is_formula = row["note"].lstrip().startswith(("=", "+", "-", "@")) or row["note"].startswith(("\t", "\r"))
        rows.writerow([row["at"], row["run"], f"{row['minutes']:g}", "'" * is_formula + row["note"]])
    write_text(folder / "interventions.csv", text.getvalue())


def _document(study: Study, ledger: Ledger) -> dict[str, Any]:
    freezes = ledger.rows("freezes")
    if not freezes:
        raise EvalError("no run has been made yet; start with: engine-eval study run")
    plan, hashes = Plan.model_validate_json(freezes[-1]["plan"]), json.loads(freezes[-1]["hashes"])
    minutes = defaultdict(list)
    for row in ledger.rows("interventions"):
        minutes[row["run"]].append(row["minutes"])
    runs, cells = ledger.runs(), []
    for run in standing(runs, plan):
        is_current = run.oracle_hash == hashes[oracle_of(run.task)]
        cells.append(endpoints.Cell(run, receipts.stored(run) if is_current else None, minutes[run.id]))
    splits: dict[str, Any] = {}
    for split in dict.fromkeys(task.split for task in plan.tasks.values()):
        inside = [cell for cell in cells if plan.tasks[cell.run.task].split == split]
        arms = {arm: [cell for cell in inside if cell.run.arm == arm] for arm in plan.arms}
        if any(cell.run.attempts for cell in inside):
            splits[split] = {
                "tasks": len({cell.run.task for cell in inside}),
                "arms": {arm: endpoints.arm_endpoints(plan, own) for arm, own in arms.items()},
                "comparisons": endpoints.comparisons(arms),
            }
    executions = [cell.receipt.execution for cell in cells if cell.receipt and cell.receipt.execution.contract]
    return {
        "formatVersion": FORMAT_VERSION,
        "kind": "study",
        "title": plan.title,
        "trial": study.trial,
        "notes": plan.notes,
        "planHash": hashes["the plan"],
        "repeats": plan.repeats,
        "weights": plan.weights.model_dump(),
        "splits": splits,
        "splitsNotRun": sorted({task.split for task in plan.tasks.values()} - splits.keys()),
        "allowed": {
            name: {"connect": arm.allow_connect, "read": arm.allow_read, "env": arm.env, "check": arm.may_check}
            for name, arm in plan.arms.items()
        },
        "guardLayers": sorted(set.intersection(*(set(e.guard_layers) for e in executions))) if executions else None,
        "privateShm": all(execution.private_shm for execution in executions) if executions else None,
        "filesOfSomeArms": _files_of_some_arms(plan, cells),
        "amendments": [
            {"at": f["at"], "reason": f["reason"], "changed": json.loads(f["changed"])} for f in freezes[1:]
        ],
        "runsDroppedByAmendment": len(runs) - len(cells),
        "grader": _grader(plan, json.loads(freezes[-1]["grader"]), ledger, cells),
        "runs": [_run(cell) for cell in cells],
        "environment": environment(),
    }


def _run(cell: endpoints.Cell) -> dict[str, Any]:
    run, receipt = cell.run, cell.receipt
    return {
        "run": run.id,
        "arm": run.arm,
        "task": run.task,
        "repeat": run.repeat,
        "attempts": [status for status, _ in run.attempts],
        "y": None if cell.y != cell.y_at_best else int(cell.y),
        "status": receipt and receipt.execution.status,
        "cause": receipt and receipt.execution.cause,
        "scientificSuccess": receipt and receipt.scientific_success,
        "evaluatorError": receipt and receipt.evaluator_error,
    }


def _files_of_some_arms(plan: Plan, cells: list[endpoints.Cell]) -> dict[str, list[str]]:
    makers = defaultdict(set)
    for cell in cells:
        for name in cell.receipt.execution.files if cell.receipt else ():
            makers[name].add(cell.run.arm)
    return {name: sorted(arms) for name, arms in sorted(makers.items()) if len(arms) < len(plan.arms)}


def _grader(plan: Plan, frozen: dict[str, str], ledger: Ledger, cells: list[endpoints.Cell]) -> dict[str, Any] | None:
    if (grader := plan.grader) is None:
        return None
    scores = {row["run"]: row["score"] for row in ledger.rows("grades") if row["grader_hash"] == frozen["hash"]}
    tried = {row["task"]: json.loads(row["outcome"]) for row in ledger.rows("validations")}.values()
    by_arm = {arm: [scores[c.run.id] for c in cells if c.run.arm == arm and c.run.id in scores] for arm in plan.arms}
    families = {name: arm.family and grader.family and arm.family == grader.family for name, arm in plan.arms.items()}
    return {
        "model": grader.model,
        "prompt": frozen["prompt"],
        "rubric": frozen["rubric"],
        "agreedOnSeeded": {
            "count": sum(o["graderAgreed"] or 0 for o in tried),
            "of": sum(o["correct"] + o["wrong"] for o in tried),
        },
        "sharesFamily": {name: endpoints.UNKNOWN if shared is None else shared for name, shared in families.items()},
        "meanScore": {arm: fmean(own) if own else endpoints.UNAVAILABLE for arm, own in by_arm.items()},
    }
