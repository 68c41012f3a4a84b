"""Judges a finished run and stores its receipt; and checks later that nothing stored has changed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import jsonschema
from blake3 import blake3

from engine_eval.common.errors import UntrustedError
from engine_eval.common.files import write_text
from engine_eval.contract.receipt import Execution, Receipt
from engine_eval.study.folder import Study, oracle_of
from engine_eval.study.judging import Grade, Judged, grade, judge
from engine_eval.study.ledger import Ledger, Run
from engine_eval.study.trees import Tree, digest, read_tree

RECEIPT = "evaluation_receipt.json"


@cache
def _published() -> Any:
    return jsonschema.Draft202012Validator(Receipt.model_json_schema())


@dataclass(frozen=True)
class Evaluation:
    """A new receipt, a new grade, or both. Either is made without the other, so a grader cannot move Y."""

    receipt: str | None
    oracle_log: bytes
    grade: Grade | None


def evaluate(
    study: Study, run: Run, execution: Execution, hashes: dict[str, str], *, judges: bool = True, grades: bool = True
) -> Evaluation:
    """It writes nothing, so any thread may call it."""
    folder = study.run_folder(run.split, run.id)
    out = read_tree(folder / "out")
    if out.hashes() != execution.files:
        raise UntrustedError(f"{folder / 'out'} was changed after it was collected")
    receipt, log = _receipt(study, run, execution, out, hashes) if judges else (None, b"")
    opinion = grade(study, run.task, out) if grades and study.plan.grader and execution.contract else None
    return Evaluation(receipt, log, opinion)


def _receipt(study: Study, run: Run, execution: Execution, out: Tree, hashes: dict[str, str]) -> tuple[str, bytes]:
    oracle = study.task_tree(run.task, "oracle")
    if study.oracle_hash(run.task, oracle) != hashes[oracle_of(run.task)]:
        raise UntrustedError(f"{oracle_of(run.task)} was changed while the study ran")
    judged = Judged()
    if execution.contract:
        judged = judge(study, run.task, oracle, out, execution.contract, len(execution.refused_connections))
    receipt = Receipt(
        format_version=1,
        run=run.id,
        task=run.task,
        attempt=len(run.attempts),
        assignment_hash=run.assignment_hash,
        plan_hash=hashes["the plan"],
        oracle_hash=hashes[oracle_of(run.task)],
        out_hash=digest(execution.files),
        execution=execution,
        judgement=judged.judgement,
        evaluator_error=judged.error,
        scientific_success=judged.success,
        unsupported_claims=judged.unsupported_claims,
        false_block=judged.false_block,
    ).model_dump(mode="json")
    _published().validate(receipt)
    return json.dumps(receipt, indent=1) + "\n", judged.log


def store(study: Study, ledger: Ledger, run: Run, evaluation: Evaluation, hashes: dict[str, str]) -> None:
    folder, text = study.run_folder(run.split, run.id), evaluation.receipt
    if evaluation.oracle_log:
        write_text(folder / "logs" / "oracle.log", evaluation.oracle_log.decode(errors="replace"))
    if evaluation.grade:
        ledger.add("grades", run=run.id, grader_hash=study.grader_hash(hashes), **evaluation.grade.model_dump())
    if text is None:
        return
    # The file first: a receipt that the ledger lacks is simply made again.
    write_text(folder / RECEIPT, text)
    hashed = {"oracle_hash": hashes[oracle_of(run.task)], "hash": blake3(text.encode()).hexdigest()}
    ledger.add("evaluations", run=run.id, attempt=len(run.attempts), receipt=text, **hashed)


def stored(run: Run) -> Receipt | None:
    """Its receipt in the ledger, checked against its hash and its assignment."""
    if run.receipt is None:
        return None
    if blake3(run.receipt.encode()).hexdigest() != run.receipt_hash:
        raise UntrustedError(f"{run.id}: its receipt in the ledger was changed")
    receipt = Receipt.model_validate_json(run.receipt)
    if receipt.assignment_hash != run.assignment_hash:
        raise UntrustedError(f"{run.id}: its arm or task in the ledger was changed")
    return receipt


def changes(study: Study, run: Run) -> Iterator[str]:
    folder = study.run_folder(run.split, run.id)
    try:
        receipt = stored(run)
    except UntrustedError as error:
        yield str(error)
        return
    if receipt is None or run.receipt is None:
        return
    if not (folder / RECEIPT).is_file() or (folder / RECEIPT).read_bytes() != run.receipt.encode():
        yield f"{folder / RECEIPT} was changed or removed"
    out, recorded = read_tree(folder / "out"), receipt.execution.files
    found = out.hashes() | dict.fromkeys(out.left_out, "")
    for name in sorted(found.keys() | recorded.keys()):
        if found.get(name) != recorded.get(name):
            how = "added" if name not in recorded else "changed" if name in found else "removed"
            yield f"{folder / 'out' / name} was {how}"
