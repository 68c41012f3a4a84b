"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from engine_eval.cli import app
from tests.harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_first_engine_passes_the_gate_and_finds_something(shell):
    shell.install("my-engine", blocks("engines.md", "python")[0], engines="mine")
    done = shell.score("--engine=mine")
    assert (done.status, done.report["verdict"]) == (0, "gate passed, bar not met")
    assert done.report["runs"]["I1"]["recall"]["count"] > 0


@pytest.mark.parametrize("page", ["daily.md", "suites.md"])
def test_the_commands_run(bare, page):
    for line in "".join(blocks(page, "sh")).splitlines():
        assert bare(*shlex.split(line, comments=True)[1:]).status == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_names_real_flags(page):
    """For commands that need a user's own files, or that other tests run."""
    for line in re.findall(r"(?:^|`)engine-eval ([a-z][^`#\n]*)", page.read_text(), re.MULTILINE):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words:
            command = command.commands[words.pop(0)]
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", line)) <= known, line


def test_the_pytest_example_passes(tmp_path):
    example = {}
    exec(blocks("daily.md", "python")[0], example)
    example["test_the_engine_meets_the_bar"](tmp_path)
    assert (tmp_path / "report.json").exists()


def test_the_python_example_runs(tmp_path):
    subprocess.run([sys.executable, "-c", blocks("commands.md", "python")[0]], cwd=tmp_path, check=True)
    assert (tmp_path / "out" / "example" / "report.json").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
