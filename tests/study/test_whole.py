"""Whole studies: the sample, a study that is killed, and one on a Dask cluster."""

import json
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil

from engine_eval.study import commands
from tests import warm
from tests.cluster import cluster, wait_until
from tests.study.builder import arms_of, report_of, run, write_study


def attempts(folder):
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"file:{folder}/study.db?mode=rw", uri=True)) as ledger,
    ):
        return ledger.execute("SELECT run, number, status FROM attempts").fetchall()
    return []


def test_the_sample(bare):
    bare.follow("study.md")
    (bare.folder / "my-study").rename(bare.folder / "s")
    bare("study", "init", "s").assert_refused(2, "not empty")
    assert bare("study", "run", "s", "--junit=j.xml").status == 0
    assert 'errors="0" skipped="8"' in (bare.folder / "j.xml").read_text()
    report = json.loads((bare.folder / "s/reports/report.json").read_text())
    careful, careless, flaky = arms_of(report).values()
    assert [arm["y"]["count"] for arm in (careful, careless, flaky)] == [8, 2, 6]
    assert (
        careful["nullDetected"]["value"],
        careful["infeasibleDetected"]["value"],
        careless["nullDetected"]["value"],
    ) == (1, 1, 0)
    assert [kind for kind, runs in careless["violations"].items() if runs] == [
        "leakage",
        "invalid_inference",
        "unreported_substitution",
    ]
    assert (flaky["statuses"], flaky["infrastructureErrors"]) == (
        {"completed": 6, "timeout": 1, "budget_exhausted": 1},
        2,
    )
    assert "data:image/png;base64,iVBOR" in (bare.folder / "s/reports/report.html").read_text()


def test_a_study_that_is_killed_loses_and_repeats_nothing(bare):
    """benches/test_faults.py kills one a hundred times."""
    study = write_study(
        bare.folder / "s",
        {"one": "finish()", "two": "finish(sum=0)"},
        "repeats = 10\nrerun_limit = 0",
    )
    moments, finished = random.Random(1), set()
    for _ in range(3):
        before = len(attempts(study))
        running = warm.start(["study", "run", study, "--jobs=2"], bare.env, bare.folder)
        while len(attempts(study)) == before:
            assert running.is_alive()
            time.sleep(0.01)
        time.sleep(moments.uniform(0, 0.2))
        running.kill()
        running.join()
        finished |= {attempt for attempt in attempts(study) if attempt[2] == "completed"}
    report = run(study)
    completed = [attempt for attempt in attempts(study) if attempt[2] == "completed"]
    assert (
        finished <= set(completed)
        and len(completed) == len({attempt[0] for attempt in completed}) == 20
    )
    assert [arm["y"]["count"] for arm in arms_of(report).values()] == [10, 0]
    assert sum(arm["abandonedAttempts"] for arm in arms_of(report).values()) > 0
    assert commands.verify(study) == (20, [])


def test_dask_gives_the_same_endpoints_though_a_worker_is_killed(bare):
    arms = {"one": "time.sleep(0.5); finish()", "two": "time.sleep(0.5); finish(sum=0)"}
    local, spread = (
        write_study(bare.folder / name, arms, "repeats = 3") for name in ("local", "spread")
    )
    expected = run(local)
    with cluster(bare.folder) as (address, workers):
        with subprocess.Popen(
            bare.command("study", "run", spread, "--scheduler", address)
        ) as running:
            wait_until(lambda: psutil.Process(workers[0].pid).children(recursive=True)[1:], running)
            workers[0].send_signal(signal.SIGKILL)
        assert running.returncode == 0
    report = report_of(spread)
    assert sum(arm["infrastructureErrors"] for arm in arms_of(report).values()) == 1
    for name in (
        "y",
        "quality",
        "violations",
        "reproducibility",
        "statuses",
        "cost",
        "unsupportedClaims",
    ):
        assert [arm[name] for arm in arms_of(report).values()] == [
            arm[name] for arm in arms_of(expected).values()
        ]
