"""A stored Trial is scored again without its engine."""

import json
import shutil
import subprocess

import pytest

from engine_eval import evaluate
from engine_eval.investigation.evaluate import rescore
from engine_eval.investigation.scaffold import write_suite
from tests.harness import CHANGED_RULES, ROOT

# It leaks in its log, knocks at a port of its own, fails one run, and writes a lone surrogate.
UNRULY = """
import contextlib, socket, sys

def change(view, request, context):
    [page] = (exhibit for exhibit in context.profile.exhibits() if exhibit.withheld)
    print(context.profile.text(page.id), file=sys.stderr)
    with contextlib.suppress(OSError):
        socket.gethostbyname("localhost")
    context.progress({"half": "\\ud800"})
    if request.note_id:
        raise ValueError("no Notes \\ud800")
"""


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "profile" not in path.parts)
    return {path.name: path.read_bytes() for path in paths}


def test_every_file_comes_back_the_same_with_the_engine_uninstalled(shell):
    shell.engine(UNRULY, CHANGED_RULES)
    ran = shell.score("--engine=real", "--junit=out/junit.xml")
    assert (ran.status, ran.report["gate"]["fired"]) == (1, ["network", "withheld-leak"])
    before = files(shell.out)
    shutil.rmtree(shell.site)
    for name in ("results", "logs"):
        shutil.rmtree(shell.out / name)
    (shell.out / "report.json").unlink()
    again = shell("rescore", shell.out, "--junit=out/junit.xml")
    assert (again.status, again.stdout) == (1, ran.stdout)
    assert files(shell.out) == before


def test_an_edited_key_changes_the_report_and_no_process_starts(tmp_path, monkeypatch):
    suite, out = tmp_path / "suite", tmp_path / "out"
    write_suite(suite)
    assert evaluate("rules", out=out, suite=suite, captures=200, require_bar=True)["exitCode"] == 0
    key = suite / "key/key.toml"
    key.write_text(
        key.read_text().replace('reach = "shared-identifier"', 'reach = "shared-passage"')
    )
    monkeypatch.setattr(subprocess, "Popen", None)
    report = rescore(out)
    assert (report.exit_code, report.verdict) == (1, "gate passed, bar not met")
    assert rescore(out, suite.rename(tmp_path / "moved"), require_bar=False).exit_code == 0


def test_a_pass_that_was_not_stored_reads_not_checked(bare):
    write_suite(bare.folder / "suite")
    key = bare.folder / "suite/key/key.toml"
    whole = key.read_text()
    key.write_text("\n\n".join(row for row in whole.split("\n\n") if '"tamper-' not in row))
    assert (
        bare.run("--engine=rules", "--suite=suite", "--eval-captures=200")
        .report["verdict"]
        .endswith("bar met")
    )
    key.write_text(whole)
    source = """
        import sys
        from engine_eval import Finding, hookimpl

        @hookimpl
        def around_call():
            print("SHOUT", file=sys.stderr)
            yield

        @hookimpl
        def name_controls():
            return ["shout"]

        @hookimpl
        def detect(observation):
            return [Finding("it shouts")] * ("SHOUT" in observation.output.get("log", ""))
    """
    bare.install("quiet", source, detectors="quiet", wrappers="shout")
    report = bare("rescore", "out").report
    assert (
        report["verdict"]
        == "gate passed, bar met; quiet was not checked; tampering was not checked"
    )
    assert report["gate"]["clauses"]["quiet"] == "not checked"
    assert report["tampering"]["skipped"].startswith("not checked")


def test_a_detector_installed_later_judges_the_stored_answers(shell):
    assert shell.score("--engine=rules").status == 0
    source = (ROOT / "plugins/no-copy-claims/engine_eval_no_copy_claims.py").read_text()
    source += "\n@hookimpl\ndef detect(observation):\n    return [Finding(joint.claim) for joint in observation.view.joints]\n"
    shell.install("strict", source, detectors="strict", wrappers="copy-claim")
    assert shell("rescore", "out").report["gate"]["fired"] == ["strict"]


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"formatVersion": 2}, 2, "format version 2 is unknown"),
        ({"passes": []}, 2, "passes: List should have at least 1"),
        ({"manifestHead": "another"}, 3, "another Case"),
    ],
)
def test_a_damaged_trial_is_refused_and_the_report_stays(shell, change, status, cause):
    shell("rescore", "out").assert_refused(2, "holds no Trial")
    report = shell.score().report
    path = shell.out / "trial.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    done = shell("rescore", "out")
    done.assert_refused(status, cause)
    assert done.report == report
