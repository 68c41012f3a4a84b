"""The manual's examples work, and its links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from engine_eval.cli import app
from tests.harness import ROOT, blocks

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def test_the_first_engine_passes_the_gate_and_finds_something(bare):
    bare.install("my-engine", blocks("engines.md", "python")[0], engines="mine")
    bare.follow("engines.md")
    report = json.loads((bare.folder / "out/engine-eval/report.json").read_text())
    assert (report["verdict"], report["runs"]["I1"]["recall"]["count"] > 0) == (
        "gate passed, bar not met",
        True,
    )


# The commands of study.md run with the sample study's test.
@pytest.mark.parametrize(
    "page", ["ask.md", "assessment.md", "batches.md", "daily.md", "suites.md", "worlds.md"]
)
def test_the_commands_run(bare, page):
    assert "Verdict: " in bare.follow(page)[-1].stdout


def test_the_quotes_commands_run(bare):
    shutil.copytree(ROOT / "fixtures/quotes", bare.folder / "fixtures/quotes")
    assert "2 of 2 quotes supported" in bare.follow("quotes.md")[-1].stdout
    flawed = bare("quotes", "fixtures/quotes/flawed.md", "--in", "fixtures/quotes/papers")
    assert flawed.stdout.startswith(blocks("quotes.md", "console")[0])


def test_the_retrieval_commands_run(bare):
    shutil.copytree(ROOT / "fixtures/retrieval/home", bare.folder / "notes")
    (bare.folder / "private").mkdir()
    (bare.folder / "private/cases.json").write_text(blocks("retrieval.md", "json")[0])
    shutil.copy(ROOT / "fixtures/retrieval/freshness.json", bare.folder / "private/one.json")
    assert "36 of 36 checks passed" in bare.follow("retrieval.md", first_block=1)[-1].stdout


@pytest.mark.parametrize("page", [*PAGES, ROOT / "Makefile"], ids=lambda page: page.name)
def test_every_command_names_real_flags(page):
    """For the commands that stand in a sentence or a table."""
    for line in re.findall(
        r"(?:^|`|\)/)engine-eval ([a-z][^`#\n]*)", page.read_text(), re.MULTILINE
    ):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words:
            command = command.commands[words.pop(0)]
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", line)) <= known, line


def test_the_pytest_example_passes(tmp_path):
    example = {}
    exec(blocks("daily.md", "python")[0].replace('"real"', '"rules"'), example)
    example["test_the_engine_meets_the_bar"](tmp_path)
    assert (tmp_path / "report.json").exists()


def test_the_python_example_runs(tmp_path):
    subprocess.run(
        [sys.executable, "-c", blocks("commands.md", "python")[0]], cwd=tmp_path, check=True
    )
    assert (tmp_path / "out" / "example" / "report.json").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_files_that_contributors_are_sent_to_exist(page):
    package = ROOT / "engine_eval"
    places = (
        ROOT,
        ROOT / "rust",
        package,
        package / "investigation",
        *package.glob("investigation/*/"),
    )
    for name in re.findall(r"`([\w/]+(?:\.py|\.html|/))`", (ROOT / page).read_text()):
        assert any((place / name).exists() for place in places) or any(package.glob(f"*/{name}")), (
            name
        )


def test_the_locate_example_passes():
    exec(blocks("quotes.md", "python")[0], {})
