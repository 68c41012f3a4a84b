"""What each `study` command does."""

import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.study import executors, receipts, validation
from engine_eval.study.folder import Study
from engine_eval.study.ledger import Ledger, open_ledger
from engine_eval.study.report import write_interventions, write_report
from engine_eval.study.running import Runner


@contextmanager
def _alone(study: Study) -> Iterator[Ledger]:
    with claimed(study.folder / "runs"):
        if study.trial:
            shutil.rmtree(study.records, ignore_errors=True)
            study.records.mkdir()
        with open_ledger(study.records, create=True) as ledger:
            yield ledger


def _changed(frozen: dict[str, str], hashes: dict[str, str]) -> list[str]:
    return [name for name in frozen | hashes if frozen.get(name) != hashes.get(name)]


def validate(folder: Path, progress: Progress = silent) -> dict[str, Any]:
    study = Study(folder)
    hashes = study.hashes()
    with _alone(study) as ledger:
        return validation.validate(study, ledger, hashes, progress, afresh=True)


def run(
    study: Study,
    split: str | None = None,
    scheduler: str | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    splits = sorted({task.split for task in study.plan.tasks.values()})
    if split not in (None, *splits):
        raise EvalError(f"the plan has no split '{split}'; it has: {', '.join(splits)}")
    hashes = study.hashes()
    if scheduler is None:
        study.require_variables()
    with _alone(study) as ledger:
        frozen = ledger.frozen()
        if frozen and (changed := _changed(frozen, hashes)):
            raise EvalError(
                f"changed since the study was frozen: {', '.join(changed)}. "
                "Undo that, or record it with: engine-eval study amend --reason WHY"
            )
        validation.require_valid(validation.validate(study, ledger, hashes, progress, afresh=False))
        with executors.workers(scheduler, jobs) as workers:
            if frozen is None:
                ledger.freeze(study, hashes, "the first run", [])
            runner = Runner(study, ledger, hashes, progress)
            runner.judge_finished()
            runner.run_rest(split, workers)
        return write_report(study, ledger)


def amend(folder: Path, reason: str, progress: Progress = silent) -> list[str]:
    study = Study(folder)
    hashes = study.hashes()
    if not reason.strip():
        raise EvalError("--reason must say why")
    with _alone(study) as ledger:
        frozen = ledger.frozen()
        if frozen is None or not (changed := _changed(frozen, hashes)):
            raise EvalError("nothing to amend: " + ("nothing has changed" if frozen else "the study is not frozen yet"))
        validation.require_valid(validation.validate(study, ledger, hashes, progress, afresh=False))
        ledger.freeze(study, hashes, reason, changed)
        Runner(study, ledger, hashes, progress).judge_finished()
        write_report(study, ledger)
    return changed


def intervene(folder: Path, run_id: str, minutes: float, note: str) -> None:
    """It takes no lock, since people step in while a study runs."""
    study = Study(folder)
    if not (math.isfinite(minutes) and minutes >= 0):
        raise EvalError("--minutes takes a number that is not negative")
    with open_ledger(study.records) as ledger:
        if all(row["run"] != run_id.upper() for row in ledger.rows("assignments")):
            raise EvalError(f"the study has no run '{run_id}'; ids look like RD0001")
        ledger.add("interventions", run=run_id.upper(), minutes=minutes, note=note.encode(errors="replace").decode())
        write_interventions(study.records / "reports", ledger)


def report(folder: Path) -> dict[str, Any]:
    study = Study(folder)
    with open_ledger(study.records) as ledger:
        return write_report(study, ledger)


def verify(folder: Path) -> tuple[int, list[str]]:
    """How many receipts there are, and all that has changed."""
    study = Study(folder)
    with open_ledger(study.records) as ledger:
        runs, frozen = ledger.runs(), ledger.frozen()
    edited = [f"{name} was changed with no amendment" for name in _changed(frozen, study.hashes())] if frozen else []
    return sum(run.receipt is not None for run in runs), edited + [
        c for run in runs for c in receipts.changes(study, run)
    ]
