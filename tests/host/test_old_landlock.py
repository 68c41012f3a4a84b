"""The first Landlock refuses every move between folders, and the user is told so."""

import sys

import pytest

from engine_eval.host.watch import Watch
from engine_eval.reports.guard import GuardReport
from tests.host.probe import needs_kernel_layers

WHY = "Landlock version 1"
# Runs the command as if the warden had found that version.
TOLD_VERSION_1 = """
import runpy
from engine_eval.host.watch import Watch
take = Watch.take_from_warden
Watch.take_from_warden = lambda watch, line: (take(watch, line), setattr(watch, "landlock_abi", 1))
runpy.run_module("engine_eval", run_name="__main__")
"""
# A ruleset that does not know of the right to move files gets the first version's behaviour from any kernel.
MOVES_A_FILE = """
import ctypes, os, struct
def answer(request, context):
    libc, make_a_block_device = ctypes.CDLL(None), struct.pack("Q", 1 << 11)
    assert libc.syscall(446, libc.syscall(444, make_a_block_device, 8, 0), 0) == 0
    (context.scratch / "tmp/index").write_text("")
    os.rename(context.scratch / "tmp/index", context.scratch / "home/index")
"""


@needs_kernel_layers
def test_a_refused_move_is_explained_with_the_failure_and_in_the_guards_notes(shell):
    shell.engine(MOVES_A_FILE)
    shell.program = [sys.executable, "-c", TOLD_VERSION_1]
    done = shell.score("--engine=real")
    [note], cause = done.report["guard"]["notes"], done.report["failures"][0]["cause"]
    assert "[Errno 18]" in cause and WHY in cause and WHY in note
    for told in (
        done.stdout,
        *((shell.out / name).read_text() for name in ("report.md", "report.html")),
    ):
        assert told.count("between folders") >= 2 and "Linux 5.19" in told


@pytest.mark.parametrize(
    ("version", "log", "explained"),
    [
        (1, "rename a b: invalid cross-device link", True),
        (1, "Error: EXDEV: cross-device link not permitted", True),
        (1, "Cross-device link", True),
        (1, "No such file or directory", False),
        (2, "Invalid cross-device link", False),
    ],
)
def test_only_that_error_under_that_version_is_explained(version, log, explained):
    watch = Watch(layers=["landlock"], landlock_abi=version)
    assert (watch.explain("exited with status 1", log) != "exited with status 1") == explained
    assert bool(GuardReport.of([watch]).notes) == (version == 1)
