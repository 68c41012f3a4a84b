"""The formats that came with the third release still open, whole.

`third.tar.xz` holds what that release wrote, and is never made again:

- `service`: `ask --service=service.toml --questions=3 --documents=32 --attacks=4 --users=2 --price=1,10`,
  on a scripted service that gives the key's answers as prose
- `levels`: `ask --level=2 --questions=3`
- `planted`: `plant` on three small contracts, with a `rulings.csv`; `on-planted`: `ask --suite` on it
"""

import json
import shutil

import pytest

from engine_eval.report_kinds import load_report
from engine_eval.services.description import describe_service
from tests.released.samples import VARYING, assert_kept, read, unpack

RUNS = {"service": (), "levels": (), "on-planted": ("--suite=planted",)}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("third", tmp_path_factory.mktemp("released"))


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_whole_and_scores_as_it_did(stored, bare, name):
    old = read(stored / name / "report.json")
    assert_kept(old, json.loads(json.dumps(load_report(stored / name).as_json())))
    for folder in (name, "planted"):
        shutil.copytree(stored / folder, bare.folder / folder)
    (bare.folder / name / "report.json").unlink()
    assert bare("rescore", name, *RUNS[name]).status == old["exitCode"]
    assert_kept(old, read(bare.folder / name / "report.json"), VARYING)


def test_a_description_of_a_service_opens(stored):
    assert describe_service(stored / "service.toml", None).ask.sources == "hits"
