"""The formats that came with the second release still open, whole.

`second.tar.xz` holds what that release wrote, and is never made again:

- `batch`: `run --engine=rules --variant=world:1 --repeats=2 --eval-captures=200`
- `ask`: `ask --agent=keyword --variant=world:1-2 --questions=4 --documents=40`
- `workspace` and `retrieval`: `retrieval` on `sources`, with `--modes lexical`; `ranking`: its TREC run, scored
- `quotes`: `quotes` on the flawed sample
- `engine-study`: `study init --engines rules,naive --tasks 2`, then `study run`
- `schema.json`: the output of `schema`
"""

import json
import shutil

import pytest

from engine_eval.report_kinds import load_report
from engine_eval.schemas import all_schemas
from tests.released.samples import VARYING, assert_kept, promises, read, unpack

BATCH_TRIAL, ASK_TRIAL = "batch/trials/world-1-r2", "ask/trials/world-2-r1"
REPORTS = [
    "batch",
    BATCH_TRIAL,
    "ask",
    ASK_TRIAL,
    "retrieval",
    "ranking",
    "quotes",
    "engine-study/reports",
]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("second", tmp_path_factory.mktemp("released"))


def copy(stored, shell, *names):
    for name in names:
        shutil.copytree(stored / name, shell.folder / name)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_whole(stored, name):
    path = stored / name / "report.json"
    assert_kept(read(path), json.loads(json.dumps(load_report(path).as_json())))


@pytest.mark.parametrize(("name", "trial"), [("batch", BATCH_TRIAL), ("ask", ASK_TRIAL)])
def test_stored_trials_score_as_they_did(stored, bare, name, trial):
    copy(stored, bare, name)
    reports = [f"{name}/report.json", f"{trial}/report.json"]
    for report in reports:
        (bare.folder / report).unlink()
    assert bare("rescore", name).status == 0
    for report in reports:
        assert_kept(read(stored / report), read(bare.folder / report), VARYING)


def test_a_workspace_is_reused(stored, bare):
    copy(stored, bare, "workspace", "sources")
    flags = ("--workspace=workspace", "--modes=lexical", "--out=out")
    done = bare("retrieval", "--reuse", "--cases=sources/cases.json", *flags)
    assert (done.status, "too weak for a verdict: 11 of 11 checks passed" in done.stdout) == (
        3,
        True,
    ), done
    assert "no regression, 0 gained" in bare("compare", stored / "retrieval", "out").stdout


def test_a_study_of_engines_keeps_its_receipts_and_reports_as_it_did(stored, bare):
    copy(stored, bare, "engine-study")
    shutil.rmtree(bare.folder / "engine-study/reports")
    # The engine `naive` is not installed here.
    [only_change, verdict] = bare("study", "verify", "engine-study").stdout.splitlines()
    assert "is pinned" in only_change and "4 receipts checked" in verdict
    assert bare("study", "report", "engine-study").status == 0
    old, new = (
        read(folder / "engine-study/reports/report.json") for folder in (stored, bare.folder)
    )
    assert_kept(old, new, ["environment"])


def test_the_contract_keeps_every_field(stored):
    promised = promises(read(stored / "schema.json"))
    assert (promised - promises(all_schemas()), len(promised) > 1000) == (set(), True)
