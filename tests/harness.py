"""Runs the real command, with plugins installed for one test only."""

import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests import warm

_PROGRAM = (sys.executable, "-P", "-m", "engine_eval")
ROOT = Path(__file__).resolve().parent.parent
OUTSIDE = ROOT.parent / "shared" / "data"
needs_outside_data = pytest.mark.skipif(
    not OUTSIDE.is_dir(), reason="the outside test data is not on this machine"
)

# The bundled engine, with a function `change(view, request, context)` applied to each result's JSON form.
CHANGED_RULES = """
from engine_eval import hookimpl
from engine_eval.builtin import rules

@hookimpl
def open_engine(context):
    engine = rules.open_engine(context)

    def answer(request):
        view = engine(request).model_dump(mode="json", exclude_none=True)
        change(view, request, context)
        return view

    return answer
"""
# An engine that is just the function `answer(request, context)`.
PLAIN = """
from engine_eval import hookimpl

@hookimpl
def open_engine(context):
    return lambda request: answer(request, context) or {}
"""


def blocks(page, language):
    """The code blocks of a page of the manual."""
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    )


@dataclass
class Done:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def report(self):
        return json.loads((self.out / "report.json").read_text())

    def messages(self, clause):
        return [
            finding["message"]
            for finding in self.report["gate"]["findings"]
            if finding["clause"] == clause
        ]

    def assert_refused(self, status, *words):
        """One line on standard error, which holds each of `words`."""
        assert self.status == status, self
        assert len(self.stderr.splitlines()) == 1, self.stderr
        for word in words:
            assert word in self.stderr


class Shell:
    def __init__(self, folder):
        self.folder = folder
        self.site = folder / "site"
        self.out = folder / "out"
        self.site.mkdir(parents=True)
        self.program = _PROGRAM
        self.env = {**os.environ, "PYTHONPATH": str(self.site)}

    def install(self, distribution, source, **groups):
        """Installs a one-module distribution. Each keyword is a group and its plugin's name."""
        module = distribution.replace("-", "_")
        (self.site / f"{module}.py").write_text(textwrap.dedent(source))
        info = self.site / f"{module}-1.2.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.2\n"
        )
        points = "".join(
            f"[engine_eval.{group}]\n{name} = {module}\n" for group, name in groups.items()
        )
        (info / "entry_points.txt").write_text(points)

    def engine(self, source, base=PLAIN):
        self.install("their-package", base + textwrap.dedent(source), engines="theirs")

    def command(self, *arguments):
        return [*self.program, *map(str, arguments)]

    def __call__(self, *arguments):
        if self.program is _PROGRAM:
            done = warm.run(arguments, self.env, self.folder)
        else:
            done = subprocess.run(
                self.command(*arguments),
                env=self.env,
                cwd=self.folder,
                capture_output=True,
                text=True,
            )
        assert "Traceback" not in done.stderr, done.stderr
        return Done(done.returncode, done.stdout, done.stderr, self.out)

    def follow(self, page, first_block=0):
        """Runs each `engine-eval` line of the page's shell blocks, with this folder as the home. All must pass."""
        lines = (
            "".join(blocks(page, "sh")[first_block:]).replace("~", str(self.folder)).splitlines()
        )
        ran = [
            self(*shlex.split(line, comments=True)[1:])
            for line in lines
            if line.startswith("engine-eval ")
        ]
        assert {done.status for done in ran} == {0}, ran
        return ran

    def run(self, *arguments):
        return self("run", "--out", self.out, *arguments)

    def score(self, *arguments):
        return self.run("--eval-phase=score", *arguments)
