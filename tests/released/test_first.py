"""What the first release stored still opens, whole.

`first.tar.xz` holds what that release wrote, and is never made again:

- `case` and `suite-case`: `run --engine=rules --eval-captures=200`, on the bundled suite and on `suite`
- `sweep`: `sweep --engine=rules --vary followDepth=1,2`
- `workspace`, `retrieval` and `freshness`: those commands on `sources`, with `--modes lexical`
- `study` and `engine-study`: `study init`, without and with `--engines rules,naive --tasks 2`, then `study run`
- `schema.json`: the output of `schema`
"""

import json
import shutil

import pytest

from engine_eval.report_kinds import load_report
from engine_eval.schemas import all_schemas
from tests.harness import ROOT, Shell
from tests.released.samples import VARYING, assert_kept, promises, read

REPORTS = ["case", "suite-case", "sweep", "retrieval", "freshness", "study", "engine-study"]


@pytest.fixture
def user(released, tmp_path):
    """A shell in a copy of the samples."""
    shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    return Shell(tmp_path)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_whole_and_compares(released, bare, name):
    [path] = (
        path for file in ("report.json", "sweep.json") for path in (released / name).rglob(file)
    )
    assert_kept(read(path), json.loads(json.dumps(load_report(released / name).as_json())))
    assert "Verdict: no regression, 0 gained" in bare("compare", path, path).stdout


@pytest.mark.parametrize(("name", "flags"), [("case", []), ("suite-case", ["--suite=suite"])])
def test_a_case_scores_as_it_did(released, user, name, flags):
    assert user("run", "--engine=rules", "--eval-phase=score", "--out", name, *flags).status == 0
    assert_kept(
        read(released / name / "report.json"), read(user.folder / name / "report.json"), VARYING
    )
    assert user("compare", released / name, name).status == 0


def test_the_same_flags_build_the_same_case(released, built):
    assert_kept(read(released / "case/case.json"), read(built / "case.json"))


def test_a_workspace_is_reused(released, user):
    flags = ("--workspace=workspace", "--modes=lexical", "--out=out")
    done = user("retrieval", "--reuse", "--cases=sources/cases.json", *flags)
    assert (done.status, "too weak for a verdict: 11 of 11 checks passed" in done.stdout) == (
        3,
        True,
    ), done
    # Today's readers give more of its mail, so the index was built again.
    assert "differ in the documents" in user("compare", released / "retrieval", "out").stderr
    assert user("freshness", "--case=sources/freshness.json", *flags).status == 0


def test_a_study_verifies_and_has_nothing_left_to_run(released, user):
    assert user("study", "verify", "study").status == 0
    assert user("study", "run", "study").status == 0
    assert_kept(
        *(read(folder / "study/reports/report.json") for folder in (released, user.folder)),
        ["environment"],
    )


def test_a_study_of_engines_still_runs_its_arms_and_oracles(released, user):
    user.install(
        "engine-eval-naive",
        (ROOT / "plugins/naive/engine_eval_naive.py").read_text(),
        engines="naive",
    )
    study = user.folder / "engine-study"
    (study / "pins.txt").write_text("")
    (study / "study.db").unlink()
    shutil.rmtree(study / "runs")
    assert user("study", "run", study).status == 0
    old, new = (
        read(folder / "reports/report.json") for folder in (released / "engine-study", study)
    )
    assert_kept(old["splits"], new["splits"], ["latencySeconds"])


def test_the_contract_keeps_every_field(released):
    assert not (promises(read(released / "schema.json")) - promises(all_schemas()))
