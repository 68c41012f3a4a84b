"""The manual's examples work, and its links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from typer.main import get_command

from engine_eval.cli import app
from tests.harness import ROOT, blocks

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "fixtures/README.md"]
MAKEFILE = (ROOT / "Makefile").read_text()
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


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
    ("page", "last_output"),
    [
        ("ask.md", "12 of 12 replies grounded"),
        ("assessment.md", "Verdict: "),
        ("attacks.md", "Verdict: gate passed"),
        ("daily.md", "Verdict: "),
        ("plugins.md", "withheld-leak"),
        ("profile.md", "200"),
        ("suites.md", "Verdict: "),
        ("worlds.md", "Verdict: "),
    ],
)
def test_the_commands_run(bare, page, last_output):
    assert last_output in bare.follow(page)[-1].stdout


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


def flags_of(command):
    """The flags of a command and of all those under it."""
    own = {flag for parameter in command.params for flag in parameter.opts}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()), {"--help"})


@pytest.mark.parametrize(
    "page",
    [page for page in (*PAGES, ROOT / "Makefile") if page.name != "glossary.md"],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_every_command_flag_target_and_extra_is_real(page):
    """Covers what stands in a sentence or a table too. A page that names none fails."""
    text, root = page.read_text(), get_command(app)
    lines = re.findall(r"(?:^|`|\)/|run: )engine-eval ([a-z][^`#\n]*)", text, re.MULTILINE)
    flags = re.findall(r"`(--[a-z-]+)", text)
    targets = re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)
    extras = re.findall(r'pip install "\.\[([a-z,]+)\]"', text)
    assert lines or flags or targets or extras

    for line in lines:
        command, words = root, line.split()
        while hasattr(command, "commands") and words:
            command = command.commands[words.pop(0)]
        assert set(re.findall(r"(?<!\S)--[a-z-]+", line)) <= flags_of(command), line
    assert set(flags) <= flags_of(root)
    assert set(targets) <= set(re.findall(r"^([a-z-]+):", MAKEFILE, re.MULTILINE))
    assert {name for listed in extras for name in listed.split(",")} <= EXTRAS.keys()


def test_the_commands_page_lists_every_command():
    table = (ROOT / "docs/commands.md").read_text().split("\n## ")[0]
    cells = "".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", cells)) == set(get_command(app).commands)


def test_the_manual_uses_every_term_of_the_glossary():
    glossary = ROOT / "docs/glossary.md"
    terms = re.findall(r"^### (.*)", glossary.read_text(), re.MULTILINE)
    words = set(re.findall(r"\w+", " ".join(p.read_text() for p in PAGES if p != glossary).lower()))
    assert terms
    assert {term.lower() for term in terms} <= words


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


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name != "CHANGELOG.md"],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert links
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor


def test_the_files_that_contributors_are_sent_to_exist():
    package = ROOT / "engine_eval"
    places = (
        ROOT,
        ROOT / "rust",
        package,
        package / "investigation",
        *package.glob("investigation/*/"),
    )
    names = re.findall(r"`([\w/]+(?:\.py|\.html|/))`", (ROOT / "CONTRIBUTING.md").read_text())
    assert names
    for name in names:
        assert any((place / name).exists() for place in places) or any(package.glob(f"*/{name}")), (
            name
        )


def test_the_locate_example_passes():
    exec(blocks("quotes.md", "python")[0], {})
