"""What each `study` command does."""

import csv
import io
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_text
from engine_eval.common.folder import MARKER, claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.study import executors, receipts, validation
from engine_eval.study.folder import Study
from engine_eval.study.ledger import Ledger, Run, open_ledger, run_folders, standing
from engine_eval.study.plan import Plan
from engine_eval.study.report import write_interventions, write_report
from engine_eval.study.running import Runner


@contextmanager
def _alone(study: Study) -> Iterator[Ledger]:
    runs = study.folder / "runs"
    # Some ways of copying a folder leave hidden files behind.
    if runs.is_dir() and any(run_folders(study.folder)):
        (runs / MARKER).touch()
    with claimed(runs):
        if study.trial:
            # Claiming it refuses a folder of that name that is the user's own.
            with claimed(study.records):
                shutil.rmtree(study.records)
            study.records.mkdir()
            (study.records / MARKER).touch()
        with open_ledger(study.records, create=True) as ledger:
            yield ledger


def _changed(frozen: dict[str, str], hashes: dict[str, str]) -> list[str]:
    return [name for name in frozen | hashes if frozen.get(name) != hashes.get(name)]


def _standing(ledger: Ledger) -> dict[str, Run]:
    freezes = ledger.rows("freezes")
    return (
        {run.id: run for run in standing(ledger.runs(), Plan.model_validate_json(freezes[-1]["plan"]))}
        if freezes
        else {}
    )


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


def amend(folder: Path, reason: str, progress: Progress = silent) -> tuple[list[str], int]:
    """What changed, and how many runs that had begun were replaced or dropped."""
    study = Study(folder)
    hashes = study.hashes()
    if not reason.strip():
        raise EvalError("--reason must say why")
    with _alone(study) as ledger:
        frozen = ledger.frozen()
        if frozen is None or not (changed := _changed(frozen, hashes)):
            raise EvalError("nothing to amend: " + ("nothing has changed" if frozen else "the study is not frozen yet"))
        validation.require_valid(validation.validate(study, ledger, hashes, progress, afresh=False))
        before = _standing(ledger)
        ledger.freeze(study, hashes, reason, changed)
        after = _standing(ledger)
        Runner(study, ledger, hashes, progress).judge_finished()
        write_report(study, ledger)
    return changed, sum(bool(before[run].attempts) for run in before.keys() - after.keys())


def intervene(folder: Path, run_id: str, minutes: float, note: str) -> None:
    """It takes no lock, since people step in while a study runs."""
    study = Study(folder)
    if not (math.isfinite(minutes) and minutes >= 0):
        raise EvalError("--minutes takes a number that is not negative")
    with open_ledger(study.records) as ledger:
        if run_id.upper() not in _standing(ledger):
            raise EvalError(f"the study has no run '{run_id}', or an amendment replaced it; the report lists the runs")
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
        runs, frozen, interventions = ledger.runs(), ledger.frozen(), ledger.rows("interventions")
    try:
        changes = (
            [f"{name} was changed with no amendment" for name in _changed(frozen, study.hashes())] if frozen else []
        )
    except EvalError as error:
        changes = [f"what was frozen cannot be hashed again: {error}"]
    known = {run.id for run in runs}
    changes += [f"{path} is not in the ledger" for path in sorted(run_folders(study.records)) if path.name not in known]
    listed = study.records / "reports" / "interventions.csv"
    if listed.is_file() and sum(map(any, csv.reader(io.StringIO(read_text(listed))))) > len(interventions) + 1:
        changes.append(f"{listed} has interventions that the ledger lacks")
    changes += [change for run in runs for change in receipts.changes(study, run)]
    return sum(run.receipt is not None for run in runs), changes
