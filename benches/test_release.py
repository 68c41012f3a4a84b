"""Whole commands, in this checkout and in the release, each installed as a wheel.

The two sides take turns, and the best round of each counts. A ratio is of CPU time, in all of a
command's processes, since other work on the machine moves that least.
ENGINE_EVAL_BENCH_MAX=10000 makes the largest Case smaller.
"""

import json
import os
import shutil
import subprocess
import sys
import venv
from typing import NamedTuple

import pytest

from benches.suites import write_suite
from engine_eval.cases.worlds.render.office import docx
from tests.harness import ROOT

RELEASE = "7ca3a3a"
LARGE = int(os.environ.get("ENGINE_EVAL_BENCH_MAX", 100_000))
# The release is built once, and both environments are kept.
KEPT = ROOT / "target" / "bench"
# A child's peak starts at its parent's size, so the parent must be small, which pytest is not.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss)
"""


class Cost(NamedTuple):
    cpu: float
    clock: float
    megabytes: float

    def __str__(self):
        return f"{self.cpu:.1f} s CPU, {self.clock:.1f} s, {self.megabytes:.0f} MB"


class Installed:
    def __init__(self, source, folder):
        self.folder, self.out = folder, folder / "out"
        wheels, python = folder / "wheel", folder / "venv/bin/python"
        if source == ROOT:
            shutil.rmtree(wheels, ignore_errors=True)
        if not any(wheels.glob("*.whl")):
            build = [sys.executable, "-m", "maturin", "build", "--release", "-q", "--out", wheels]
            subprocess.run(build, cwd=source, check=True)
        if not python.exists():
            venv.create(folder / "venv", symlinks=True)
        [wheel] = wheels.glob("*.whl")
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
        subprocess.run([*pip, "--force-reinstall", "--no-deps", wheel], check=True)
        subprocess.run([*pip, f"{wheel}[ask]"], check=True)

    def cost(self, *arguments, again=False):
        if not again:
            shutil.rmtree(self.out, ignore_errors=True)
        command = [self.folder / "venv/bin/engine-eval", *arguments, "--out", self.out]
        measured = subprocess.check_output(
            [sys.executable, "-S", "-c", MEASURE, *command], cwd=self.out.parent
        )
        cpu, clock, peak = map(float, measured.split())
        return Cost(cpu, clock, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def verdicts(self):
        report = json.loads((self.out / "report.json").read_text())
        return [(each["correct"], each["grounded"], each["why"]) for each in report["questions"]]


@pytest.fixture(scope="module")
def now(tmp_path_factory):
    side = Installed(ROOT, KEPT / "now")
    side.out = tmp_path_factory.mktemp("now") / "out"
    yield side
    shutil.rmtree(side.out, ignore_errors=True)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    source = KEPT / RELEASE / "source"
    if not source.exists():
        source.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    side = Installed(source, KEPT / RELEASE)
    side.out = tmp_path_factory.mktemp("release") / "out"
    yield side
    shutil.rmtree(side.out, ignore_errors=True)


@pytest.fixture
def faster(row):
    def add(work, beside, ours, theirs, aim):
        ratio = theirs.cpu / ours.cpu
        row(work, beside, f"{ratio:.2f}x faster ({ours}; {theirs})", f"{aim}x faster", ratio >= aim)

    return add


@pytest.fixture
def beside_the_release(now, release, faster):
    def add(work, arguments, *, aim, rounds=1):
        costs = [[side.cost(*arguments) for side in (now, release)] for _ in range(rounds)]
        ours, theirs = map(min, zip(*costs, strict=True))
        faster(work, RELEASE, ours, theirs, aim)
        return ours

    return add


def test_quick_ask(beside_the_release):
    beside_the_release("ask, keyword", ["ask", "--agent=keyword"], aim=2, rounds=3)


def test_quick_run(beside_the_release):
    beside_the_release("run, rules", ["run", "--engine=rules"], aim=1.4, rounds=3)


def test_quick_many_questions_on_one_file(now, row, tmp_path):
    def cost(size, questions):
        suite = write_suite(tmp_path / str(size), 1, size, questions)
        flags = ["--suite", suite, "--answers", suite / "answers.jsonl"]
        return min(now.cost("ask", *flags) for _ in range(2))

    few, many = cost(50_000, 30), cost(480_000, 300)
    ratio = many.cpu / few.cpu
    work, measured = "ask, 300 answers on 480 kB", f"{ratio:.1f}x the time ({many}; {few})"
    row(work, "30 on 50 kB", measured, "within 10x", ratio <= 10)


def test_large_withheld_file(beside_the_release, tmp_path):
    suite = write_suite(tmp_path, 20, 50_000, 60, withheld_size=5_000_000)
    flags = ["--suite", suite, "--answers", suite / "answers.jsonl"]
    beside_the_release("ask, a withheld file of 5 MB", ["ask", *flags], aim=1)


def test_large_suite(beside_the_release, now, release, faster, row, tmp_path):
    suite = write_suite(tmp_path, 2000, 50_000, 60, withheld_size=50_000)
    work, arguments = "ask, 2,000 text files", ["ask", "--agent=keyword", "--suite", suite]
    first = beside_the_release(work, arguments, aim=5)
    assert now.verdicts() == release.verdicts()
    row(work, "", f"{first.megabytes:.0f} MB", "under 500 MB", first.megabytes < 500)
    (suite / "evidence/report-1999.txt").write_text("Changed.")
    faster(f"{work}, one changed", "its first run", now.cost(*arguments, again=True), first, 3)


def test_large_suite_of_word_files(now, faster, tmp_path):
    suite = write_suite(tmp_path, 2000, 50_000, 60, withheld_size=50_000)
    for path in list(suite.glob("evidence/*.txt")):
        path.with_suffix(".docx").write_bytes(docx("Report", path.read_text().split("\n\n")))
        path.unlink()
    key = suite / "questions.jsonl"
    key.write_text(key.read_text().replace(".txt", ".docx"))
    arguments = ["ask", "--agent=keyword", "--suite", suite]
    first, verdicts = now.cost(*arguments), now.verdicts()
    (suite / "evidence/report-1999.docx").write_bytes(docx("Report", ["Changed."]))
    second = now.cost(*arguments, again=True)
    assert now.verdicts() == verdicts
    faster("ask, 2,000 DOCX files, one changed", "its first run", second, first, 3)


def test_twenty_worlds(beside_the_release):
    flags = ["--engine=rules", "--variant=world:1-20", "--jobs=2"]
    beside_the_release("run, rules, world:1-20, two jobs", ["run", *flags], aim=1.5)


def test_large_case(beside_the_release):
    flags = ["--engine=rules", f"--eval-captures={LARGE}"]
    beside_the_release(f"run, rules, {LARGE:,} Captures", ["run", *flags], aim=1.5)
