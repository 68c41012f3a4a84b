"""The examples on the manual's reference pages work."""

import sys

from engine_eval import InvestigationView, RunRequest
from tests.harness import blocks


def test_the_decoding_example_holds():
    exec(blocks("profile.md", "python")[0], {})


def test_the_protocols_messages_fit_the_contract():
    requests, result = blocks("engines.md", "json")
    assert [RunRequest.model_validate_json(line).from_ for line in requests.splitlines()] == [
        "inquiry",
        "note-claim",
    ]
    [span] = InvestigationView.model_validate_json(result).spans()
    assert span.locator.end - span.locator.start == len(span.value)


def test_the_smallest_program_is_scored_with_the_example_clause(shell):
    (shell.folder / "engine.py").write_text(blocks("engines.md", "python")[1])
    shell.install(
        "no-proof", blocks("plugins.md", "python")[0], detectors="no-proof", wrappers="overclaim"
    )
    report = shell.score("--engine-cmd", f"{sys.executable} engine.py").report
    assert report["verdict"] == "gate passed, bar not met"
    assert {control["name"]: control["fired"] for control in report["controls"]}["overclaim"] == [
        "no-proof"
    ]


def test_the_first_four_files_of_the_suite_page_make_a_suite(bare):
    bare("init", "suite", "suite")
    files = ("pages.toml", "seed.toml", "questions.toml", "key/key.toml")
    for file, text in zip(files, blocks("suites.md", "toml"), strict=False):
        (bare.folder / "suite" / file).write_text(text)
    report = bare.run("--engine=rules", "--suite=suite", "--eval-captures=200").report
    assert report["bar"]["met"]
    assert {control["name"]: control["ok"] for control in report["controls"]}[
        "withheld-span"
    ] is None
