"""study.db. Rows are only added, but for an attempt's outcome, which is filled in once."""

import json
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engine_eval.common.disk import writing
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_text
from engine_eval.study.basis import bases
from engine_eval.study.folder import Study
from engine_eval.study.ledger_rows import (
    Freeze,
    FrozenGrader,
    Intervention,
    Run,
    RunAttempt,
    StoredReceipt,
    Validation,
)

FORMAT_VERSION = 1
_LOCK_SECONDS = 60


class Ledger:
    """An open study.db. Each method that writes is one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, table: str, **row: object) -> None:
        """Adds one row."""
        with self._database:
            self._insert(table, **row)

    def freeze(self, study: Study, reason: str, changed: list[str]) -> None:
        """Records the hashes, and gives each cell that has no run on its basis a neutral id, in
        shuffled order.
        """
        plan, earlier = study.plan, self.runs()
        assigned = {(run.arm, run.task, run.repeat, run.basis) for run in earlier}
        basis = bases(plan, study.hashes())
        cells = [
            (arm, task, n)
            for arm, task, n in plan.cells()
            if (arm, task, n, basis[arm, task]) not in assigned
        ]
        random.Random(plan.seed).shuffle(cells)
        grader = None
        if plan.grader and (hashed := study.grader_hash()):
            prompt, rubric = (
                read_text(study.folder / file) for file in (plan.grader.prompt, plan.grader.rubric)
            )
            grader = FrozenGrader(hash=hashed, prompt=prompt, rubric=rubric).model_dump()
        as_json = {
            "changed": json.dumps(changed),
            "hashes": json.dumps(study.hashes()),
            "grader": json.dumps(grader),
        }
        with self._database:
            for number, (arm, task, repeat) in enumerate(cells, len(earlier) + 1):
                row = (
                    f"RD{number:04}",
                    arm,
                    task,
                    repeat,
                    plan.tasks[task].split,
                    basis[arm, task],
                )
                self._database.execute("INSERT INTO assignments VALUES (?, ?, ?, ?, ?, ?)", row)
            self._insert("freezes", reason=reason, plan=plan.model_dump_json(), **as_json)

    def begin_attempt(self, run: Run) -> None:
        """Records that another attempt is under way, here and in `run`."""
        run.attempts.append(RunAttempt())
        self.add("attempts", run=run.id, number=len(run.attempts))

    def finish_attempt(self, run: Run, attempt: RunAttempt) -> None:
        """Records how the attempt under way ended, here and in `run`."""
        query = (
            "UPDATE attempts SET status = ?, execution = ? WHERE run = ? AND number = ? AND "
            "status IS NULL"
        )
        with self._database:
            self._database.execute(query, (*attempt, run.id, len(run.attempts)))
        run.attempts[-1] = attempt

    def freezes(self) -> list[Freeze]:
        """The first freeze, then each amendment."""
        return [Freeze(**row) for row in self._select("* FROM freezes")]

    def last_freeze(self) -> Freeze | None:
        """The freeze that is in force; None before the first run."""
        return next(reversed(self.freezes()), None)

    def runs(self) -> list[Run]:
        """Every run, including those that an amendment replaced or dropped."""
        receipts = self._select("run, attempt, oracle_hash, receipt, hash FROM evaluations")
        attempts = self._select("run, status, execution FROM attempts")
        runs = {
            row["run"]: Run(*row)
            for row in self._select("run, arm, task, repeat, split, basis FROM assignments")
        }
        for run, *attempt in attempts:
            if run in runs:
                runs[run].attempts.append(RunAttempt(*attempt))
        for run, number, *receipt in receipts:
            if run in runs and number == len(runs[run].attempts):
                runs[run].receipt = StoredReceipt(*receipt)
        return list(runs.values())

    def standing_runs(self) -> list[Run]:
        """For each cell of the plan in force, its newest run on today's basis, in the order of
        their ids.
        """
        if (frozen := self.last_freeze()) is None:
            return []
        basis = bases(frozen.plan, frozen.hashes)
        # A cell with no such run has been edited. Its newest run stands, so that the check of its
        # receipt says so.
        runs = sorted(self.runs(), key=lambda run: run.basis == basis.get((run.arm, run.task)))
        newest = {(run.arm, run.task, run.repeat): run for run in runs}
        standing = [newest[cell] for cell in frozen.plan.cells() if cell in newest]
        return sorted(standing, key=lambda run: (len(run.id), run.id))

    def interventions(self) -> list[Intervention]:
        """Every intervention, oldest first."""
        return [
            Intervention(*row) for row in self._select("at, run, minutes, note FROM interventions")
        ]

    def validations(self, by: str) -> dict[str, Validation]:
        """The newest validation of each `task`, or of each `subject`."""
        rows = self._select(f"{by}, outcome FROM validations")
        return {key: Validation.model_validate(json.loads(outcome)) for key, outcome in rows}

    def scores(self, grader_hash: str | None) -> dict[str, float]:
        """By run, the score that this grader gave."""
        rows = self._select("run, score, grader_hash FROM grades")
        return {run: score for run, score, grader in rows if grader == grader_hash}

    def _insert(self, table: str, **row: object) -> None:
        marks = ", ".join("?" * len(row))
        self._database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
        )

    def _select(self, columns_from_table: str) -> list[sqlite3.Row]:
        return self._database.execute(f"SELECT {columns_from_table} ORDER BY rowid").fetchall()


def run_folders(records: Path) -> list[Path]:
    """The folders of the runs that have been made."""
    return sorted(records.glob("runs/*/RD[0-9]*"))


@contextmanager
def open_ledger(records: Path, *, create: bool = False) -> Iterator[Ledger]:
    """The ledger in this folder.

    A new one is never started beside runs that it would not know of.
    """
    path = records / "study.db"
    if not path.exists() or not path.stat().st_size:
        if made := run_folders(records):
            raise UntrustedError(
                f"{path} is missing or empty, and {made[0]} shows that runs were made; restore it"
            )
        if not create:
            raise EvalError(f"{records} has no ledger yet; start with: engine-eval study run")
    try:
        # A ledger that is locked, or whose disk fails, is not a damaged one.
        with writing(path), closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database:
            database.row_factory = sqlite3.Row
            # By default a power cut can undo the last commit.
            database.execute("PRAGMA synchronous = EXTRA")
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                schema = Path(__file__).with_name("ledger.sql").read_text(encoding="utf-8")
                database.executescript(
                    f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                )
            elif version != FORMAT_VERSION:
                raise EvalError(f"{path}: format version {version} is unknown to this engine-eval")
            yield Ledger(database)
    except sqlite3.DatabaseError as error:
        raise UntrustedError(f"{path}: {error}") from error
