"""Asks one guarded engine one question, with no Case."""

import sys
from dataclasses import replace
from functools import cache

import pytest

from engine_eval import RunRequest
from engine_eval.host import launch
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Plugin
from engine_eval.host.system import System, SystemOptions
from engine_eval.investigation.outcomes import read_outcomes
from engine_eval.investigation.passes import Setup, Work, run_pass

needs_kernel_layers = pytest.mark.skipif(
    sys.platform != "linux", reason="the kernel layers need Linux"
)
REQUEST = RunRequest.model_validate({"caseId": "c", "from": "inquiry", "inquiry": "Who?"})


def plugin_program(shell, source, limits=None):
    shell.engine(source)
    plugin = Plugin("engines", "theirs", "their-package", "1.2", "their_package", shell.site)
    return launch.plugin_program([plugin], limits or Limits(), [shell.out])


@cache
def _python():
    return System("engine", SystemOptions(command=[sys.executable]), default="").program([])


def python_command(code, limits=None):
    """A command has no audit hook. Working out what it may read is slow, so that is done once."""
    return replace(_python(), argv=[sys.executable, "-S", "-c", code], limits=limits or Limits())


def ask(program):
    return run_pass(Setup(program), Work({"I1": REQUEST}))


def outcome(done):
    return read_outcomes(done, ["I1"])["I1"]
