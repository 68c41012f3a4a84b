"""The manual's examples work, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest

from tests.harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_first_engine_passes_the_gate_and_finds_something(shell):
    shell.install("my-engine", blocks("engines.md", "python")[0], engines="mine")
    done = shell.score("--engine=mine")
    assert (done.status, done.report["verdict"]) == (0, "gate passed, bar not met")
    assert done.report["runs"]["I1"]["recall"]["count"] > 0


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
