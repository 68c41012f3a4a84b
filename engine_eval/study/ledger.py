"""study.db. Rows are only added, but for an attempt's outcome, which is filled in once."""

import json
import random
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_text
from engine_eval.study.folder import Study
from engine_eval.study.plan import Plan
from engine_eval.study.trees import digest

FORMAT_VERSION = 1
# The outcome of an attempt that was under way when the study itself was stopped. It is nobody's fault.
ABANDONED = "abandoned"


@dataclass
class Run:
    id: str
    arm: str
    task: str
    repeat: int
    split: str
    basis: str
    # Each attempt's status, which is None while it is under way, and its `Execution` as JSON.
    attempts: list[tuple[str | None, str | None]] = field(default_factory=list)
    # The last attempt's newest receipt as it was stored, its hash, and its oracle's hash.
    receipt: str | None = None
    receipt_hash: str | None = None
    oracle_hash: str | None = None

    @property
    def assignment_hash(self) -> str:
        return digest(
            {"run": self.id, "arm": self.arm, "task": self.task, "repeat": str(self.repeat), "basis": self.basis}
        )

    @property
    def infrastructure_errors(self) -> int:
        return sum(status == "infrastructure_error" for status, _ in self.attempts)

    def final_attempt(self, rerun_limit: int) -> str | None:
        """The execution that is to be judged, once there is one."""
        status, execution = self.attempts[-1] if self.attempts else (None, None)
        retry = status == "infrastructure_error" and self.infrastructure_errors <= rerun_limit
        return None if retry else execution


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, table: str, **row: object) -> None:
        with self._database as database:
            database.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
            )

    def rows(self, table: str) -> list[dict[str, Any]]:
        return [dict(row) for row in self._database.execute(f"SELECT * FROM {table} ORDER BY rowid")]

    def frozen(self) -> dict[str, str] | None:
        freezes = self.rows("freezes")
        return json.loads(freezes[-1]["hashes"]) if freezes else None

    def freeze(self, study: Study, hashes: dict[str, str], reason: str, changed: list[str]) -> None:
        """Records the hashes, and gives each new or changed cell of the plan a neutral id, in shuffled order."""
        plan, assigned = study.plan, self.rows("assignments")
        known = {(row["arm"], row["task"], row["repeat"]): row["basis"] for row in assigned}
        bases = {(arm, task): study.basis(arm, task, hashes) for arm in plan.arms for task in plan.tasks}
        cells = [cell for cell in plan.cells() if known.get(cell) != bases[cell[:2]]]
        random.Random(plan.seed).shuffle(cells)
        numbered = enumerate(cells, len(assigned) + 1)
        rows = [(f"RD{n:04}", *cell, plan.tasks[cell[1]].split, bases[cell[:2]]) for n, cell in numbered]
        grader = plan.grader and {
            "hash": study.grader_hash(hashes),
            "prompt": read_text(study.folder / plan.grader.prompt),
            "rubric": read_text(study.folder / plan.grader.rubric),
        }
        with self._database as database:
            database.executemany("INSERT INTO assignments VALUES (?, ?, ?, ?, ?, ?)", rows)
            recorded = (reason, json.dumps(changed), json.dumps(hashes), plan.model_dump_json(), json.dumps(grader))
            database.execute(
                "INSERT INTO freezes (reason, changed, hashes, plan, grader) VALUES (?, ?, ?, ?, ?)", recorded
            )

    def finish_attempt(self, run: Run, status: str, execution: str | None) -> None:
        with self._database as database:
            query = "UPDATE attempts SET status = ?, execution = ? WHERE run = ? AND number = ? AND status IS NULL"
            database.execute(query, (status, execution, run.id, len(run.attempts)))
        run.attempts[-1] = (status, execution)

    def runs(self) -> list[Run]:
        attempts = defaultdict(list)
        for row in self.rows("attempts"):
            attempts[row["run"]].append((row["status"], row["execution"]))
        receipts = {
            (row["run"], row["attempt"]): (row["receipt"], row["hash"], row["oracle_hash"])
            for row in self.rows("evaluations")
        }
        return [
            Run(
                row["run"],
                row["arm"],
                row["task"],
                row["repeat"],
                row["split"],
                row["basis"],
                attempts[row["run"]],
                *receipts.get((row["run"], len(attempts[row["run"]])), ()),
            )
            for row in self.rows("assignments")
        ]


def standing(runs: list[Run], plan: Plan) -> list[Run]:
    """For each cell of the plan, its newest run."""
    newest, planned = {(run.arm, run.task, run.repeat): run for run in runs}, set(plan.cells())
    return sorted((run for cell, run in newest.items() if cell in planned), key=lambda run: (len(run.id), run.id))


def run_folders(records: Path) -> Iterator[Path]:
    yield from records.glob("runs/*/RD[0-9]*")


@contextmanager
def open_ledger(records: Path, *, create: bool = False) -> Iterator[Ledger]:
    path = records / "study.db"
    if not path.exists() or not path.stat().st_size:
        if made := next(run_folders(records), None):
            raise UntrustedError(f"{path} is missing or empty, and {made} shows that runs were made; restore it")
        if not create:
            raise EvalError(f"{records} has no ledger yet; start with: engine-eval study run")
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.row_factory = sqlite3.Row
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                schema = Path(__file__).with_name("ledger.sql").read_text(encoding="utf-8")
                database.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
            elif version != FORMAT_VERSION:
                raise EvalError(f"{path}: format version {version} is unknown to this engine-eval")
            yield Ledger(database)
    except sqlite3.DatabaseError as error:
        raise UntrustedError(f"{path}: {error}") from error
