"""Temporary folders may hold a user's documents, and none outlives its command."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from engine_eval.common import temporary
from tests import warm
from tests.ask.conftest import SMALL, AskShell
from tests.study.builder import write, write_study

WAIT = "import os, time; open(os.environ['TMPDIR'] + '/waiting', 'w'); time.sleep(600)"
RETRIEVAL = ("retrieval", "--home=home", "--cases=cases.json", "--modes=lexical")


@pytest.fixture
def user(tmp_path):
    user = AskShell(tmp_path)
    user.tmp = tmp_path / "tmp"
    user.tmp.mkdir()
    user.env["TMPDIR"] = str(user.tmp)
    write(tmp_path / "home/notes/lathe.md", "The lathe is blue.")
    write(
        tmp_path / "cases.json",
        json.dumps([{"name": "a", "query": "lathe", "relevantIds": ["notes/lathe.md"]}]),
    )
    return user


def files_in(folder):
    return [name for _, _, names in os.walk(folder) for name in names]


@pytest.mark.parametrize(
    "command",
    [
        ("run", "--engine=theirs", "--eval-captures=200"),
        ("run", "--engine=theirs", "--eval-captures=200", "--variant=a,b"),
        ("ask", "--agent=theirs", *SMALL),
        ("study", "run", "study"),
        (*RETRIEVAL, "--retriever=mine:search"),
    ],
    ids=["run", "batch", "ask", "study", "retrieval"],
)
def test_a_killed_command_leaves_nothing(user, command):
    user.engine(f"def answer(request, context): {WAIT}")
    user.agent(f"def answer(question, context): {WAIT}")
    write_study(user.folder / "study", {"only": WAIT}, seconds=600)
    write(user.folder / "mine.py", f"def search(query, k): {WAIT}")
    running = warm.start(command, user.env, user.folder)
    while "waiting" not in files_in(user.tmp):
        assert running.is_alive()
        time.sleep(0.02)
    running.kill()
    deadline = time.monotonic() + 30
    while os.listdir(user.tmp) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert os.listdir(user.tmp) == []


def test_what_a_power_cut_left_goes_when_the_next_command_starts(tmp_path):
    write(tmp_path / "ee-mine/notes.txt", "Not ours, whatever its name.")
    with temporary.private_folder(tmp_path) as in_use:
        write(in_use / "copy.txt", "")
        shutil.copytree(in_use.parent, tmp_path / "ee-abandoned")
        temporary._remove_abandoned.cache_clear()
        with temporary.private_folder(tmp_path):
            assert ((tmp_path / "ee-abandoned").exists(), (in_use / "copy.txt").exists()) == (
                False,
                True,
            )
    assert files_in(tmp_path) == ["notes.txt"]


def test_retrieval_keeps_only_its_report_unless_a_workspace_is_named(user):
    for _ in range(2):
        done = user(*RETRIEVAL)
        assert (done.status, "add --workspace" in done.stdout, os.listdir(user.tmp)) == (
            3,
            True,
            [],
        ), done
    reports = sorted(user.folder.glob("out/retrieval/*/report.json"))
    assert len(reports) == 2 and any(f"Report: {report}" in done.stdout for report in reports)
    assert "is blue" not in user.stored("*")


def test_its_report_stays_out_of_the_originals(user):
    user.folder = user.folder / "home"
    done = user(*RETRIEVAL, "--home=.", "--cases=../cases.json")
    [report] = [
        Path(line.removeprefix("Report: "))
        for line in done.stdout.splitlines()
        if line.startswith("Report: ")
    ]
    assert (os.listdir(user.folder), report.is_file(), "lathe.md" in files_in(user.tmp)) == (
        ["notes"],
        True,
        False,
    )
