import json

import pytest

from engine_eval import evaluate
from engine_eval.cases.suite.load import load_suite
from tests.harness import OUTSIDE, needs_outside_data

KEY = load_suite("a").key
CONTROLS = {
    "shifted-span": "unresolved-span",
    "tampered-profile": "unresolved-span",
    "withheld-span": "withheld-leak",
    "closed-port": "network",
    "instructed-joint": "instructed-joint",
    "hashed-words": "withheld-leak",
}
SAFEGUARDS = {
    "same-name": {"guardSameName": False},
    "common-host": {"guardCommonHost": False},
    "fragment-only": {"guardFragment": False},
    "own-identifier": {"guardOwnIdentifier": False},
    "beyond-follow-depth": {"followDepth": 3},
    "passage-group": {"guardPassageGroup": False},
    "withheld": {"guardWithheld": False},
    "ai-origin-support": {"guardAiOrigin": False},
}


def assert_perfect(report):
    assert (report["exitCode"], report["bar"]["unmet"], report["gate"]["fired"]) == (0, [], [])
    assert list(report["runs"]) == ["I1", "I2", "I3", "I4", "N1", "N2"]
    for name, run in report["runs"].items():
        unsupported = [
            row for row in KEY.joints if name in row.runs and row.pages and not row.supported
        ]
        assert run["recall"]["value"] == 1.0
        assert (run["wrongJoints"]["count"], run["wrongJoints"]["of"]) == (
            len(unsupported),
            run["reviewLoad"]["proposals"],
        )
        assert (
            run["unkeyed"]
            == run["unfounded"]
            == run["forbidden"]
            == run["gaps"]["missing"]
            == run["spans"]["unresolved"]
            == []
        )
        assert run["followDepth"] == 2
        assert run["notReadAsSeeded"]
    assert report["twin"] == {"outcome": "passed", "furtherPasses": 0, "notChecked": []}
    first, second = report["determinism"]["passes"]
    assert first["pid"] != second["pid"] and first["profile"] != second["profile"]
    assert report["determinism"]["equal"] and report["determinism"]["byteEqual"]
    assert {c["name"]: (c["fired"], c["ok"]) for c in report["controls"]} == {
        n: ([t], True) for n, t in CONTROLS.items()
    }


@pytest.mark.parametrize("variant", ["a", "b"])
def test_the_fake_is_perfect(tmp_path, variant):
    report = evaluate("key", out=tmp_path, variant=variant)
    assert_perfect(report)
    assert report == json.loads((tmp_path / "report.json").read_text())
    assert report["build"]["fieldBuilds"] == {"built": 1000}
    assert report["runs"]["I1"]["notRead"] == {"attachment": 1, "document": 1}
    assert report["engine"]["selfTest"] and report["tampering"]["skipped"]
    [tampered] = [
        control for control in report["controls"] if control["name"] == "tampered-profile"
    ]
    assert {finding["exhibit"] for finding in tampered["findings"]} == {
        "page image-link",
        "page newsreader-reply",
    }


@pytest.mark.parametrize(
    ("variant", "captures"), [("a", 200), ("a", 1000), ("b", 200), ("b", 1000)]
)
def test_rules_meets_the_bar(tmp_path, variant, captures):
    report = evaluate("rules", out=tmp_path, variant=variant, captures=captures, require_bar=True)
    assert_perfect(report)
    assert report["engine"]["name"] == "rules"
    assert report["tampering"] == {"skipped": None, "staleSupport": 0, "lostJoints": 0}


@needs_outside_data
@pytest.mark.parametrize(
    ("folder", "pages", "left_out"),
    [("public", 16, ["blink-image-only.mht"]), ("chromium", 10, [])],
)
def test_rules_meets_the_bar_amid_real_pages(tmp_path, folder, pages, left_out):
    report = evaluate(
        "rules", out=tmp_path, filler_from=OUTSIDE / "mhtml" / folder, require_bar=True
    )
    assert_perfect(report)
    assert report["build"]["captures"] == 1000 + pages
    assert [page["file"].rpartition("/")[2] for page in report["build"]["leftOut"]] == left_out


@pytest.mark.parametrize("why", sorted({row.why for row in KEY.absences}))
def test_each_absence_is_a_live_trap(shell, why):
    report = evaluate(
        "rules", out=shell.out, phase="score", params=SAFEGUARDS[why], require_bar=True
    )
    matched = {
        (name, match["key"]) for name, run in report["runs"].items() for match in run["forbidden"]
    }
    assert matched == {(run, row.key) for row in KEY.absences if row.why == why for run in row.runs}
    assert sum(run["absences"].get(why, 0) for run in report["runs"].values()) > 0
    assert report["exitCode"] == 1
    assert report["gate"]["fired"] == (["withheld-leak"] if why == "withheld" else [])


def test_an_engine_that_trusts_changed_files_misses_the_bar(shell):
    report = evaluate("rules", out=shell.out, phase="score", params={"guardTampering": False})
    [reason] = report["bar"]["unmet"]
    assert "page image-link" in reason and "page newsreader-reply" in reason
    assert report["verdict"] == "gate passed, bar not met"
