import json
import shutil
from xml.etree import ElementTree

import pytest

from engine_eval.investigation.measures.nearest import nearest
from tests.harness import CHANGED_RULES
from tests.investigation.tiny import joint, result, score
from tests.retrieval.conftest import SAMPLE, install_faulty, retrieve

WORSE = """
import os

def change(view, request, context):
    if not os.environ.get("WORSE"):
        return
    pages = [exhibit for exhibit in context.profile.exhibits() if exhibit.has_text and not exhibit.withheld]
    assert all(context.profile.is_intact(page.id) for page in pages)
    view["gaps"].append({"kind": "missing-date", "entries": [{"kind": "exhibit", "exhibitId": page.id} for page in pages]})
    for span in (span for joint in view["joints"] for span in joint["support"]):
        if span["locator"]["representation"] != "capture-url":
            span["value"], span["locator"]["end"] = span["value"][0], span["locator"]["start"] + 1
    [made_up] = (page for page in pages if page.source_class == "ai-origin")
    place = {"representation": "text", "start": 0, "end": 1}
    span = {"id": "s", "exhibitId": made_up.id, "contentHash": made_up.content_hash, "locator": place}
    for joint in view["joints"][:1]:
        joint["support"].append({**span, "value": context.profile.text(made_up.id)[0]})
"""


def outcomes(path):
    return {
        (case.get("name"), end.tag)
        for case in ElementTree.parse(path).iter("testcase")
        for end in case
    }


@pytest.mark.parametrize(
    ("key", "proposal", "failed"),
    [
        ("ann-bob", joint("ai-only", "s-ann s-bob", "post.address", "card.address"), ["reach"]),
        (
            "ann-bob",
            joint("shared-identifier", "s-ann s-cat", "post.address"),
            ["subjects", "pages"],
        ),
        (
            "reply",
            joint("reply-or-citation", "d-reply d-post", "reply.id", "post.id"),
            ["direction"],
        ),
        ("reply", joint("same-field", "s-bob", "card.address"), None),
    ],
)
def test_why_a_row_was_missed(key, proposal, failed):
    scored = score(result(joint("same-field", "s-cat", "forged.block"), proposal))
    found = nearest(next(row for row in scored.missed if row.key == key), scored.proposals)
    assert (found and found.failed) == failed


def test_investigation_reports(shell):
    shell.score("--engine=rules", "--junit=good.xml")
    shutil.copy(shell.out / "report.json", shell.folder / "old.json")
    assert shell("compare", "old.json", "out").status == 0
    done = shell.score(
        "--engine=rules",
        "--param=followDepth=1",
        "--param=guardWithheld=false",
        "--require-bar",
        "--junit=bad.xml",
    )
    [why] = [
        row["why"] for row in done.report["runs"]["I1"]["rows"] if row["key"] == "chain-second-link"
    ]
    for told in (
        done.stdout,
        (shell.out / "report.md").read_text(),
        (shell.out / "report.html").read_text(),
    ):
        assert why["tests"] in told
    assert outcomes(shell.folder / "good.xml") == set()
    assert {("chain-second-link", "failure"), ("withheld-leak", "failure")} < outcomes(
        shell.folder / "bad.xml"
    )

    worse, better = shell("compare", "old.json", "out"), shell("compare", "out", "old.json")
    assert (worse.status, better.status) == (1, 0)
    for line in (
        "Lost: I1: chain-second-link",
        "Lost: new finding: withheld-leak in I1",
        "Note: time: ",
    ):
        assert line in worse.stdout
    assert "Gained: I1: chain-second-link" in better.stdout

    shell.run("--eval-captures=201")
    shell("compare", "old.json", "out").assert_refused(2, "not comparable", "the Case")
    shell("compare", "old.json", "out/case.json").assert_refused(2, "not the report.json")


def test_an_engine_that_misses_the_bar_can_still_get_worse(shell):
    shell.engine(WORSE, CHANGED_RULES)
    shell.score("--engine=theirs", "--param=followDepth=1", "--junit=j.xml")
    shutil.copy(shell.out / "report.json", shell.folder / "old.json")
    shell.env["WORSE"] = "1"
    shell.score("--engine=theirs", "--param=followDepth=1")
    done = shell("compare", "old.json", "out")
    lost = {line for line in done.stdout.splitlines() if line.startswith("Lost")}
    assert done.status == 1
    for what in (
        "I1: short of the bar on coverage",
        "I2: short of the bar on gaps-everywhere",
        "no answer to I1 in pass 3",
        "the forbidden Joint ai-origin-tie",
    ):
        assert any(what in line for line in lost), lost

    shell.score("--engine=absent", "--junit=j.xml").assert_refused(2)
    assert not (shell.folder / "j.xml").exists()


def test_retrieval_reports(bare):
    shutil.copytree(SAMPLE, bare.folder, dirs_exist_ok=True)
    retrieve(bare, "--modes=lexical")
    shutil.copy(bare.out / "report.json", bare.folder / "old.json")
    install_faulty(bare, "def change(self, result, scope): result.abstained = False")
    retrieve(bare, "--modes=lexical", "--reuse", "--retriever=faulty", "--junit=bad.xml")
    done = bare("compare", "old.json", "out")
    assert (done.status, "Lost: unrelated, lexical" in done.stdout) == (1, True)
    assert ("unrelated", "failure") in outcomes(bare.folder / "bad.xml")
    assert "did not abstain" in (bare.out / "report.html").read_text()


def test_a_sweep_finds_the_feasible_range(shell):
    done = shell(
        "sweep",
        "--engine=rules",
        "--out=out",
        "--eval-phase=score",
        "--vary=commonHostShare=0.02:0.03:0.005",
        "--vary=followDepth=2",
    )
    assert (done.status, "commonHostShare can meet the bar at: 0.025, 0.03\n" in done.stdout) == (
        0,
        True,
    )
    assert [
        point["met"] for point in json.loads((shell.out / "sweep.json").read_text())["points"]
    ] == [False, True, True]
    assert "data:image/svg+xml" in (shell.out / "sweep.html").read_text()
    assert (
        shell(
            "sweep",
            "--engine=rules",
            "--out=out",
            "--eval-phase=score",
            "--vary=absent=1",
            "--junit=sweep.xml",
        ).status
        == 4
    )
    assert ("absent=1", "error") in outcomes(shell.folder / "sweep.xml")
    shell("sweep", "--engine=rules", "--vary=x=1", "--vary=x=2").assert_refused(
        2, "each parameter once"
    )
    shell("sweep", "--engine=rules", "--vary=x=1:0:1").assert_refused(2, "a range rises")
