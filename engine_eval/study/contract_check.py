"""The contract check, the same for every arm: are the required files there, and does a re-run give the same results?"""

import json
import math
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.files import validated
from engine_eval.common.temporary import private_folder
from engine_eval.contract.receipt import ContractCheck
from engine_eval.study.file_tree import Tree, read_tree
from engine_eval.study.interpreter import Python
from engine_eval.study.plan import Contract
from engine_eval.study.sandbox import Launch, open_sandbox

# Holds `CheckSettings`. It is set only for an arm that the plan allows to call `study check`.
VARIABLE = "ENGINE_EVAL_CONTRACT"
# Runs the analysis again on these files of `out/`. Gives how it failed, if it did, and `out/` afterwards.
_Rerun = Callable[[Tree], tuple[str | None, Tree]]


class CheckSettings(BaseModel):
    """What `study check` must know: the contract, the arm's working folder, and the study's interpreter."""

    contract: Contract
    work: Path
    python: str


def check_contract(
    contract: Contract, task: Tree, out: Tree, python: Python, secret: tuple[Path, ...], seconds: float
) -> ContractCheck:
    """Checks a finished output. The re-run has a sandbox of its own."""

    def rerun(given: Tree) -> tuple[str | None, Tree]:
        with open_sandbox(Launch(contract.rerun, python, secret), task, given) as sandbox:
            return sandbox.run(seconds).failure, read_tree(sandbox.work / "out")

    return _check(contract, out, rerun)


def check_from_inside() -> tuple[ContractCheck, Exit]:
    """The check for an arm that is still at work, with its exit status. The arm's guard covers the re-run too."""
    if VARIABLE not in os.environ:
        raise EvalError("only an arm with may_check = true in the plan may run the contract check while it works")
    settings = validated(CheckSettings, json.loads(os.environ[VARIABLE]), VARIABLE)

    def rerun(given: Tree) -> tuple[str | None, Tree]:
        with private_folder() as folder:
            read_tree(settings.work / "input").write(folder / "input")
            given.write(folder / "out")
            status = subprocess.call(Python(settings.python).resolve(settings.contract.rerun), cwd=folder)
            return f"exited with status {status}" if status else None, read_tree(folder / "out")

    checked = _check(settings.contract, read_tree(settings.work / "out"), rerun)
    return checked, Exit.FAILED if checked.missing_files or checked.reproduced is False else Exit.PASSED


def _check(contract: Contract, out: Tree, rerun: _Rerun) -> ContractCheck:
    missing = [name for name in contract.required if name not in out.files]
    reproduced, detail = _reproduce(contract, out, rerun)
    return ContractCheck(missing_files=missing, reproduced=reproduced, detail=detail)


def _reproduce(contract: Contract, out: Tree, rerun: _Rerun) -> tuple[bool | None, str]:
    if not contract.rerun:
        return None, "the plan has no re-run"
    others = dict(out.files)
    results = others.pop(contract.results, None)
    if results is None:
        return False, f"there is no {contract.results}"
    failure, again = rerun(Tree(others, out.executable))
    if failure:
        return False, f"the re-run {failure}"
    if contract.results not in again.files:
        return False, f"the re-run wrote no {contract.results}"
    same = _same_results(results, again.files[contract.results], contract.tolerance)
    return same, "the results came back" if same else "the re-run gave other results"


def _same_results(first: bytes, second: bytes, tolerance: float) -> bool:
    try:
        return first == second or _close(json.loads(first), json.loads(second), tolerance)
    except (ValueError, RecursionError, OverflowError):
        return False


def _close(one: object, other: object, tolerance: float) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_close(one[name], other[name], tolerance) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(_close(a, b, tolerance) for a, b in zip(one, other, strict=True))
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=tolerance)
    return one == other
