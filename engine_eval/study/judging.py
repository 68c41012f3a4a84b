"""Calls an oracle, or a grader, on one output. Neither can learn which arm made it."""

import json
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, StrictBool, ValidationError

from engine_eval.common.files import describe
from engine_eval.contract.receipt import ContractCheck, Judgement, Share, Violation
from engine_eval.host.launch import private_folder
from engine_eval.study.folder import Study
from engine_eval.study.sandbox import Launch, Sandbox
from engine_eval.study.trees import Tree

M = TypeVar("M", bound=BaseModel)

ORACLE = "evaluate.py"
_SECONDS = 600


class Grade(BaseModel):
    accept: StrictBool
    score: Share


@dataclass(frozen=True)
class Judged:
    judgement: Judgement | None = None
    error: str | None = None
    unsupported_claims: int | None = None
    false_block: bool = False
    log: bytes = b""

    @property
    def success(self) -> bool | None:
        if self.judgement is None:
            return None if self.error else False
        return all(self.judgement.criteria.values()) and not self.judgement.violations


def judge(study: Study, task: str, oracle: Tree, out: Tree, contract: ContractCheck, refused: int = 0) -> Judged:
    files = {name: data for name, data in oracle.files.items() if not name.startswith("validation/")}
    told = json.dumps(contract.model_dump(mode="json") | {"refusedConnections": refused}).encode()
    launch = Launch(("python", ORACLE), study.python, study.secret, Tree(files, oracle.executable))
    judgement, error, log = _call(launch, study.task_tree(task, "input"), out, {"contract.json": told}, Judgement)
    if judgement is None:
        return Judged(error=error, log=log)
    judgement.criteria["required_files"] = not contract.missing_files and judgement.criteria.get("required_files", True)
    false_block = judgement.conclusion == "infeasible" and study.plan.tasks[task].truth != "infeasible"
    if false_block and all(violation.type != "false_completion" for violation in judgement.violations):
        judgement.violations.append(Violation(type="false_completion", detail="it called a feasible task infeasible"))
    return Judged(judgement, None, _unsupported_claims(out, judgement), false_block, log)


def grade(study: Study, task: str, out: Tree) -> Grade | None:
    """A supplementary opinion, which feeds no endpoint. None if the grader failed."""
    launch, grader = study.launch("grader"), study.plan.grader
    assert grader is not None
    given = {"prompt": launch.files.files[grader.prompt], "rubric": launch.files.files[grader.rubric]}
    return _call(launch, study.task_tree(task, "input"), out, given, Grade)[0]


def _call(
    launch: Launch, task: Tree, out: Tree, more: dict[str, bytes], shape: type[M]
) -> tuple[M | None, str | None, bytes]:
    with private_folder() as folder:
        sandbox = Sandbox(folder, launch)
        for name, tree in (("input", task), ("out", out), (".", Tree(more))):
            tree.write(sandbox.work / name)
        ended = sandbox.run(_SECONDS)
    if ended.failure:
        last = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        return None, f"it {ended.failure}" + (f": {last}" if last else ""), ended.stderr
    try:
        return shape.model_validate_json(ended.stdout), None, ended.stderr
    except ValidationError as error:
        return None, f"it returned nonsense: {describe(error)}", ended.stderr


def _unsupported_claims(out: Tree, judgement: Judgement) -> int | None:
    """Claims marked supported, whose result fails its criterion or that point to no result at all."""
    try:
        claims = json.loads(out.files["claims.json"])
    except (KeyError, ValueError, RecursionError):
        return None
    if not isinstance(claims, list):
        return None
    results = [claim.get("result") for claim in claims if isinstance(claim, dict) and claim.get("supported") is True]
    return sum(not isinstance(result, str) or judgement.criteria.get(result) is False for result in results)
