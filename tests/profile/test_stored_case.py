import json
import shutil
import sqlite3

import pytest

from engine_eval import EvalError, Resolver, SpanView, evaluate
from engine_eval.cases.build.case import build_case
from engine_eval.cases.suite.load import BUNDLED_CASE, load_suite
from engine_eval.profile import layout
from engine_eval.profile.reader import StoredProfile


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != "build.json")
    return {path.relative_to(out): path.read_bytes() for path in files}


def planted(out):
    return [
        place
        for places in json.loads((out / "case.json").read_text())["spans"].values()
        for place in places
    ]


def test_the_same_flags_give_the_same_bytes_in_another_process(bare, built):
    bare.run("--eval-phase=build", "--eval-captures=200")
    assert contents(bare.out) == contents(built)


def test_planted_pages_are_spread_through_the_order(built):
    order = [exhibit.id for exhibit in StoredProfile(built / "profile").exhibits()]
    pages = json.loads((built / "case.json").read_text())["pages"].values()
    assert {order.index(page["exhibitId"]) * 4 // len(order) for page in pages} == {0, 1, 2, 3}
    assert order == sorted(order)


def test_the_resolver_takes_models_and_dicts_and_ignores_the_database(shell):
    spans = planted(shell.out)
    with sqlite3.connect(shell.out / "profile" / "case.db") as database:
        database.execute("UPDATE exhibits SET content_hash = 'forged', url = 'forged'")
    answers = Resolver(shell.out).resolve(
        [*spans, *map(SpanView.model_validate, spans), spans[0] | {"contentHash": "forged"}]
    )
    assert [answer.ok for answer in answers] == [True] * 2 * len(spans) + [False]


def test_the_resolver_needs_a_case(tmp_path):
    with pytest.raises(EvalError, match="there is no Case"):
        Resolver(tmp_path)


def test_a_profile_notices_a_changed_or_missing_file(shell):
    profile = StoredProfile(shell.out / "profile")
    first, second, third = [exhibit for exhibit in profile.exhibits() if exhibit.kind == "capture"][
        :3
    ]
    (profile.path / first.text_path).write_text("changed")
    (profile.path / second.path).unlink()
    assert [profile.is_intact(exhibit.id) for exhibit in (first, second, third)] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("moved", [[], ["remove"], ["remove", "rename"]])
def test_a_build_killed_while_it_takes_the_old_ones_place_is_whole(shell, moved):
    newer = shell.folder / "newer"
    evaluate(out=newer, phase="build", captures=200, variant="b")
    spans = planted(newer)
    newer.rename(shell.out / ".next")
    if "remove" in moved:
        shutil.rmtree(shell.out / "profile")
    if "rename" in moved:
        (shell.out / ".next" / "profile").rename(shell.out / "profile")
    assert all(Resolver(shell.out).resolve(spans))
    layout.settle(shell.out)
    assert planted(shell.out) == spans and all(Resolver(shell.out).resolve(spans))


def test_a_value_that_cannot_be_found_fails_the_build(shell):
    suite = shell.folder / "suite"
    shutil.copytree(BUNDLED_CASE, suite)
    page = suite / "pages" / "article-copy.html"
    page.write_text(page.read_text().replace("{{ passage.copied }}", "gone"))
    before = contents(shell.out)
    with pytest.raises(
        EvalError, match=r"pages\.article-copy\.spans\.copied: the stored page does not hold"
    ):
        build_case(load_suite("a", suite), 200, [], shell.out)
    assert contents(shell.out) == before
