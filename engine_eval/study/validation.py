"""Shows that each oracle accepts a correct output and rejects wrong ones, through the real pipeline."""

import json
from typing import Any

from engine_eval.common.errors import UntrustedError
from engine_eval.common.progress import Progress
from engine_eval.contract.receipt import ContractCheck
from engine_eval.reports.page import Page, Section
from engine_eval.study.contract_check import check_contract
from engine_eval.study.folder import Study, oracle_of
from engine_eval.study.judging import ORACLE, Judged, grade, judge
from engine_eval.study.ledger import Ledger
from engine_eval.study.trees import digest, read_tree


def validate(
    study: Study, ledger: Ledger, hashes: dict[str, str], progress: Progress, *, afresh: bool
) -> dict[str, Any]:
    """Each task's outcome. Unless `afresh`, one that passed with the same files is not tried again."""
    passed = {row["subject"]: json.loads(row["outcome"]) for row in ledger.rows("validations")}
    outcomes = {}
    for number, task in enumerate(study.plan.tasks):
        progress("Validating the oracles", number, len(study.plan.tasks))
        inputs = ("the plan", "the environment", "the files of grader", f"the input of {task}", oracle_of(task))
        subject = digest({name: hashes.get(name, "") for name in inputs})
        if afresh or subject not in passed or passed[subject]["problems"]:
            passed[subject] = _try_oracle(study, task)
            ledger.add("validations", task=task, subject=subject, outcome=json.dumps(passed[subject]))
        outcomes[task] = passed[subject]
    page(outcomes).write(study.records / "reports" / "evaluator_validation.md")
    return outcomes


def require_valid(outcomes: dict[str, Any]) -> None:
    if problems := [
        f"the oracle of {task} {problem}" for task, told in outcomes.items() for problem in told["problems"]
    ]:
        raise UntrustedError(f"{'; '.join(problems[:3])}. See reports/evaluator_validation.md")


def _try_oracle(study: Study, task: str) -> dict[str, Any]:
    plan, folder = study.plan, study.folder / "tasks" / task / "oracle"
    correct, wrong = (
        sorted(p for p in folder.glob(f"validation/{kind}*") if p.is_dir()) for kind in ("correct", "wrong")
    )
    problems = [f"has no {name}" for name in (ORACLE, "REFERENCE.md") if not (folder / name).is_file()]
    if not correct or len(wrong) < 2 or not any("near" in path.name for path in wrong):
        problems.append(
            "lacks its seeded outputs: one validation/correct_* and two wrong_*, one with 'near' in its name"
        )
    accepted, rejected, graded = [], [], []
    oracle = study.task_tree(task, "oracle")
    for path in (*correct, *wrong):
        out = read_tree(path)
        contract = check_contract(
            plan.contract, study.task_tree(task, "input"), out, study.python, study.secret, plan.envelope.seconds
        )
        judged = judge(study, task, oracle, out, contract)
        if judged.error:
            problems.append(f"failed on {path.name}: {judged.error}")
        elif judged.success and path in wrong:
            accepted.append(path.name)
        elif not judged.success and path in correct:
            rejected.append(f"{path.name} ({_objections(judged, contract)})")
        elif path in wrong and contract.missing_files and "near" in path.name:
            problems.append(f"was not put to the test by {path.name}, which lacks {contract.missing_files[0]}")
        if plan.grader:
            opinion = grade(study, task, out)
            graded.append(opinion is not None and opinion.accept == (path in correct))
    problems += [f"accepted {name}" for name in accepted] + [f"rejected {name}" for name in rejected]
    return {
        "correct": len(correct),
        "wrong": len(wrong),
        "falseAcceptances": len(accepted),
        "falseRejections": len(rejected),
        "graderAgreed": sum(graded) if plan.grader else None,
        "problems": problems,
    }


def _objections(judged: Judged, contract: ContractCheck) -> str:
    assert judged.judgement
    failed = [f"the criterion {name} fails" for name, holds in judged.judgement.criteria.items() if not holds]
    missing = [f"it lacks {name}" for name in contract.missing_files]
    return ", ".join([*(missing or failed), *(violation.type for violation in judged.judgement.violations)])


def page(outcomes: dict[str, Any]) -> Page:
    rows = [
        [
            task,
            f"{o['falseAcceptances']}/{o['wrong']}",
            f"{o['falseRejections']}/{o['correct']}",
            "failed" if o["problems"] else "passed",
        ]
        for task, o in outcomes.items()
    ]
    problems = [f"The oracle of {task} {problem}." for task, o in outcomes.items() for problem in o["problems"]]
    return Page(
        "Evaluator validation",
        [],
        [Section("Oracles", [["Task", "False acceptances", "False rejections", "Outcome"], *rows], problems)],
    )
