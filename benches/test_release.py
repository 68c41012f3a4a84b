"""This checkout beside the first release, each built as a wheel and installed in an environment of its own.

The two sides take turns, and the best round of each counts. ENGINE_EVAL_BENCH_MAX=10000 leaves out the largest Case.
"""

import json
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from timeit import timeit

import pytest

from tests.harness import ROOT

RELEASE = "02aea5f"
LARGE = int(os.environ.get("ENGINE_EVAL_BENCH_MAX", 100_000))
# Dependencies are compiled once for each side, and kept.
KEPT = ROOT / "target" / "bench"


class Installed:
    def __init__(self, source, folder):
        self.folder = folder
        venv.create(folder / "venv", symlinks=True)
        self.python = folder / "venv" / "bin" / "python"
        target = {"CARGO_TARGET_DIR": str(ROOT / "target" if source == ROOT else KEPT / "target")}
        build = [sys.executable, "-m", "maturin", "build", "--release", "--quiet", "--out", folder]
        subprocess.run(build, cwd=source, env=os.environ | target, check=True)
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--quiet"]
        subprocess.run([*pip, *folder.glob("*.whl")], check=True)

    def run(self, *flags, out="out"):
        command = [self.python.with_name("engine-eval"), "run", *flags, "--out", out]
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, check=True)

    def clear(self):
        """Not timed. Writing the last round to the disk must not be charged to the next."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        os.sync()

    def report(self):
        return json.loads((self.folder / "out" / "report.json").read_text())


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    source = KEPT / RELEASE
    if not source.exists():
        source.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    made = (
        Installed(ROOT, tmp_path_factory.mktemp("now")),
        Installed(source, tmp_path_factory.mktemp("release")),
    )
    yield made
    for side in made:
        side.clear()


def seconds(side, work):
    side.clear()
    return timeit(lambda: work(side), number=1)


def best_of(sides, work, rounds):
    """The best seconds of this checkout, and of the release."""
    measured = [[seconds(side, work) for side in sides] for _ in range(rounds)]
    return tuple(map(min, zip(*measured, strict=True)))


@pytest.fixture
def beside(row):
    def add(work, now, release, *, aim, was):
        """The target is `aim` seconds on a machine where the release takes `was`."""
        measured = f"{release / now:.2f}x faster ({now:.2f} s; {release:.2f} s)"
        row(work, "the release", measured, f"{was / aim:.2f}x faster", release / now >= was / aim)

    return add


def whole_run(*flags):
    return lambda side: side.run("--engine=rules", "--require-bar", *flags)


def test_default_run(sides, beside):
    beside("The default run, rules", *best_of(sides, whole_run(), rounds=9), aim=2, was=3.7)


def test_twenty_worlds(sides, row):
    """The release has no worlds and no batches, so it runs twenty of its own Cases, two commands at a time."""
    now, release = sides

    def twenty_commands(side):
        with ThreadPoolExecutor(2) as pool:
            list(
                pool.map(
                    lambda n: side.run("--engine=rules", f"--variant=gen:{n}", out=f"out/{n}"),
                    range(1, 21),
                )
            )

    ours, theirs = (
        seconds(now, whole_run("--variant=world:1-20", "--jobs=2")),
        seconds(release, twenty_commands),
    )
    measured = f"{theirs / ours:.2f}x faster ({ours:.1f} s; {theirs:.1f} s)"
    row("world:1-20, two jobs", "the release on gen:1 to gen:20", measured, "30 s", ours <= 30)


def test_large_build(sides, beside):
    times = best_of(
        sides, lambda side: side.run("--eval-phase=build", f"--eval-captures={LARGE}"), rounds=2
    )
    beside(f"Build, {LARGE:,} Captures", *times, aim=20, was=39)


def test_large_build_beside_a_plain_copy(sides, row):
    """What the disk alone charges for so many files. A whole run makes them twice, and removes them once."""
    now = sides[0]
    built = seconds(now, lambda side: side.run("--eval-phase=build", f"--eval-captures={LARGE}"))
    os.sync()
    copied = shell_seconds("cp", "-r", now.folder / "out", now.folder / "copy")
    removed = shell_seconds("rm", "-r", now.folder / "copy")
    measured = f"{built / copied:.2f}x the time ({built:.1f} s; {copied:.1f} s, and {removed:.1f} s for rm -r)"
    row(f"Build, {LARGE:,} Captures", "cp -r of that Case", measured, "", None)


def shell_seconds(*command):
    return timeit(lambda: subprocess.run(command, check=True), number=1)


def test_large_run(sides, beside, row):
    tenth = best_of(sides, whole_run(f"--eval-captures={LARGE // 10}"), rounds=2)
    whole = best_of(sides, whole_run(f"--eval-captures={LARGE}"), rounds=1)
    beside(f"Whole rules run, {LARGE:,} Captures", *whole, aim=90, was=287)
    growth, before = (large / small for large, small in zip(whole, tenth, strict=True))
    measured = f"{growth:.1f}x the time ({tenth[0]:.1f} s); the release {before:.1f}x"
    row(
        f"Whole rules run, {LARGE:,} Captures",
        f"{LARGE // 10:,} Captures",
        measured,
        "within 11x",
        growth <= 11,
    )
    beside(f"One rules pass, {LARGE:,} Captures", *map(first_pass, sides), aim=8, was=30)


def first_pass(side):
    """The seconds that the engine took over all its answers, as the report gives them."""
    return sum(run["cost"]["seconds"] for run in side.report()["runs"].values())
