"""What each `study` command does."""

import csv
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.files import read_text
from engine_eval.common.folder import MARKER, claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural
from engine_eval.reports.verdict import Problem, Verdict, decide
from engine_eval.study import receipts
from engine_eval.study.folder import Study
from engine_eval.study.hashes import changed
from engine_eval.study.ledger import Ledger, open_ledger, run_folders
from engine_eval.study.report_model import StudyReport
from engine_eval.study.report_writer import write_interventions, write_report
from engine_eval.study.runner import judge_finished, run_rest
from engine_eval.study.validation import Validations, validate_oracles
from engine_eval.trials.executors import CPUS, cluster, threads


class Amended(NamedTuple):
    """What changed, how many runs that had begun leave the report and how many come back, and the
    new report.
    """

    changed: list[str]
    replaced: int
    restored: int
    report: StudyReport


class Verified(NamedTuple):
    """How many receipts were checked, and all that has changed."""

    receipts: int
    changes: list[str]

    def verdict(self) -> Verdict:
        """Any change means that the study cannot be trusted."""
        checked = f"{plural(self.receipts, 'receipt')} checked"
        if self.changes:
            return decide(
                checked, [Problem(Exit.UNTRUSTED)], [f"{plural(len(self.changes), 'change')} found"]
            )
        return decide(checked, remarks=["nothing has changed"])


def validate(folder: Path, progress: Progress = silent) -> Validations:
    """Tries every oracle on its seeded outputs, even one that has passed before."""
    study = Study(folder)
    with _locked_ledger(study) as ledger:
        return validate_oracles(study, ledger, progress, afresh=True)


def run(
    folder: Path,
    *,
    split: str | None = None,
    trial: bool = False,
    scheduler: str | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> StudyReport:
    """Validates the oracles, freezes the study if it is new, makes the runs that are left, and
    writes the report.
    """
    study = Study(folder, trial=trial)
    if split not in (None, *study.plan.splits()):
        raise EvalError(
            f"the plan has no split '{split}'; it has: {', '.join(sorted(study.plan.splits()))}"
        )
    if scheduler is None:
        study.require_variables()
    with _locked_ledger(study) as ledger:
        frozen = ledger.last_freeze()
        if frozen and (names := changed(frozen.hashes, study.hashes())):
            raise EvalError(
                f"changed since the study was frozen: {', '.join(names)}. "
                "Undo that, or record it with: engine-eval study amend --reason WHY"
            )
        validate_oracles(study, ledger, progress).require_valid()
        with threads(jobs or CPUS) if scheduler is None else cluster(scheduler, jobs) as workers:
            if frozen is None:
                ledger.freeze(study, "the first run", [])
            judge_finished(study, ledger, progress)
            run_rest(study, ledger, split, workers, progress)
        return write_report(study, ledger)


def amend(folder: Path, reason: str, progress: Progress = silent) -> Amended:
    """Freezes the study as it is now, judges again where a judge changed, and writes the report."""
    study = Study(folder)
    if not reason.strip():
        raise EvalError("--reason must say why")
    with _locked_ledger(study) as ledger:
        if (frozen := ledger.last_freeze()) is None:
            raise EvalError("nothing to amend: the study is not frozen yet")
        if not (names := changed(frozen.hashes, study.hashes())):
            raise EvalError("nothing to amend: nothing has changed")
        validate_oracles(study, ledger, progress).require_valid()
        before = {run.id for run in ledger.standing_runs() if run.attempts}
        ledger.freeze(study, reason, names)
        after = {run.id for run in ledger.standing_runs() if run.attempts}
        judge_finished(study, ledger, progress)
        return Amended(names, len(before - after), len(after - before), write_report(study, ledger))


def intervene(folder: Path, run_id: str, minutes: float, note: str) -> None:
    """Logs that a person stepped in. It takes no lock, since people do that while a study runs."""
    study = Study(folder)
    if not (math.isfinite(minutes) and minutes >= 0):
        raise EvalError("--minutes takes a number that is not negative")
    with open_ledger(study.records) as ledger:
        if all(run.id != run_id.upper() for run in ledger.standing_runs()):
            raise EvalError(
                f"the study has no run '{run_id}', or an amendment replaced it; "
                "the report lists the runs"
            )
        ledger.add(
            "interventions",
            run=run_id.upper(),
            minutes=minutes,
            note=note.encode(errors="replace").decode(),
        )
        write_interventions(study.records / "reports", ledger)


def report(folder: Path) -> StudyReport:
    """Writes the report from the ledger as it stands."""
    study = Study(folder)
    with open_ledger(study.records) as ledger:
        return write_report(study, ledger)


def verify(folder: Path) -> Verified:
    """Hashes the frozen files, the receipts and the outputs again, and compares them with the
    ledger.
    """
    study = Study(folder)
    with open_ledger(study.records) as ledger:
        runs, frozen, interventions = ledger.runs(), ledger.last_freeze(), ledger.interventions()
    changes = []
    if frozen:
        try:
            changes += [
                f"{name} was changed with no amendment"
                for name in changed(frozen.hashes, study.hashes())
            ]
        except EvalError as error:
            changes.append(f"what was frozen cannot be hashed again: {error}")
    known = {run.id for run in runs}
    changes += [
        f"{path} is not in the ledger"
        for path in run_folders(study.records)
        if path.name not in known
    ]
    listed = study.records / "reports" / "interventions.csv"
    if listed.is_file():
        rows = [row for row in csv.reader(io.StringIO(read_text(listed))) if any(row)]
        if len(rows[1:]) > len(interventions):
            changes.append(f"{listed} has interventions that the ledger lacks")
    changes += [change for run in runs for change in receipts.changes(study, run)]
    return Verified(sum(run.receipt is not None for run in runs), changes)


@contextmanager
def _locked_ledger(study: Study) -> Iterator[Ledger]:
    """The ledger, with other commands kept out of the study. A trial starts from an empty one."""
    # Hashing finds any fault in the plan before a file is written.
    study.hashes()
    runs = study.folder / "runs"
    # Some ways of copying a folder leave hidden files behind.
    if run_folders(study.folder):
        (runs / MARKER).touch()
    with claimed(runs):
        if study.trial:
            # Claiming it refuses a folder of that name that is the user's own.
            with claimed(study.records):
                _set_trial_aside(study.records)
        with open_ledger(study.records, create=True) as ledger:
            yield ledger


def _set_trial_aside(folder: Path) -> None:
    """Moves the last trial to `earlier/N`. Its runs may have been paid for."""
    records = [*folder.glob("runs"), *folder.glob("reports"), *folder.glob("study.db*")]
    if records:
        kept = next(
            path for number in count(1) if not (path := folder / "earlier" / str(number)).exists()
        )
        kept.mkdir(parents=True)
        for path in records:
            path.rename(kept / path.name)
