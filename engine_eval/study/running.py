"""Runs what is left of a study. Each step is in the ledger before the next begins, so it can be killed at any time."""

import shutil
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from engine_eval.common.errors import UntrustedError
from engine_eval.common.progress import Progress
from engine_eval.contract.receipt import Execution
from engine_eval.study import receipts
from engine_eval.study.attempt import Attempted, Job, infrastructure_error
from engine_eval.study.executors import CPUS, Workers, threads
from engine_eval.study.folder import Study, oracle_of
from engine_eval.study.ledger import ABANDONED, Ledger, Run, standing
from engine_eval.study.trees import digest


class Runner:
    def __init__(self, study: Study, ledger: Ledger, hashes: dict[str, str], progress: Progress) -> None:
        self._study, self._ledger, self._hashes, self._progress = study, ledger, hashes, progress
        self._runs = standing(ledger.runs(), study.plan)

    def judge_finished(self) -> None:
        """Runs that ended with no receipt or on which the oracle failed, and those whose judges were amended since."""
        grader = self._study.grader_hash(self._hashes)
        graded = {row["run"] for row in self._ledger.rows("grades") if row["grader_hash"] == grader}
        for number, run in enumerate(self._runs):
            receipt = receipts.stored(run)
            judges = (
                not receipt or bool(receipt.evaluator_error) or run.oracle_hash != self._hashes[oracle_of(run.task)]
            )
            grades = bool(grader) and run.id not in graded
            if (judges or grades) and (execution := self._to_judge(run)):
                self._progress("Judging", number, len(self._runs))
                self._store(
                    run, receipts.evaluate(self._study, run, execution, self._hashes, judges=judges, grades=grades)
                )

    def run_rest(self, split: str | None, workers: Workers) -> None:
        """Oracles work on other threads, so that a slow one never keeps a finished attempt out of the ledger."""
        plan = self._study.plan
        chosen = (run for run in self._runs if split in (None, plan.tasks[run.task].split))
        waiting = deque(run for run in chosen if run.final_attempt(plan.rerun_limit) is None)
        total = len(waiting)
        attempting: dict[Future[Any], Run] = {}
        judging: dict[Future[Any], Run] = {}
        with threads(min(workers.slots, CPUS)) as judges:
            while waiting or attempting or judging:
                self._progress("Running", total - len(waiting) - len(attempting) - len(judging), total)
                while waiting and len(attempting) + len(judging) < workers.slots:
                    run = waiting.popleft()
                    attempting[workers.submit(self._begin(run))] = run
                done = wait([*attempting, *judging], return_when=FIRST_COMPLETED).done
                for future in done & attempting.keys():
                    self._record(run := attempting.pop(future), future)
                    if execution := self._to_judge(run):
                        judging[judges.submit(receipts.evaluate, self._study, run, execution, self._hashes)] = run
                    else:
                        waiting.append(run)
                for future in done & judging.keys():
                    self._store(judging.pop(future), future.result())

    def _begin(self, run: Run) -> Job:
        study, plan = self._study, self._study.plan
        task = study.task_tree(run.task, "input")
        if digest(task.hashes()) != self._hashes[f"the input of {run.task}"]:
            raise UntrustedError(f"the input of {run.task} was changed while the study ran")
        if run.attempts and run.attempts[-1][0] is None:
            self._ledger.finish_attempt(run, ABANDONED, None)
        run.attempts.append((None, None))
        self._ledger.add("attempts", run=run.id, number=len(run.attempts))
        return Job(
            arm=study.launch(f"arms.{run.arm}"),
            task=task,
            envelope=plan.envelope,
            contract=plan.contract,
            may_check=plan.arms[run.arm].may_check,
            interrupt_after=plan.tasks[run.task].interrupt_after,
            repeat=run.repeat,
            attempt=run.infrastructure_errors + 1,
        )

    def _record(self, run: Run, future: Future[Attempted]) -> None:
        try:
            attempted = future.result()
        # An executor reports a lost worker, or a full disk on one, in its own way.
        except Exception as error:
            attempted = infrastructure_error(f"its worker failed: {type(error).__name__}: {error}")
        folder = self._study.run_folder(run.split, run.id)
        shutil.rmtree(folder / "out", ignore_errors=True)
        attempted.out.write(folder / "out")
        (folder / "logs").mkdir(exist_ok=True)
        (folder / "logs" / f"attempt-{len(run.attempts)}.log").write_bytes(attempted.log)
        self._ledger.finish_attempt(run, attempted.execution.status, attempted.execution.model_dump_json())

    def _to_judge(self, run: Run) -> Execution | None:
        execution = run.final_attempt(self._study.plan.rerun_limit)
        return Execution.model_validate_json(execution) if execution else None

    def _store(self, run: Run, evaluation: receipts.Evaluation) -> None:
        receipts.store(self._study, self._ledger, run, evaluation, self._hashes)
