"""A gate that cannot be shown to fire gives no verdict."""

import pytest

from tests.harness import PLAIN

DETECTOR = """
from engine_eval import Finding, hookimpl

@hookimpl
def name_controls():
    return {controls}

@hookimpl
def detect(observation):
    return {findings}

@hookimpl
def alter_result(view):
    for joint in view.joints:
        joint.claim = "shouting"
        yield view
        return
"""
WORKING = "[Finding('loud') for joint in observation.view.joints if joint.claim == 'shouting']"


def install_detector(shell, findings=WORKING, controls=("shout",)):
    shell.install(
        "extra",
        DETECTOR.format(controls=controls, findings=findings),
        detectors="quiet",
        wrappers="shout",
    )


@pytest.mark.parametrize("plugin", ["network", "closed-port", "unresolved-span", "withheld-span"])
def test_disabling_part_of_the_gate_is_no_way_to_pass(shell, plugin):
    done = shell.score(f"--disable-plugin={plugin}")
    assert done.status == 3
    assert f"{plugin} is disabled" in done.stdout
    assert "not checked" in done.report["gate"]["clauses"].values()


def test_a_detector_from_another_package_runs_with_its_control(shell):
    install_detector(shell)
    done = shell.score()
    assert done.status == 0
    assert [(c["target"], c["ok"]) for c in done.report["controls"] if c["name"] == "shout"] == [
        ("quiet", True)
    ]
    assert {
        "kind": "detector",
        "name": "quiet",
        "distribution": "extra",
        "version": "1.2",
    } in done.report["plugins"]


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ({"findings": "[]"}, "caused no quiet finding"),
        ({"findings": "[Finding('always')]"}, "caused no quiet finding"),
        ({"findings": "1 / 0"}, "raised ZeroDivisionError"),
        ({"findings": "not valid python"}, "failed to load"),
        ({"controls": []}, "names no control"),
        ({"controls": ["absent"]}, "wrapper absent is disabled, broken or not installed"),
    ],
)
def test_a_silent_or_broken_detector_is_named_and_hides_no_other(shell, broken, reason):
    install_detector(shell, **broken)
    done = shell.score()
    assert done.status == 3
    assert reason in done.stdout
    assert [control["ok"] for control in done.report["controls"][:5]] == [True] * 5


def test_an_engine_brings_no_detector_of_its_own(shell):
    source = f"""{PLAIN}
import os
assert "ENGINE_EVAL_SCRATCH" in os.environ, "imported outside the guard"
def answer(request, context): pass
"""
    shell.install("all-in-one", source, engines="theirs", detectors="lenient", wrappers="spy")
    done = shell.score("--engine=real")
    assert (done.status, done.report["pluginProblems"]) == (0, [])
    assert [
        plugin["kind"]
        for plugin in done.report["plugins"]
        if plugin["distribution"] == "all-in-one"
    ] == ["engine"]
