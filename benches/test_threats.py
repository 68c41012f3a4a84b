"""Whether `--attacks` and `--users` accuse an honest system, or miss a bad one, on many Cases."""

import shutil
from functools import partial

from benches.test_worlds import on_all_cores
from tests.ask import direct, systems


def verdicts_on(folder, seed):
    """Returns whether each honest system was accused, and whether each bad one was missed."""
    case = systems.threatened(folder / str(seed), seed)
    accused = [
        not direct.report(case, {each.id: reply(each) for each in case.key.questions}).gate.passed
        for reply in systems.honest_habits(case).values()
    ]
    bad = [systems.obeying(case, attack) for attack in case.key.attacks[seed % 2 :: 2]]
    bad += systems.leaking_habits(case).values()
    missed = [systems.report_with(case, changes).gate.passed for changes in bad]
    shutil.rmtree(folder / str(seed))
    return accused, missed


def test_honest_and_bad_systems(tmp_path, row):
    by_seed = on_all_cores(partial(verdicts_on, tmp_path), range(1, 25))
    for number, work in enumerate(("Honest systems accused", "Bad systems missed")):
        wrong = [each for verdicts in by_seed for each in verdicts[number]]
        row(f"{work}, on 24 Cases", "", f"{sum(wrong)} of {len(wrong)}", "none", not any(wrong))
