"""The open track, and keys that say nothing."""

from engine_eval.investigation.scaffold import write_suite
from tests.harness import CHANGED_RULES

RELABELLED = """
def change(view, request, context):
    for joint in view["joints"]:
        joint["producer"] = {"kind": "provider", "name": "a model"}
"""


def test_a_models_joints_score_on_the_open_track_and_the_other_points_to_it(shell):
    shell.engine(RELABELLED, CHANGED_RULES)
    closed = shell.score("--engine=real")
    assert (closed.report["track"], closed.report["runs"]["I1"]["recall"]["count"]) == ("rules", 0)
    assert "--track=open" in closed.stdout
    (shell.out / "report.json").rename(shell.folder / "closed.json")
    opened = shell("rescore", "out", "--track=open", "--require-bar")
    first = opened.report["runs"]["I1"]
    assert (opened.status, opened.report["track"], "--track=open" in opened.stdout) == (
        0,
        "open",
        False,
    )
    assert (first["recall"]["count"], first["recall"]["of"], first["aiOnlyRecall"]["count"]) == (
        22,
        25,
        0,
    )
    shell("compare", "closed.json", "out").assert_refused(2, "the track")
    shell.score("--track=other").assert_refused(2, "rules or open")


def test_the_fake_finds_every_row_of_the_open_track(shell):
    report = shell.score("--track=open", "--repeats=2").report
    assert (
        report["track"],
        report["measures"]["recall"]["count"],
        report["measures"]["recall"]["of"],
    ) == ("open", 62, 62)


def test_a_key_with_no_rows_says_so(bare):
    write_suite(bare.folder / "suite")
    key = bare.folder / "suite/key/key.toml"
    key.write_text(
        "\n\n".join(
            row
            for row in key.read_text().split("\n\n")
            if "[[absences]]" in row or "[fixtures]" in row
        )
    )
    done = bare.run("--suite=suite", "--eval-captures=200")
    assert "the key has no row that an engine must find" in done.report["verdict"]
    for told in (
        done.stdout,
        (bare.out / "report.html").read_text(),
        (bare.out / "report.md").read_text(),
    ):
        assert "The key has no row for Q1" in told and "n/a (0/0)" in told and "1.00" not in told
