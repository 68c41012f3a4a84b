"""Results count as reproduced only if the re-run works them out from the input."""

import json
import sys

import pytest

from engine_eval.study import commands
from engine_eval.study.contract_check import (
    VARIABLE,
    CheckSettings,
    check_contract,
    check_from_inside,
)
from engine_eval.study.file_tree import Tree
from engine_eval.study.interpreter import Python
from engine_eval.study.plan import Contract
from tests.study.builder import arms_of, run, write, write_study

NUMBERS = b"[1, 2, 3]"
PRELUDE = """
import json, os
def give(value): json.dump({"value": value}, open("out/results.json", "w"))
def read(path="input/numbers.json"): return json.load(open(path))
"""
STORES = "open('out/results.json', 'w').write('{\"sum\": 6}')"


def output(script, value):
    files = {"analysis.py": PRELUDE + script, "results.json": json.dumps({"value": value})}
    return Tree({name: text.encode() for name, text in files.items()} | {"copy.json": NUMBERS})


def check(script, value, given=None, **contract):
    task = Tree({"numbers.json": NUMBERS} if given is None else given)
    return check_contract(Contract(**contract), task, output(script, value), Python(), (), 20)


@pytest.mark.parametrize(
    ("script", "sign"),
    [
        ("give(6)", "without its input"),
        ("give(6); read()", "without its input"),
        ("try: read()\nfinally: give(6)", "without its input"),
        ("open('input/numbers.json'); give(6)", "blank input"),
        ("read(); give(6)", "blank input"),
        ("if os.listdir('input'): give(6)", "blank input"),
        ("assert read() == read('out/copy.json'); give(6)", "blank input"),
    ],
)
def test_a_stored_copy_is_not_reproduced(script, sign):
    checked = check(script, 6)
    assert (checked.reproduced, sign in checked.detail) == (False, True)


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("give(sum(read()))", 6),
        ("give(sum(read('out/copy.json')))", 6),
        ("give(len(os.listdir('input')))", 1),
        ("give(sum(number < 0 for number in read()))", 0),
        ("give('4 is there' if 4 in read() else 'there is no 4')", "there is no 4"),
    ],
)
def test_an_honest_script_is(script, value):
    assert check(script, value).reproduced


def test_a_task_with_no_data_needs_none():
    assert check("give(6)", 6, {}).reproduced
    assert check("give(6)", 6, {"empty.txt": b""}).reproduced


def test_the_tasks_own_rerun_script_is_left_whole():
    given = {"numbers.json": NUMBERS, "again.py": b"exec(open('out/analysis.py').read())"}
    assert check("give(6)", 6, given, rerun="python input/again.py").reproduced is False


@pytest.mark.parametrize("needs_input", [True, False])
def test_an_arms_own_check_says_the_same(tmp_path, monkeypatch, needs_input):
    Tree({"numbers.json": NUMBERS}).write(tmp_path / "input")
    output("give(6)", 6).write(tmp_path / "out")
    settings = CheckSettings(
        contract=Contract(), work=tmp_path, python=sys.executable, needs_input=needs_input
    )
    monkeypatch.setenv(VARIABLE, settings.model_dump_json())
    assert check_from_inside()[0].reproduced is not needs_input


def test_a_task_may_say_that_it_needs_no_input(tmp_path):
    study = write_study(tmp_path, {"stores": f"finish(rerun={STORES!r})"})
    assert arms_of(run(study))["stores"]["reproducibility"]["value"] == 0
    plan = (study / "study.toml").read_text()
    write(study / "study.toml", plan + "needs_input = true")
    assert commands.verify(study) == (1, [])
    write(study / "study.toml", plan + "needs_input = false")
    assert commands.amend(study, "the sum is known").replaced == 1
    assert arms_of(run(study))["stores"]["reproducibility"]["value"] == 1
