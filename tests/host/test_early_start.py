"""A pass's process may be started while the pass before it works."""

import os
import tempfile
from pathlib import Path

import pytest

from engine_eval.investigation.passes import Launcher, Setup, Work
from tests.host.probe import REQUEST, plugin_program

WORK = Work({"I1": REQUEST})
# Says when its module was run, and when it answered.
CLOCK = """
import sys, time
print("loaded", time.monotonic(), file=sys.stderr)

def answer(request, context):
    time.sleep(0.5)
    print("answered", time.monotonic(), file=sys.stderr)
"""


@pytest.fixture
def setup(bare):
    return Setup(plugin_program(bare, CLOCK))


def moments(done):
    return {word: float(moment) for word, moment in map(str.split, done.log.splitlines())}


def children():
    return {
        pid
        for task in Path("/proc/self/task").iterdir()
        for pid in (task / "children").read_text().split()
    }


def test_the_plugin_is_not_loaded_before_its_turn(setup):
    with Launcher() as launcher:
        first = moments(launcher.run(setup, WORK, then=[setup]))
        second = moments(launcher.run(setup, WORK))
    assert first["loaded"] < first["answered"] < second["loaded"]


@pytest.mark.skipif(
    not os.path.exists("/proc/thread-self/children"), reason="the kernel does not list children"
)
def test_a_process_whose_turn_never_comes_is_ended_and_leaves_no_files(
    setup, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    with Launcher() as launcher:
        launcher.run(setup, WORK)
        before = children()
        launcher.start_early(setup)
        assert children() - before
        assert list(Path(tempfile.tempdir).rglob("profile"))
    assert children() <= before
    assert not list(Path(tempfile.tempdir).rglob("profile"))
