"""Judges a finished run and stores its receipt; and checks later that nothing stored
has changed.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from blake3 import blake3

from engine_eval.common.errors import UntrustedError
from engine_eval.common.files import write_text
from engine_eval.contract.receipt import Execution, Receipt
from engine_eval.study.file_tree import Tree, digest, read_tree
from engine_eval.study.folder import Study
from engine_eval.study.hashes import PLAN, Hashes, oracle_of
from engine_eval.study.ledger import Ledger
from engine_eval.study.ledger_rows import Run
from engine_eval.study.oracle import Grade, Judged, grade, judge

RECEIPT_FILE = "evaluation_receipt.json"
# Where a new receipt waits until the ledger has it. One of the two files agrees with the ledger at
# every moment.
_NEXT_RECEIPT = f".{RECEIPT_FILE}.next"


@dataclass(frozen=True)
class Evaluation:
    """A new receipt, a new grade, or both.

    Either is made without the other, so a grader cannot move Y.
    """

    receipt: Receipt | None
    oracle_log: bytes
    grade: Grade | None


def evaluate(
    study: Study, run: Run, execution: Execution, *, judges: bool = True, grades: bool = True
) -> Evaluation:
    """Calls the oracle and the grader on the run's output.

    It writes nothing, so any thread may call it.
    """
    folder = study.run_folder(run.split, run.id) / "out"
    out = read_tree(folder)
    if out.hashes() != execution.files:
        raise UntrustedError(f"{folder} was changed after it was collected")
    receipt, log = _make_receipt(study, run, execution, out) if judges else (None, b"")
    return Evaluation(
        receipt, log, grade(study, run.task, out) if grades and execution.contract else None
    )


def _make_receipt(study: Study, run: Run, execution: Execution, out: Tree) -> tuple[Receipt, bytes]:
    oracle, frozen_hash = study.task_tree(run.task, "oracle"), study.hashes()[oracle_of(run.task)]
    if study.oracle_hash(run.task, oracle) != frozen_hash:
        raise UntrustedError(f"{oracle_of(run.task)} was changed while the study ran")
    judged = Judged()
    if execution.contract:
        judged = judge(
            study, run.task, oracle, out, execution.contract, len(execution.refused_connections)
        )
    receipt = Receipt(
        format_version=1,
        run=run.id,
        task=run.task,
        attempt=len(run.attempts),
        assignment_hash=run.assignment_hash,
        plan_hash=study.hashes()[PLAN],
        oracle_hash=frozen_hash,
        out_hash=digest(execution.files),
        execution=execution,
        judgement=judged.judgement,
        evaluator_error=judged.error,
        scientific_success=judged.success,
        unsupported_claims=judged.unsupported_claims,
        false_block=judged.false_block,
    )
    _published_schema_check()(receipt.model_dump(mode="json"))
    return receipt, judged.log


@cache
def _published_schema_check() -> Callable[..., None]:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(Receipt.model_json_schema()).validate


def store(study: Study, ledger: Ledger, run: Run, evaluation: Evaluation) -> None:
    """Writes an evaluation to the run's folder and to the ledger."""
    folder = study.run_folder(run.split, run.id)
    if evaluation.oracle_log:
        write_text(folder / "logs" / "oracle.log", evaluation.oracle_log.decode(errors="replace"))
    if evaluation.grade:
        ledger.add(
            "grades", run=run.id, grader_hash=study.grader_hash(), **evaluation.grade.model_dump()
        )
    if receipt := evaluation.receipt:
        text = json.dumps(receipt.model_dump(mode="json"), indent=1) + "\n"
        write_text(folder / _NEXT_RECEIPT, text)
        hashes = {"oracle_hash": receipt.oracle_hash, "hash": blake3(text.encode()).hexdigest()}
        ledger.add("evaluations", run=run.id, attempt=receipt.attempt, receipt=text, **hashes)
        (folder / _NEXT_RECEIPT).replace(folder / RECEIPT_FILE)


def settle(study: Study, run: Run) -> None:
    """Finishes a `store` that was cut short after the ledger had the receipt."""
    folder = study.run_folder(run.split, run.id)
    if _holds_receipt(folder / _NEXT_RECEIPT, run):
        (folder / _NEXT_RECEIPT).replace(folder / RECEIPT_FILE)


def stored(run: Run) -> Receipt | None:
    """The run's receipt in the ledger, checked against its hash and its assignment."""
    if run.receipt is None:
        return None
    if blake3(run.receipt.text.encode()).hexdigest() != run.receipt.hash:
        raise UntrustedError(f"{run.id}: its receipt in the ledger was changed")
    receipt = Receipt.model_validate_json(run.receipt.text)
    if receipt.assignment_hash != run.assignment_hash:
        raise UntrustedError(f"{run.id}: its arm or task in the ledger was changed")
    return receipt


def current(run: Run, hashes: Hashes) -> Receipt | None:
    """The run's receipt, unless its oracle has been amended since."""
    receipt = stored(run)
    return (
        receipt if run.receipt and run.receipt.oracle_hash == hashes[oracle_of(run.task)] else None
    )


def changes(study: Study, run: Run) -> Iterator[str]:
    """Each way in which the run's receipt or output differs from what was recorded."""
    try:
        receipt = stored(run)
    except UntrustedError as error:
        yield str(error)
        return
    if receipt is None:
        return
    folder = study.run_folder(run.split, run.id)
    copy = folder / RECEIPT_FILE
    if not (_holds_receipt(copy, run) or _holds_receipt(folder / _NEXT_RECEIPT, run)):
        yield f"{copy} was changed or removed"
    out, recorded = read_tree(folder / "out"), receipt.execution.files
    found = out.hashes() | dict.fromkeys(out.left_out, "")
    for name in sorted(found | recorded):
        if name not in recorded:
            yield f"{folder / 'out' / name} was added"
        elif found.get(name) != recorded[name]:
            yield f"{folder / 'out' / name} was {'changed' if name in found else 'removed'}"


def _holds_receipt(path: Path, run: Run) -> bool:
    return (
        run.receipt is not None
        and path.is_file()
        and path.read_bytes() == run.receipt.text.encode()
    )
