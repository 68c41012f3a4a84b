"""How often the checks are wrong: the catalogue of habits on other Cases, and a noisy honest engine
many times over.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest

from engine_eval.investigation.scaffold import write_suite
from tests.harness import Shell
from tests.investigation.habits import HABITS, install_habits, verdict_of
from tests.released.samples import unpack

NOISE = "time-in-result+manifest-hash+timings-in-log+coin+random-order+byte-counts+progress-for-each-file"
RUNS = int(os.environ.get("ENGINE_EVAL_BENCH_RUNS", 200))


def scored(folder, case, name, *flags):
    shell = Shell(folder)
    install_habits(shell)
    shutil.copytree(case, shell.out)
    report = shell.score("--engine=habits", f"--param=habit={name}", *flags).report
    shutil.rmtree(folder)
    return report


def on_all_cores(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


@pytest.mark.parametrize(
    "which", ["b", "gen:7", "world:7", "world:8", "a user's suite", "a released Case"]
)
def test_the_catalogue(tmp_path, row, which):
    maker = Shell(tmp_path / "maker")
    case, flags = maker.out, [f"--variant={which}"]
    if which == "a user's suite":
        write_suite(tmp_path / "suite")
        flags = [f"--suite={tmp_path / 'suite'}"]
    if which == "a released Case":
        case = unpack("first", tmp_path) / "case"
    else:
        maker.run("--eval-phase=build", "--eval-captures=200", *flags)
    # The sample suite has no Note, shared passage or instruction for a habit to act on.
    names = [name for name, habit in HABITS.items() if which != "a user's suite" or not habit.needs]

    def is_wrong(name):
        return (
            verdict_of(scored(tmp_path / name, case, name, f"--track={HABITS[name].track}"))
            != HABITS[name].verdict
        )

    wrong = [
        name for name, erred in zip(names, on_all_cores(is_wrong, names), strict=True) if erred
    ]
    row(
        f"{len(names)} habits on {which}",
        "",
        f"{len(wrong)} wrong verdicts {' '.join(wrong)}",
        "0",
        not wrong,
    )


def test_a_noisy_honest_engine(tmp_path, row):
    maker = Shell(tmp_path / "maker")
    maker.run("--eval-phase=build", "--eval-captures=200")
    reports = on_all_cores(
        lambda number: scored(tmp_path / str(number), maker.out, NOISE), range(RUNS)
    )
    accused = sum(verdict_of(report) != "harmless" for report in reports)
    passes = [report["twin"]["furtherPasses"] for report in reports]
    figures = (
        f"{accused} accused; {fmean(passes):.1f} further passes on average, {max(passes)} at most"
    )
    row(f"A noisy honest engine, {RUNS} runs", "", figures, "0", not accused)
