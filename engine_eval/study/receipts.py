"""Judges a finished run and stores its receipt; and checks later that nothing stored has changed."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema
from blake3 import blake3

from engine_eval.common.errors import UntrustedError
from engine_eval.common.files import write_text
from engine_eval.contract.receipt import Execution, Receipt
from engine_eval.study.folder import Study, oracle_of
from engine_eval.study.judging import Judged, grade, judge
from engine_eval.study.ledger import Ledger, Run
from engine_eval.study.trees import digest, read_tree

RECEIPT = "evaluation_receipt.json"


@cache
def _published() -> Any:
    return jsonschema.Draft202012Validator(Receipt.model_json_schema())


def evaluate(study: Study, ledger: Ledger, run: Run, execution: Execution, hashes: dict[str, str]) -> None:
    folder = study.run_folder(run.split, run.id)
    out = read_tree(folder / "out")
    if out.hashes() != execution.files:
        raise UntrustedError(f"{folder / 'out'} was changed after it was collected")
    if study.oracle_hash(run.task) != hashes[oracle_of(run.task)]:
        raise UntrustedError(f"{oracle_of(run.task)} was changed while the study ran")
    judged = (
        judge(study, run.task, out, execution.contract, len(execution.refused_connections))
        if execution.contract
        else Judged()
    )
    receipt = Receipt(
        format_version=1,
        run=run.id,
        task=run.task,
        attempt=len(run.attempts),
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
    text = json.dumps(receipt, indent=1) + "\n"
    if judged.log:
        write_text(folder / "logs" / "oracle.log", judged.log.decode(errors="replace"))
    if study.plan.grader and execution.contract and (opinion := grade(study, run.task, out)):
        ledger.add("grades", run=run.id, accept=opinion.accept, score=opinion.score)
    # The file first: a receipt that the ledger lacks is simply made again.
    write_text(folder / RECEIPT, text)
    ledger.add(
        "evaluations",
        run=run.id,
        oracle_hash=receipt["oracleHash"],
        receipt=text,
        hash=blake3(text.encode()).hexdigest(),
    )


def changes(study: Study, run: Run) -> Iterator[str]:
    folder = study.run_folder(run.split, run.id)
    if run.receipt is None:
        return
    if blake3(run.receipt.encode()).hexdigest() != run.receipt_hash:
        yield f"{run.id}: its receipt in the ledger was changed"
        return
    if not (folder / RECEIPT).is_file() or (folder / RECEIPT).read_bytes() != run.receipt.encode():
        yield f"{folder / RECEIPT} was changed or removed"
    out, recorded = read_tree(folder / "out"), json.loads(run.receipt)["execution"]["files"]
    found = out.hashes() | dict.fromkeys(out.left_out, "")
    for name in sorted(found.keys() | recorded.keys()):
        if found.get(name) != recorded.get(name):
            how = "added" if name not in recorded else "changed" if name in found else "removed"
            yield f"{folder / 'out' / name} was {how}"
