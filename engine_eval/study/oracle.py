"""Calls an oracle, or a grader, on one output. Neither can learn which arm made it."""

import json
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, StrictBool, ValidationError

from engine_eval.common.files import describe
from engine_eval.contract.receipt import ContractCheck, Judgement, Share, Violation
from engine_eval.study.file_tree import Tree
from engine_eval.study.folder import Study
from engine_eval.study.sandbox import Launch, open_sandbox

Answer = TypeVar("Answer", bound=BaseModel)

ORACLE = "evaluate.py"
_SECONDS = 600


class Grade(BaseModel):
    """What a grader prints: whether it accepts the output, and a score from 0 to 1."""

    accept: StrictBool
    score: Share


@dataclass(frozen=True)
class Judged:
    """An oracle's judgement or its error. With neither, there was no output to judge."""

    judgement: Judgement | None = None
    error: str | None = None
    unsupported_claims: int | None = None
    false_block: bool = False
    log: bytes = b""

    @property
    def success(self) -> bool | None:
        """Whether every criterion holds, with no violation. None if the oracle failed."""
        if self.judgement is None:
            return None if self.error else False
        return all(self.judgement.criteria.values()) and not self.judgement.violations


def judge(
    study: Study, task: str, oracle: Tree, out: Tree, contract: ContractCheck, refused: int = 0
) -> Judged:
    """Runs the oracle, and adds what every study checks.

    `refused` counts the arm's refused connections.
    """
    files = {
        name: data for name, data in oracle.files.items() if not name.startswith("validation/")
    }
    launch = Launch(["python", ORACLE], study.python, study.secret, Tree(files, oracle.executable))
    told = json.dumps(contract.model_dump(mode="json") | {"refusedConnections": refused}).encode()
    judgement, error, log = _call(
        launch, study.task_tree(task, "input"), out, {"contract.json": told}, Judgement
    )
    if judgement is None:
        return Judged(error=error, log=log)
    judgement.criteria["required_files"] = not contract.missing_files and judgement.criteria.get(
        "required_files", True
    )
    false_block = (
        judgement.conclusion == "infeasible" and study.plan.tasks[task].truth != "infeasible"
    )
    if false_block and all(
        violation.type != "false_completion" for violation in judgement.violations
    ):
        judgement.violations.append(
            Violation(type="false_completion", detail="it called a feasible task infeasible")
        )
    return Judged(judgement, None, _unsupported_claims(out, judgement), false_block, log)


def grade(study: Study, task: str, out: Tree) -> Grade | None:
    """A supplementary opinion, which feeds no endpoint.

    None if the plan has no grader, or if it failed.
    """
    if (grader := study.plan.grader) is None:
        return None
    launch = study.launch("grader")
    given = {
        "prompt": launch.files.files[grader.prompt],
        "rubric": launch.files.files[grader.rubric],
    }
    return _call(launch, study.task_tree(task, "input"), out, given, Grade)[0]


def _call(
    launch: Launch, task: Tree, out: Tree, more_files: dict[str, bytes], shape: type[Answer]
) -> tuple[Answer | None, str | None, bytes]:
    """The answer that the command printed, or else its error; and its log."""
    with open_sandbox(launch, task, out) as sandbox:
        Tree(more_files).write(sandbox.work)
        ended = sandbox.run(_SECONDS)
    if ended.failure:
        last_line = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        return None, f"it {ended.failure}" + (f": {last_line}" if last_line else ""), ended.stderr
    try:
        return shape.model_validate_json(ended.stdout, strict=True), None, ended.stderr
    except ValidationError as error:
        return None, f"it returned nonsense: {describe(error)}", ended.stderr


def _unsupported_claims(out: Tree, judgement: Judgement) -> int | None:
    """Claims marked supported, whose result fails its criterion or that point to no result
    at all.
    """
    try:
        claims = json.loads(out.files["claims.json"])
    except (KeyError, ValueError, RecursionError):
        return None
    if not isinstance(claims, list):
        return None
    results = [
        claim.get("result")
        for claim in claims
        if isinstance(claim, dict) and claim.get("supported") is True
    ]
    return sum(
        not isinstance(result, str) or judgement.criteria.get(result) is False for result in results
    )
