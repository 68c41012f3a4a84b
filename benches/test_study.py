"""A study's intervals, what its harness costs, and how fast it reports."""

import shutil
import sqlite3
import subprocess
import sys
import time

import numpy as np
import pytest
from blake3 import blake3

from engine_eval.study import commands
from engine_eval.study.folder import Study
from engine_eval.study.ledger import open_ledger
from engine_eval.trials import intervals
from tests.study.builder import run, write_study

STUDIES, REPEATS = 2000, 3
# Each arm's true rate, and how alike the tasks are. With no likeness, a task is always passed or
# always failed.
ARMS = {
    "middling": (0.6, 0.5, 5),
    "near-ceiling": (0.97, 0.9, 5),
    "deterministic": (0.8, 0.6, None),
}


@pytest.mark.parametrize("kind", ARMS)
def test_coverage(row, kind):
    *rates, likeness = ARMS[kind]
    draw = np.random.default_rng(0)
    shares = {"difference": [], "Y": []}
    for tasks in (4, 8, 20, 50):
        shape = (STUDIES, tasks)
        chances = [
            draw.beta(r * likeness, (1 - r) * likeness, shape)
            if likeness
            else 1.0 * (draw.random(shape) < r)
            for r in rates
        ]
        first, second = (draw.binomial(REPEATS, chance) / REPEATS for chance in chances)
        estimates = {
            "difference": map(intervals.difference, first, second),
            "Y": map(intervals.rate, first),
        }
        for name, truth in (("difference", rates[0] - rates[1]), ("Y", rates[0])):
            brackets = [estimate.interval() for estimate in estimates[name]]
            assert all(low < high for low, high in brackets)
            shares[name].append(np.mean([low <= truth <= high for low, high in brackets]))
    for name, covered in shares.items():
        met = min(covered) >= 0.93 and (kind != "middling" or covered[-1] <= 0.97)
        target = "at least 93%" + "; at most 97% at 50" * (kind == "middling")
        row(
            f"Coverage of {name}, {kind} arms",
            "4, 8, 20, 50 tasks",
            ", ".join(f"{c:.1%}" for c in covered),
            target,
            met,
        )


def test_harness(tmp_path, row):
    runs = 30
    study = write_study(tmp_path / "study", {"only": "finish()"}, f"repeats = {runs}")
    commands.validate(study)
    started = time.perf_counter()
    run(study, jobs=1)
    with_harness = time.perf_counter() - started
    shutil.copytree(study / "tasks/add/input", tmp_path / "input")
    (tmp_path / "out").mkdir()
    started = time.perf_counter()
    for script in [
        study / "arms/only.py",
        "out/analysis.py",
        study / "tasks/add/oracle/evaluate.py",
    ] * runs:
        subprocess.run([sys.executable, script], cwd=tmp_path, check=True, capture_output=True)
    added = (with_harness - (time.perf_counter() - started)) / runs
    row(
        "A study's run",
        "its arm, re-run and oracle alone",
        f"{added:.3f} s more",
        "under 0.3 s",
        added < 0.3,
    )


def test_report(tmp_path, row):
    """Two real runs, whose rows stand in for 10,000."""
    study = write_study(tmp_path, {"one": "finish()", "two": "finish(sum=0)"})
    run(study)
    (study / "study.toml").write_text("repeats = 5000\n" + (study / "study.toml").read_text())
    with open_ledger(study) as ledger:
        ledger.freeze(Study(study), "more", [])
        real = {made.arm: made for made in ledger.runs() if made.receipt}
        attempts, evaluations = [], []
        for made in (made for made in ledger.runs() if not made.receipt):
            model = real[made.arm]
            receipt = model.receipt.text.replace(model.assignment_hash, made.assignment_hash)
            attempts.append((made.id, *model.attempts[0]))
            evaluations.append(
                (made.id, model.receipt.oracle_hash, receipt, blake3(receipt.encode()).hexdigest())
            )
    with sqlite3.connect(study / "study.db") as database:
        database.executemany("INSERT INTO attempts VALUES (?, 1, '', ?, ?)", attempts)
        database.executemany("INSERT INTO evaluations VALUES (?, 1, ?, ?, ?)", evaluations)
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "engine_eval", "study", "report", study],
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - started
    assert "10,000 of 10,000 runs finished" in done.stdout
    row("study report, 10,000 runs", "", f"{seconds:.1f} s", "under 10 s", seconds < 10)
