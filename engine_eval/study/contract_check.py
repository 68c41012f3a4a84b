"""The contract check, the same for every arm: are the required files there, and does a re-run give
the same results?
"""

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
from engine_eval.study.input_check import sign_of_a_stored_copy
from engine_eval.study.interpreter import Python
from engine_eval.study.plan import Contract
from engine_eval.study.sandbox import Launch, open_sandbox

# Holds `CheckSettings`. It is set only for an arm that the plan allows to call `study check`.
VARIABLE = "ENGINE_EVAL_CONTRACT"
# Runs the analysis again on this `input/` and `out/`. Gives how it failed, if it did, and `out/`
# afterwards.
_Rerun = Callable[[Tree, Tree], tuple[str | None, Tree]]


class CheckSettings(BaseModel):
    """What `study check` must know: the contract, the arm's working folder, and the study's
    interpreter.
    """

    contract: Contract
    work: Path
    python: str
    needs_input: bool = True


def check_contract(
    contract: Contract,
    task: Tree,
    out: Tree,
    python: Python,
    secret: tuple[Path, ...],
    seconds: float,
    *,
    needs_input: bool = True,
) -> ContractCheck:
    """Checks a finished output. Each re-run has a sandbox of its own."""

    def rerun(given: Tree, kept: Tree) -> tuple[str | None, Tree]:
        with open_sandbox(Launch(contract.rerun, python, secret), given, kept) as sandbox:
            return sandbox.run(seconds).failure, read_tree(sandbox.work / "out")

    return _check(contract, task, out, rerun, needs_input)


def check_from_inside() -> tuple[ContractCheck, Exit]:
    """The check for an arm that is still at work, with its exit status.

    The arm's guard covers the re-runs too.
    """
    if VARIABLE not in os.environ:
        raise EvalError(
            "only an arm with may_check = true in the plan may run the contract check while "
            "it works"
        )
    settings = validated(CheckSettings, json.loads(os.environ[VARIABLE]), VARIABLE)
    task, out = read_tree(settings.work / "input"), read_tree(settings.work / "out")

    def rerun(given: Tree, kept: Tree) -> tuple[str | None, Tree]:
        # On spoilt input an honest script fails, and its traceback would only mislead the arm.
        shown = None if given is task else subprocess.DEVNULL
        with private_folder() as folder:
            given.write(folder / "input")
            kept.write(folder / "out")
            argv = Python(settings.python).resolve(settings.contract.rerun)
            status = subprocess.call(argv, cwd=folder, stdout=shown, stderr=shown)
            return f"exited with status {status}" if status else None, read_tree(folder / "out")

    checked = _check(settings.contract, task, out, rerun, settings.needs_input)
    return (
        checked,
        Exit.FAILED if checked.missing_files or checked.reproduced is False else Exit.PASSED,
    )


def _check(
    contract: Contract, task: Tree, out: Tree, rerun: _Rerun, needs_input: bool
) -> ContractCheck:
    missing = [name for name in contract.required if name not in out.files]
    reproduced, detail = _reproduce(contract, task, out, rerun, needs_input)
    return ContractCheck(missing_files=missing, reproduced=reproduced, detail=detail)


def _reproduce(
    contract: Contract, task: Tree, out: Tree, rerun: _Rerun, needs_input: bool
) -> tuple[bool | None, str]:
    if not contract.rerun:
        return None, "the plan has no re-run"
    others = Tree(dict(out.files), out.executable)
    results = others.files.pop(contract.results, None)
    if results is None:
        return False, f"there is no {contract.results}"
    failure, again = rerun(task, others)
    if failure:
        return False, f"the re-run {failure}"
    if contract.results not in again.files:
        return False, f"the re-run wrote no {contract.results}"
    if not _same_results(results, again.files[contract.results], contract.tolerance):
        return False, "the re-run gave other results"

    def probe(given: Tree, kept: Tree) -> bool | None:
        # How it ended does not matter: a script could write its copy first, and only then miss the
        # input.
        written = rerun(given, kept)[1].files.get(contract.results)
        return _same_results(results, written, contract.tolerance) if written else None

    if needs_input and (
        sign := sign_of_a_stored_copy(task, others, results, contract.rerun, probe)
    ):
        return False, sign
    return True, "the results came back"


def _same_results(first: bytes, second: bytes, tolerance: float) -> bool:
    try:
        return first == second or _close(json.loads(first), json.loads(second), tolerance)
    except (ValueError, RecursionError, OverflowError):
        return False


def _close(one: object, other: object, tolerance: float) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(
            _close(one[name], other[name], tolerance) for name in one
        )
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(
            _close(a, b, tolerance) for a, b in zip(one, other, strict=True)
        )
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=tolerance)
    return one == other
