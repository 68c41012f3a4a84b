"""The contract check: the same program for every arm."""

import json
import math
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated
from engine_eval.contract.receipt import ContractCheck
from engine_eval.host.launch import private_folder
from engine_eval.study.plan import Contract
from engine_eval.study.sandbox import Launch, Python, Sandbox
from engine_eval.study.trees import Tree, read_tree

# Set only for an arm that the plan allows to call `study check`.
VARIABLE = "ENGINE_EVAL_CONTRACT"


def check_contract(
    contract: Contract, task: Tree, out: Tree, python: Python, secret: tuple[Path, ...], seconds: float
) -> ContractCheck:
    with private_folder() as folder:
        sandbox = Sandbox(folder, Launch(tuple(contract.rerun), python, secret))
        return _check(contract, task, out, sandbox.work, lambda: sandbox.run(seconds).failure)


def check_from_inside() -> ContractCheck:
    """For an arm at work. Its guard covers the re-run too."""
    if VARIABLE not in os.environ:
        raise EvalError("only an arm with may_check = true in the plan may run the contract check while it works")
    given = json.loads(os.environ[VARIABLE])
    contract, work = validated(Contract, given["contract"], VARIABLE), Path(given["work"])
    argv = [given["python"] if (n, word) == (0, "python") else word for n, word in enumerate(contract.rerun)]
    with private_folder() as folder:

        def rerun() -> str | None:
            status = subprocess.run(argv, cwd=folder, check=False).returncode
            return f"exited with status {status}" if status else None

        return _check(contract, read_tree(work / "input"), read_tree(work / "out"), folder, rerun)


def _check(contract: Contract, task: Tree, out: Tree, work: Path, rerun: Callable[[], str | None]) -> ContractCheck:
    missing = [name for name in contract.required if name not in out.files]

    def told(reproduced: bool | None, detail: str) -> ContractCheck:
        return ContractCheck(missing_files=missing, reproduced=reproduced, detail=detail)

    if not contract.rerun:
        return told(None, "the plan has no re-run")
    if contract.results not in out.files:
        return told(False, f"there is no {contract.results}")
    task.write(work / "input")
    Tree({name: data for name, data in out.files.items() if name != contract.results}, out.executable).write(
        work / "out"
    )
    if failure := rerun():
        return told(False, f"the re-run {failure}")
    again = read_tree(work / "out").files.get(contract.results)
    if again is None:
        return told(False, f"the re-run wrote no {contract.results}")
    same = _same_results(out.files[contract.results], again, contract.tolerance)
    return told(same, "the results came back" if same else "the re-run gave other results")


def _same_results(first: bytes, second: bytes, tolerance: float) -> bool:
    try:
        return first == second or _close(json.loads(first), json.loads(second), tolerance)
    except (ValueError, RecursionError, OverflowError):
        return False


def _close(one: Any, other: Any, tolerance: float) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_close(one[name], other[name], tolerance) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(_close(a, b, tolerance) for a, b in zip(one, other, strict=True))
    if {type(one), type(other)} <= {int, float}:
        return math.isclose(one, other, rel_tol=tolerance)
    return type(one) is type(other) and bool(one == other)
