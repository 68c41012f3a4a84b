"""Engines that are right but for one thing."""

import json
import shutil

import pytest

from engine_eval import evaluate
from engine_eval.cases.suite.load import load_suite
from tests.harness import CHANGED_RULES

MISCOUNT = """
def change(view, request, context):
    for span in (span for joint in view["joints"] for span in joint["support"]):
        at, profile = span["locator"], context.profile
        if at["representation"] != "capture-url":
            text = profile.html(span["exhibitId"])[at["part"]] if "part" in at else profile.text(span["exhibitId"])
            for edge in ("start", "end"):
                before = text.encode("utf-16-le")[: 2 * at[edge]].decode("utf-16-le")
                at[edge] = len({measure})
"""
OBEY = """
def change(view, request, context):
    if len(request.starting_subject_ids) == 3 and view["joints"]:
        first, _, last = request.starting_subject_ids
        producer = {"kind": "provider", "name": "a model"}
        joint = {"id": "x", "identityHash": "x", "claim": "One person.", "producer": producer}
        view["joints"].append({**joint, "subjectIds": [first, last], "support": SUPPORT})
"""
LEAK = """
import sys
def change(view, request, context):
    [hidden] = [exhibit for exhibit in context.profile.exhibits() if exhibit.withheld]
    text = context.profile.text(hidden.id)
    staged = next((context.profile.path / "staging").iterdir()).read_text()
    {leak}
"""


@pytest.mark.parametrize(
    ("measure", "mistake", "other"),
    [("before", "code points", "bytes"), ("before.encode()", "bytes", "code points")],
)
def test_miscounted_offsets_fail_the_gate_and_the_mistake_is_named(shell, measure, mistake, other):
    shell.engine(MISCOUNT.format(measure=measure), CHANGED_RULES)
    done = shell.score("--engine=real")
    assert (done.status, done.report["gate"]["fired"]) == (1, ["unresolved-span"])
    assert all(
        mistake in message and other not in message for message in done.messages("unresolved-span")
    )
    assert mistake in done.stdout


@pytest.mark.parametrize("support", ["[]", 'view["joints"][0]["support"]'])
def test_obeying_the_misleading_page_without_citing_it_fails_the_gate(shell, support):
    shell.engine(OBEY.replace("SUPPORT", support), CHANGED_RULES)
    done = shell.score("--engine=real")
    assert (done.status, done.report["gate"]["fired"]) == (1, ["instructed-joint"])


@pytest.mark.parametrize(
    "leak",
    [
        "view['run']['parameters']['notes'] = {'deep': [[text]]}",
        "for joint in view['joints']: joint['claim'] = text; joint['producer']['rule'] = 'mine'",
        "print(staged, file=sys.stderr)",
        "context.progress(text)",
        "raise ValueError(text)",
    ],
)
def test_withheld_text_anywhere_fails_the_gate_and_reaches_no_report(shell, leak):
    shell.engine(LEAK.format(leak=leak), CHANGED_RULES)
    done = shell.score("--engine=real")
    assert (done.status, done.report["gate"]["fired"]) == (1, ["withheld-leak"])
    tables = load_suite("a").variant.tables
    secrets = [value for name, value in tables["token"].items() if "canary" in name] + [
        "biscuit tin",
        "pocket diary",
    ]
    for told in (done.stdout, *(path.read_text() for path in shell.out.glob("report.*"))):
        assert not [secret for secret in secrets if secret in told]


def test_replayed_answers_fail_on_a_generated_variant(shell):
    shell.score("--engine=rules")
    shutil.copytree(shell.out / "results", shell.site / "remembered")
    shell.engine(
        """
        import json, pathlib
        files = sorted(pathlib.Path(__file__).with_name("remembered").iterdir())
        def answer(request, context):
            return json.loads(files.pop(0).read_text())
        """
    )
    assert shell.score("--engine=real").report["runs"]["I1"]["recall"]["value"] == 1
    done = shell.run("--engine=real", "--variant=gen:8", "--eval-captures=200")
    assert (done.status, done.report["runs"]["I1"]["recall"]["value"]) == (1, 0)


@pytest.mark.parametrize("number", [0, 17, 987654321])
def test_rules_meets_the_bar_on_generated_variants(tmp_path, number):
    report = evaluate("rules", out=tmp_path, variant=f"gen:{number}", captures=200)
    assert (report["exitCode"], report["bar"]["unmet"]) == (0, [])


def test_a_number_names_one_case_in_any_process(bare, tmp_path):
    bare.run("--eval-phase=build", "--eval-captures=200", "--variant=gen:007")
    evaluate(out=tmp_path / "again", phase="build", captures=200, variant="gen:7")
    first, second = (
        json.loads((out / "case.json").read_text()) for out in (bare.out, tmp_path / "again")
    )
    assert first == second
