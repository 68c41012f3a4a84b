"""Shows that each oracle accepts a correct output and rejects wrong ones, through the real
pipeline.
"""

import json
from dataclasses import dataclass

from engine_eval.common.errors import Exit, UntrustedError
from engine_eval.common.progress import Progress
from engine_eval.common.text import table
from engine_eval.contract.receipt import ContractCheck, Judgement
from engine_eval.reports.page import Page, Section
from engine_eval.study.contract_check import check_contract
from engine_eval.study.file_tree import digest, read_tree
from engine_eval.study.folder import Study
from engine_eval.study.hashes import ENVIRONMENT, PLAN, files_of, input_of, oracle_of
from engine_eval.study.ledger import Ledger
from engine_eval.study.ledger_rows import Validation
from engine_eval.study.oracle import ORACLE, grade, judge

_TOO_FEW_SEEDED = (
    "lacks its seeded outputs: one validation/correct_* and two wrong_*, "
    "one with 'near' in its name"
)


@dataclass(frozen=True)
class Validations:
    """How each task's oracle did."""

    by_task: dict[str, Validation]

    def problems(self, sentence: str = "The oracle of {} {}.") -> list[str]:
        """Every problem, with its task, in this form of words."""
        return [
            sentence.format(task, problem)
            for task, done in self.by_task.items()
            for problem in done.problems
        ]

    def rows(self) -> list[list[str]]:
        """A table with a row for each task."""
        rows = [["Task", "False acceptances", "False rejections", "Outcome"]]
        for task, done in self.by_task.items():
            errors = [
                f"{done.false_acceptances}/{done.wrong}",
                f"{done.false_rejections}/{done.correct}",
            ]
            rows.append([task, *errors, "failed" if done.problems else "passed"])
        return rows

    def summary(self) -> tuple[list[str], Exit]:
        """The lines for a terminal, and the exit status."""
        return [
            *table(self.rows()),
            *self.problems(),
        ], Exit.UNTRUSTED if self.problems() else Exit.PASSED

    def require_valid(self) -> None:
        """Refuses to go on with an oracle that has a problem."""
        if problems := self.problems("the oracle of {} {}"):
            raise UntrustedError(f"{'; '.join(problems[:3])}. See reports/evaluator_validation.md")


def validate_oracles(
    study: Study, ledger: Ledger, progress: Progress, *, afresh: bool = False
) -> Validations:
    """Tries each oracle, and writes the page.

    Unless `afresh`, one that passed with the same files is left alone.
    """
    known, by_task = ledger.validations(by="subject"), {}
    for number, task in enumerate(study.plan.tasks):
        progress("Validating the oracles", number, len(study.plan.tasks))
        inputs = (PLAN, ENVIRONMENT, files_of("grader"), input_of(task), oracle_of(task))
        subject = digest({name: study.hashes().get(name, "") for name in inputs})
        if afresh or subject not in known or known[subject].problems:
            known[subject] = _try_oracle(study, task)
            ledger.add(
                "validations",
                task=task,
                subject=subject,
                outcome=json.dumps(known[subject].model_dump()),
            )
        by_task[task] = known[subject]
    done = Validations(by_task)
    page = Page("Evaluator validation", [], [Section("Oracles", done.rows(), done.problems())])
    page.write(study.records / "reports" / "evaluator_validation.md")
    return done


def _try_oracle(study: Study, task: str) -> Validation:
    plan, folder = study.plan, study.folder / "tasks" / task / "oracle"
    seeded = sorted(path for path in folder.glob("validation/*") if path.is_dir())
    correct = [path for path in seeded if path.name.startswith("correct")]
    wrong = [path for path in seeded if path.name.startswith("wrong")]
    problems = [
        f"has no {name}" for name in (ORACLE, "REFERENCE.md") if not (folder / name).is_file()
    ]
    if not correct or len(wrong) < 2 or not any("near" in path.name for path in wrong):
        problems.append(_TOO_FEW_SEEDED)
    given, oracle = study.task_tree(task, "input"), study.task_tree(task, "oracle")
    accepted, rejected, grader_agreed = [], [], 0
    for path in (*correct, *wrong):
        out = read_tree(path)
        contract = check_contract(
            plan.contract,
            given,
            out,
            study.python,
            study.secret,
            plan.envelope.seconds,
            needs_input=plan.tasks[task].needs_input,
        )
        judged = judge(study, task, oracle, out, contract)
        if judged.judgement is None:
            problems.append(f"failed on {path.name}: {judged.error}")
        elif judged.success and path in wrong:
            accepted.append(f"accepted {path.name}")
        elif not judged.success and path in correct:
            rejected.append(f"rejected {path.name} ({_objections(judged.judgement, contract)})")
        elif path in wrong and contract.missing_files and "near" in path.name:
            problems.append(
                f"was not put to the test by {path.name}, which lacks {contract.missing_files[0]}"
            )
        if opinion := grade(study, task, out):
            grader_agreed += opinion.accept == (path in correct)
    return Validation(
        correct=len(correct),
        wrong=len(wrong),
        false_acceptances=len(accepted),
        false_rejections=len(rejected),
        grader_agreed=grader_agreed if plan.grader else None,
        problems=problems + accepted + rejected,
    )


def _objections(judgement: Judgement, contract: ContractCheck) -> str:
    failed = [
        f"the criterion {name} fails" for name, holds in judgement.criteria.items() if not holds
    ]
    missing = [f"it lacks {name}" for name in contract.missing_files]
    rerun = [contract.detail] if contract.reproduced is False and not missing else []
    return ", ".join(
        [*(missing or failed), *(violation.type for violation in judgement.violations), *rerun]
    )
