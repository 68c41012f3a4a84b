"""Two studies are compared arm by arm, paired by task."""

import pytest

from engine_eval import EvalError
from engine_eval.reports.changes import Effect
from engine_eval.reports.compare import compare
from engine_eval.study import commands
from tests.study.builder import ORACLE, write, write_study


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return commands.run(write_study(tmp_path_factory.mktemp("study"), {"one": "finish()"}))


def scoring(report, **arms):
    """The report with other runs: for each arm, its Y on each task."""
    runs = [
        report.runs[0].model_copy(update={"arm": arm, "task": f"t{task}", "y": y})
        for arm, scores in arms.items()
        for task, y in enumerate(scores)
    ]
    return report.model_copy(
        update={"runs": runs, "allowed": dict.fromkeys(arms, report.allowed["one"])}
    )


@pytest.mark.parametrize(
    ("old", "new", "effect", "status"),
    [
        ([1] * 10, [0] * 10, Effect.LOST, 1),
        ([0] * 10, [1] * 10, Effect.GAINED, 0),
        ([1] * 10, [1] * 9 + [0], Effect.INCONCLUSIVE, 3),
        ([1] * 20, [1] * 19 + [0], Effect.NOTE, 0),
    ],
)
def test_only_a_difference_beyond_chance_decides(real, old, new, effect, status):
    [change], verdict = compare(scoring(real, one=old), scoring(real, one=new))
    assert (change.effect, verdict.exit_code) == (effect, status)


def test_unfinished_runs_and_new_arms_are_left_out_and_named(real):
    changes, verdict = compare(
        scoring(real, one=[1] * 12), scoring(real, one=[1, 1] + [None] * 10, two=[0])
    )
    assert verdict.exit_code == 0
    assert "1.000 to 1.000" in changes[0].what and "paired over 2 tasks" in changes[0].what
    assert [change.what for change in changes[1:]] == [
        "left out: 10 tasks that one has not finished in both",
        "left out: 1 task that two has not finished in both",
    ]
    with pytest.raises(EvalError, match="no arm has finished the same task"):
        compare(scoring(real, one=[1]), scoring(real, two=[1]))


def test_an_amended_oracle_gives_junit_and_a_report_that_is_not_comparable(real, bare):
    study = write_study(bare.folder / "s", {"one": "finish()"})
    assert compare(real, commands.run(study))[1].line == "no regression, 0 gained"
    write(study / "tasks/add/oracle/evaluate.py", ORACLE + "# Stricter, perhaps.")
    assert bare("study", "amend", study, "--reason=why", "--junit=j.xml").status == 0
    assert 'tests="1" failures="0" errors="0" skipped="0"' in (bare.folder / "j.xml").read_text()
    with pytest.raises(EvalError, match="differ in the input or the oracle of add"):
        compare(real, commands.report(study))
