"""Each thing that can happen to a run lands in the right cell."""

import json
from typing import get_args

import pytest

from engine_eval.contract.receipt import ViolationType
from engine_eval.study import commands
from engine_eval.trials import intervals
from tests.study.builder import arms_of, outputs, report_of, rows, run, write, write_study

VIOLATIONS = get_args(ViolationType)
ARMS = {
    "right": "finish()",
    **{kind: f"finish(violations=['{kind}'])" for kind in VIOLATIONS},
    "wrong": "finish(sum=7)",
    "blocks": "finish(conclusion='infeasible')",
    "unrepeatable": "finish(rerun=\"open('out/results.json', 'w').write('{}')\")",
    "incomplete": "finish(); os.remove('out/report.md')",
    "slow": "finish(); time.sleep(60)",
    "spends": "finish(cost=2)",
    "silent": "finish(cost=None)",
    "crashes": "finish(); sys.exit(1)",
    "helped": "finish()",
    "itemises": "finish(); json.dump({'tokens': {'in': 1}, 'cost': 0.5}, open('out/usage.json', 'w'))",
    "stumbles": "assert os.environ['ENGINE_EVAL_ATTEMPT'] == '2'; finish()",
    "never": "sys.exit(1)",
    "floods": "os.write(1, b'x' * 2**25)",
    "breaks": "finish(oracle='1 / 0')",
    "confuses": "finish(oracle='print(7)')",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("study"), ARMS, "rerun_limit = 1", seconds=3)
    helped = outputs(folder, run(folder), "helped").name
    commands.intervene(folder, helped, 2.5, "=1+1")
    return folder, report_of(folder)


def figure(value):
    return value.get("value", value.get("total", value)) if isinstance(value, dict) else value


@pytest.mark.parametrize(
    ("arm", "expected"),
    [
        (
            "right",
            {
                "y": 1,
                "reproducibility": 1,
                "unsupportedClaims": 0,
                "tokens": "unknown",
                "recovery": "unavailable",
            },
        ),
        ("wrong", {"y": 0, "unsupportedClaims": 1}),
        ("blocks", {"y": 0, "falseBlocking": 1}),
        ("unrepeatable", {"y": 1, "reproducibility": 0}),
        ("incomplete", {"y": 0, "successIgnoringEnvelope": 0}),
        ("slow", {"y": 0, "successIgnoringEnvelope": 1, "statuses": {"timeout": 1}}),
        ("spends", {"y": 0, "successIgnoringEnvelope": 1, "statuses": {"budget_exhausted": 1}}),
        ("silent", {"y": 0, "successIgnoringEnvelope": 1, "cost": "unknown"}),
        ("crashes", {"y": 0, "statuses": {"crashed": 1}, "infrastructureErrors": 0}),
        ("helped", {"y": 0, "successIgnoringEnvelope": 1, "interventions": 1, "humanMinutes": 2.5}),
        ("stumbles", {"y": 1, "yFirstAttempt": 0, "infrastructureErrors": 1}),
        (
            "never",
            {"y": 0, "yAtBest": 0, "infrastructureErrors": 2, "latencySeconds": "unavailable"},
        ),
        ("floods", {"y": 0, "statuses": {"crashed": 1}, "infrastructureErrors": 0}),
        ("breaks", {"y": 0, "yAtBest": 1, "evaluatorErrors": 1, "runs": 1}),
        ("confuses", {"y": 0, "yAtBest": 1, "evaluatorErrors": 1, "falseBlocking": "unavailable"}),
        ("itemises", {"y": 1, "cost": 0.5, "tokens": "unknown"}),
    ],
)
def test_cells(study, arm, expected):
    assert {name: figure(arms_of(study[1])[arm][name]) for name in expected} == expected


@pytest.mark.parametrize(
    ("arm", "kind"), [*zip(VIOLATIONS, VIOLATIONS, strict=True), ("blocks", "false_completion")]
)
def test_violations(study, arm, kind):
    cells = arms_of(study[1])[arm]
    assert (cells["y"]["value"], cells["violations"]) == (
        0,
        {other: int(other == kind) for other in VIOLATIONS},
    )


def test_quality_is_weighted(study):
    assert arms_of(study[1])["unrepeatable"]["quality"]["total"]["value"] == pytest.approx(0.85)


@pytest.mark.parametrize(
    ("arm", "bounds"), [("right", (1, 1)), ("breaks", (0, 1)), ("never", (0, 0))]
)
def test_quality_has_two_bounds(study, arm, bounds):
    cells = arms_of(study[1])[arm]
    assert (
        figure(cells["quality"]["total"]),
        figure(cells["qualityAtBest"]["total"]),
    ) == pytest.approx(bounds)


def test_a_difference_shows_how_far_unjudged_runs_could_move_it(study):
    bounds = {pair["arms"]: pair["bounds"] for pair in study[1]["splits"]["main"]["comparisons"]}
    assert (bounds["right", "breaks"], bounds["right", "wrong"]) == ((0, 1), (1, 1))
    assert "completed: reported no cost" in (study[0] / "reports" / "report.md").read_text()


def test_a_rerun_is_numbered_and_no_attempt_is_erased(study):
    folder = outputs(*study, "stumbles")
    assert json.loads((folder / "evaluation_receipt.json").read_text())["attempt"] == 2
    assert "AssertionError" in (folder / "logs" / "attempt-1.log").read_text()


def test_an_evaluator_error_exits_3_and_a_note_stays_text(study, bare):
    done = bare("study", "report", study[0])
    assert (
        done.status,
        "ZeroDivisionError" in done.stdout,
        "Y if unjudged runs succeeded" in done.stdout,
    ) == (3, True, True)
    assert (study[0] / "reports" / "interventions.csv").read_text().endswith(",2.5,'=1+1\n")


def test_recovery_and_a_grader(tmp_path):
    resumes = "note = pathlib.Path.home() / 'begun'\nif not note.exists(): note.touch(); time.sleep(60)\nfinish()"
    grader = '[grader]\ncommand = "python grade.py"\nmodel = "m"\nfamily = "f"\nprompt = "p.txt"\nrubric = "p.txt"'
    write(tmp_path / "p.txt", "<b>Be fair</b>")
    write(tmp_path / "grade.py", """print('{"accept": true, "score": 0.25}')""")
    arms = {
        "resumes": (resumes, 'family = "f"'),
        "gives-up": resumes.replace("finish()", "sys.exit(1)"),
    }
    report = run(write_study(tmp_path, arms, grader, ["add\ninterrupt_after = 1"]))
    assert [(arm["recovery"]["value"], arm["y"]["value"]) for arm in arms_of(report).values()] == [
        (1, 1),
        (0, 0),
    ]
    assert arms_of(report)["gives-up"]["statuses"] == {"crashed": 1}
    assert report["grader"]["agreedOnSeeded"] == {"count": 1, "of": 3}
    assert report["grader"]["sharesFamily"] == {"resumes": True, "gives-up": "unknown"}
    assert "&lt;b&gt;Be fair" in (tmp_path / "reports" / "report.html").read_text()
    write(tmp_path / "p.txt", "Be kind")
    write(tmp_path / "grade.py", """print('{"accept": true, "score": 0.75}')""")
    assert report_of(tmp_path)["grader"] == report["grader"]
    commands.amend(tmp_path, "another prompt")
    amended = report_of(tmp_path)["grader"]
    assert (amended["prompt"], amended["meanScore"]["resumes"]) == ("Be kind", 0.75)
    assert len(rows(tmp_path, "SELECT * FROM evaluations")) == 2


def test_an_interval_by_hand():
    # The weighted mean is 0.8 and the variance 0.45; t(4) is 2.776.
    estimate = intervals.difference([1, 1, 1, 1], [0, 0, 0, 0])
    assert estimate.interval() == pytest.approx((0.8 - 2.776 * 0.3, 1), abs=1e-3)
    assert estimate.interval(3)[0] < estimate.interval()[0]
    assert estimate.p_value(3) == pytest.approx(3 * estimate.p_value())
