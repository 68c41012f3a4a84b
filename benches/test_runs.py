"""Whole commands: how they scale, what the guard costs, and how soon they start.

Set ENGINE_EVAL_BENCH_MAX=10000 to leave out the largest Case, which takes minutes and 4 GB of disk.
"""

import json
import os
import subprocess
import sys
from itertools import pairwise

import pytest

from engine_eval import evaluate
from engine_eval.host.system import System

SIZES = [
    size
    for size in (200, 1000, 10_000, 100_000)
    if size <= int(os.environ.get("ENGINE_EVAL_BENCH_MAX", 10**5))
]


# A child's peak starts at its parent's size, so the parent must be small, which pytest is not.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*arguments):
    """Seconds, and the peak bytes of the runner or any one process below it."""
    measured = [
        sys.executable,
        "-S",
        "-c",
        MEASURE,
        sys.executable,
        "-m",
        "engine_eval",
        *map(str, arguments),
    ]
    seconds, peak = subprocess.check_output(measured).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


@pytest.mark.parametrize(
    ("work", "flags", "aim"),
    [("Build", ["--eval-phase=build"], 20), ("Whole run", ["--engine=rules", "--require-bar"], 90)],
)
def test_scaling(tmp_path, row, work, flags, aim):
    measured = {
        size: command("run", *flags, f"--eval-captures={size}", "--out", tmp_path / str(size))
        for size in SIZES
    }
    for (small, (before, less)), (size, (seconds, memory)) in pairwise(measured.items()):
        allowed = 1.2 * size / small
        figures = (
            f"{seconds / before:.1f}x the time, {memory / less:.1f}x the memory ({seconds:.1f} s, "
            f"{memory >> 20} MiB)"
        )
        met = max(seconds / before, memory / less) <= allowed
        row(
            f"{work}, {size:,} Captures",
            f"{small:,} Captures",
            figures,
            f"within {allowed:g}x",
            met,
        )
    if 100_000 in measured:
        seconds, memory = measured[100_000]
        row(
            f"{work}, 100,000 Captures",
            "",
            f"{seconds:.0f} s",
            f"{aim} s, 4 GiB",
            seconds <= aim and memory < 2**32,
        )


@pytest.mark.parametrize(("engine", "aim"), [("key", 2), ("rules", 2)])
def test_default_run(tmp_path, row, engine, aim):
    seconds = min(
        command("run", f"--engine={engine}", "--out", tmp_path / str(n))[0] for n in range(3)
    )
    assert json.loads((tmp_path / "0" / "report.json").read_text())["bar"]["met"]
    row(f"Default run, {engine}", "", f"{seconds:.1f} s", f"{aim} s", seconds <= aim)


def test_help(row):
    seconds = min(command("--help")[0] for _ in range(5))
    row("--help", "", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3)


def test_guard(tmp_path, compare):
    """Without the guard, the engine has no audit hook and no warden, and its grants are never
    worked out.
    """

    def guarded():
        report = evaluate("rules", out=tmp_path)
        assert report["bar"]["met"] and report["guard"]["layers"]

    def unguarded():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(System, "program", without_guard)
            report = evaluate("rules", out=tmp_path)
        assert report["bar"]["met"] and not report["guard"]["layers"]

    with_guard = System.program

    def without_guard(system, secret):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("engine_eval.host.launch.grant", lambda *_: None)
            return with_guard(system, secret)

    compare(
        "A rules run, guarded", "the same with no guard", guarded, unguarded, within=1.1, rounds=5
    )
