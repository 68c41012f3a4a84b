"""Runs what is left of a study.

Each step is in the ledger before the next begins, so it can be killed at any time.
"""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

from engine_eval.common.disk import replace_file, sync_tree, writing
from engine_eval.common.errors import UntrustedError
from engine_eval.common.processes import WorkerLost
from engine_eval.common.progress import Progress
from engine_eval.study import receipts
from engine_eval.study.attempt import Attempted, AttemptJob, attempt, infrastructure_error
from engine_eval.study.file_tree import digest
from engine_eval.study.folder import Study
from engine_eval.study.hashes import input_of
from engine_eval.study.ledger import Ledger
from engine_eval.study.ledger_rows import ABANDONED, Run, RunAttempt
from engine_eval.trials.executors import CPUS, Workers, stops_all_jobs, threads


def judge_finished(study: Study, ledger: Ledger, progress: Progress) -> None:
    """Judges runs that ended with no receipt, those whose oracle failed, and those whose judges
    were amended since.
    """
    runs, graded = ledger.standing_runs(), ledger.scores(study.grader_hash())
    for number, run in enumerate(runs):
        receipts.settle(study, run)
        receipt = receipts.current(run, study.hashes())
        judges = receipt is None or bool(receipt.evaluator_error)
        grades = study.plan.grader is not None and run.id not in graded
        if (judges or grades) and (execution := run.to_judge(study.plan.rerun_limit)):
            progress("Judging", number, len(runs))
            receipts.store(
                study,
                ledger,
                run,
                receipts.evaluate(study, run, execution, judges=judges, grades=grades),
            )


def run_rest(
    study: Study, ledger: Ledger, split: str | None, workers: Workers, progress: Progress
) -> None:
    """Makes and judges the runs that are left, in one split or in all.

    Oracles work on other threads, so that a slow one never keeps a finished attempt out of the
    ledger.
    """
    plan = study.plan
    chosen = [run for run in ledger.standing_runs() if split in (None, plan.tasks[run.task].split)]
    waiting = deque(run for run in chosen if run.to_judge(plan.rerun_limit) is None)
    total = len(waiting)
    attempting: dict[Future[Any], Run] = {}
    judging: dict[Future[Any], Run] = {}
    with threads(min(workers.slots, CPUS)) as judges:
        while waiting or attempting or judging:
            progress("Running", total - len(waiting) - len(attempting) - len(judging), total)
            while waiting and len(attempting) + len(judging) < workers.slots:
                run = waiting.popleft()
                attempting[workers.submit(attempt, _begin(study, ledger, run))] = run
            done = wait([*attempting, *judging], return_when=FIRST_COMPLETED).done
            # One that failed may stop the study, so the others go into the ledger first.
            for future in sorted(
                done & attempting.keys(), key=lambda ended: ended.exception() is not None
            ):
                run = attempting.pop(future)
                _record(study, ledger, run, _outcome(future))
                if execution := run.to_judge(plan.rerun_limit):
                    judging[judges.submit(partial(receipts.evaluate, study, run), execution)] = run
                else:
                    waiting.append(run)
            for future in done & judging.keys():
                receipts.store(study, ledger, judging.pop(future), future.result())


def _begin(study: Study, ledger: Ledger, run: Run) -> AttemptJob:
    plan, task = study.plan, study.task_tree(run.task, "input")
    if digest(task.hashes()) != study.hashes()[input_of(run.task)]:
        raise UntrustedError(f"{input_of(run.task)} was changed while the study ran")
    if run.attempts and run.attempts[-1].status is None:
        ledger.finish_attempt(run, RunAttempt(ABANDONED))
    ledger.begin_attempt(run)
    return AttemptJob(
        arm=study.launch(f"arms.{run.arm}"),
        task=task,
        envelope=plan.envelope,
        contract=plan.contract,
        may_check=plan.arms[run.arm].may_check,
        interrupt_after=plan.tasks[run.task].interrupt_after,
        repeat=run.repeat,
        attempt=run.attempts_with("infrastructure_error") + 1,
        needs_input=plan.tasks[run.task].needs_input,
    )


def _outcome(future: Future[Attempted]) -> Attempted:
    try:
        return future.result()
    except WorkerLost as error:
        return infrastructure_error(str(error))
    except Exception as error:
        # The attempt stays open, and is abandoned when the study is resumed.
        if stops_all_jobs(error):
            raise
        return infrastructure_error(f"its worker failed: {type(error).__name__}: {error}")


def _record(study: Study, ledger: Ledger, run: Run, attempted: Attempted) -> None:
    folder = study.run_folder(run.split, run.id)
    replace_file(folder / "logs" / f"attempt-{len(run.attempts)}.log", attempted.log)
    # An attempt that was abandoned may have left its output, which may have been paid for.
    if (folder / "out").is_dir() and any((folder / "out").iterdir()):
        (folder / "out").rename(folder / "logs" / f"out-before-attempt-{len(run.attempts)}")
    with writing(folder / "out"):
        attempted.out.write(folder / "out")
    # Once the ledger has their hashes, files that a power cut took would read as tampering.
    sync_tree(folder / "out")
    ledger.finish_attempt(
        run, RunAttempt(attempted.execution.status, attempted.execution.model_dump_json())
    )
