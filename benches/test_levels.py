"""Whether worlds above level 1 are sound, hard and quick to build. WORLDS=3 shortens the sweep."""

import os
import re
import subprocess
import sys
from collections import Counter
from functools import partial
from statistics import mean

import pytest

from benches.test_worlds import on_all_cores
from engine_eval import evaluate_agent
from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.cases.records.levels import LEVELS
from engine_eval.cases.records.world import GroupRecords
from engine_eval.cases.worlds.questions.folder import question_world
from engine_eval.common.temporary import private_folder
from tests.ask import direct

SEEDS = range(1, int(os.environ.get("WORLDS", 20)) + 1)
BUILD = """
import resource, sys
from pathlib import Path
from engine_eval.ask.case.building import CaseChoice, build_case
build_case(CaseChoice(variant="world:1", level=int(sys.argv[1])), Path(sys.argv[2]))
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)
"""


def grounded_in_one_world(level, seed):
    with private_folder() as folder:
        case = build_case(CaseChoice(variant=f"world:{seed}", level=level), folder)
        key = direct.report(case, {each.id: direct.right(each) for each in case.key.questions})
        assert key.exit_code == 0, key.verdict
        counts = {"key": key.measures.grounded.count, **direct.grounded_by_shortcuts(case)}
        return Counter(counts, questions=len(case.key.questions))


@pytest.mark.parametrize("level", LEVELS)
def test_the_key_and_the_shortcuts(level, row):
    total = sum(on_all_cores(partial(grounded_in_one_world, level), SEEDS), Counter())
    questions, right = total.pop("questions"), total.pop("key", 0)
    work = f"Level {level}, {len(SEEDS)} worlds"
    row(work, "the key", f"{right} of {questions}", "all", right == questions)
    [(name, count)] = total.most_common(1)
    row(work, name, f"{count / questions:.3f}", "0.2", count <= 0.2 * questions)


@pytest.mark.parametrize("level", LEVELS)
def test_the_keyword_agent(level, row, tmp_path):
    worlds = f"world:1-{len(SEEDS)}"
    share = evaluate_agent("keyword", out=tmp_path / "out", level=level, variant=worlds)
    share = share["measures"]["grounded"]["value"]
    row(f"Level {level}, {len(SEEDS)} worlds", "keyword", f"{share:.3f}", "0.2", share <= 0.2)


def worded(level, seed):
    """Each question's words, with how many others in its world have the same wording."""
    world = GroupRecords(seed, LEVELS[level], 120) if level > 1 else question_world(seed, 120)
    questions = world.key.questions
    shapes = [re.sub(r"[A-Z0-9][\w,-]*", "_", each.question) for each in questions]
    exact, alike = Counter(each.question for each in questions), Counter(shapes)
    return [
        (
            Counter(re.findall(r"\w+", each.question))
            | Counter(_repeats=exact[each.question], _alike=alike[shape], _length=len(shape)),
            each.status == "unknown",
        )
        for each, shape in zip(questions, shapes, strict=True)
    ]


@pytest.mark.parametrize("level", [1, *LEVELS])
def test_wording_does_not_tell_the_unanswerable(level, row):
    """At level 1 the same classifier must succeed, or its failure above would show nothing."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

    worlds = on_all_cores(partial(worded, level), SEEDS)
    words, labels = zip(*(each for world in worlds for each in world), strict=True)
    areas = cross_val_score(
        RandomForestClassifier(min_samples_leaf=3, random_state=0),
        DictVectorizer(sparse=False).fit_transform(words),
        labels,
        groups=[number for number, world in enumerate(worlds) for _ in world],
        cv=LeaveOneGroupOut(),
        scoring="roc_auc",
    )
    # Twice the standard error of the area under chance.
    unknown = sum(labels)
    margin = 2 * ((len(labels) + 1) / (12 * unknown * (len(labels) - unknown))) ** 0.5
    work, area = f"Level {level}: unanswerable, by wording", mean(areas)
    row(
        work,
        "chance",
        f"AUC {area:.2f}",
        f"0.5 ± {margin:.2f}",
        (area > 0.5 + margin) == (level == 1),
    )


def test_building_level_4(row, tmp_path):
    def build(level):
        command = [sys.executable, "-c", BUILD, str(level), tmp_path / str(level)]
        return map(float, subprocess.check_output(command).split())

    (first, _), (seconds, gigabytes) = build(1), build(4)
    measured = f"{seconds / first:.0f} times: {seconds:.0f} s of CPU, {gigabytes:.2f} GB"
    row("Building level 4", "level 1", measured, "60 s, 2 GB", seconds < 60 and gigabytes < 2)
