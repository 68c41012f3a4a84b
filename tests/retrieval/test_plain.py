"""Retrievers that have only `search`, `index` and `delete`, and the faults that they share with the others."""

import json
import shutil
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import numpy
import pytest

from engine_eval.contract.retrieval import Document
from engine_eval.host.plain_retriever import made, plain_server
from engine_eval.retrieval.plain.catalogue import DocumentCatalogue
from engine_eval.retrieval.plain.results import read_results
from engine_eval.retrieval.sources.scan import Scan
from tests.retrieval.conftest import failed_checks, retrieve


@pytest.fixture
def stacks(sample):
    shutil.copy(Path(__file__).with_name("stacks.py"), sample.folder)
    # Any attempt to fetch the encoder fails.
    sample.env |= {
        "HF_HOME": str(sample.folder / "empty"),
        "HF_HUB_CACHE": str(sample.folder / "empty"),
        "HF_HUB_OFFLINE": "1",
    }
    return sample


def failures(done):
    return {
        (check["state"], failure["check"])
        for check in done.report["checks"]
        for failure in check["failures"]
    }


@pytest.mark.parametrize(
    ("stack", "expected", "cause"),
    [
        ("Honest", set(), "6 of 6"),
        ("Rebuilding", set(), "4 of 4"),
        ("Stale", {(3, "stale"), (4, "stale")}, "old chunks were not removed"),
        ("StaleIds", {(3, "stale"), (4, "stale")}, "old chunks were not removed"),
        ("StaleText", {(3, "stale"), (4, "stale")}, "old words"),
        ("StaleTail", {(4, "stale")}, "last chunks were not removed"),
        ("Doubling", {(2, "duplicates"), (3, "stale"), (4, "stale")}, "twice"),
        ("NeverDeletes", {(5, "presence")}, "a deleted document is still returned"),
    ],
)
def test_freshness_of_a_plain_stack(stacks, stack, expected, cause):
    done = stacks("freshness", f"--retriever=stacks:{stack}", "--out=out")
    assert (done.status, failures(done), cause in done.stdout) == (
        bool(expected),
        expected,
        True,
    ), done


@pytest.mark.parametrize(
    ("stack", "expected"),
    [
        ("Honest", set()),
        ("Stale", {(5, "stale")}),
        ("StaleTail", {(5, "stale")}),
        ("NeverDeletes", {(11, "presence"), (12, "presence")}),
    ],
)
def test_freshness_of_the_same_stacks_under_the_full_contract(stacks, stack, expected):
    done = stacks("freshness", "--retriever=stacks.py:Full", f"--param=stack={stack}", "--out=out")
    assert (failures(done), done.report["refills"]) == (expected, False), done


def test_one_that_refills_its_index_passes_and_is_told_so(stacks):
    done = stacks(
        "freshness",
        "--retriever=stacks:Full",
        "--param=stack=Honest",
        "--param=refills=true",
        "--out=out",
    )
    assert (done.status, "index the unchanged documents again" in done.report["verdict"]) == (
        0,
        True,
    )


def test_an_honest_stack_passes_and_a_random_one_fails_with_the_cause(stacks):
    cases = [
        case
        for case in json.loads((stacks.folder / "cases.json").read_text())
        if "modes" not in case
    ]
    (stacks.folder / "cases.json").write_text(json.dumps([case | {"maxRank": 1} for case in cases]))
    done = retrieve(stacks, "--retriever=stacks:Honest")
    outcomes = [check["outcome"] for check in done.report["cases"]]
    assert (done.status, outcomes) == (0, ["passed"] * 7 + ["not supported"] * 3), done
    assert (
        done.report["encoder"],
        done.report["ranking"]["search"]["metrics"]["RR@10"]["value"],
    ) == (None, 1)
    shutil.copytree(stacks.out, stacks.folder / "honest")

    done = retrieve(stacks, "--reuse", "--retriever=stacks:Full", "--param=stack=Honest")
    assert (done.report["encoder"], done.report["modes"]["hybrid"]) == (None, "not supported")
    compared = stacks("compare", "out", "honest")
    assert (compared.status, "lexical to search, nDCG@10" in compared.stdout) == (0, True), compared

    for flags in (
        ["--retriever=stacks:Full", "--param=stack=Random"],
        ["--retriever=stacks:Random"],
    ):
        done = retrieve(stacks, "--reuse", *flags)
        failed = next(check for check in done.report["cases"] if check["outcome"] == "failed")
        said = f"for “{failed['query']}”, {failed['relevantIds'][0]} is at rank {failed['trueRank']}; it returned "
        assert (done.status, "rank" in failed_checks(done.report), said in done.stdout) == (
            1,
            True,
            True,
        ), done
    assert stacks("compare", "honest", "out").status == 1


def test_a_function_over_its_own_index_needs_no_more(stacks):
    (stacks.folder / "own.py").write_text(
        "from pathlib import Path\n"
        "files = {path.resolve(): path.read_text() for path in Path('home').rglob('*.txt')}\n"
        "Path('store/opened').touch()\n"
        "def search(query, limit):\n"
        "    return [path for path, text in files.items() if query in text] + ['elsewhere.txt']\n"
        "def broken(query, limit): return {'oops': 1}\n"
    )
    (stacks.folder / "store").mkdir()
    (stacks.folder / "c.csv").write_text(
        "Query;Relevant IDs;Contains\r\nammonia;garden/compost.txt;cardboard\r\n"
    )
    flags = (
        "retrieval",
        "--home=home",
        "--cases=c.csv",
        "--out=out",
        "--workspace=w",
        "--allow-write=store",
    )
    done = stacks(*flags, "--retriever=own:search")
    assert (
        done.status,
        done.report["sync"]["passed"],
        "1 of its 2 results fit none" in done.stdout,
    ) == (3, None, True), done
    assert "no list of results" in stacks(*flags, "--reuse", "--retriever=own:broken").stdout
    assert (
        "failed to load: AttributeError"
        in stacks(*flags, "--reuse", "--retriever=own:absent").stdout
    )
    stacks(*flags, "--reuse", "--retriever=absent:search").assert_refused(2, "no such module")
    stacks(*flags, "--reuse", "--retriever=own:search", "--allow-write=.").assert_refused(
        2, "overlaps"
    )
    stacks(
        "freshness", "--workspace=w", "--retriever=own:search", "--allow-write=store"
    ).assert_refused(2, "index method")


def test_a_world_needs_no_documents(stacks):
    done = stacks(
        "retrieval", "--variant=world:3", "--retriever=stacks:Honest", "--workspace=w", "--out=out"
    )
    means = done.report["metrics"]["search"]
    assert (
        done.status,
        done.report["variant"],
        len(done.report["ranking"]["search"]["queries"]),
    ) == (0, "world:3", 48)
    assert 0 < means["AllEvidence@5"] <= means["AllEvidence@20"] < 0.9
    assert "withheld/" not in (stacks.folder / "w/snapshot/home/corpus/corpus.jsonl").read_text()
    stacks("retrieval", "--variant=world:4", "--workspace=w", "--reuse").assert_refused(
        2, "not made from world:4"
    )


BODIES = {
    ("a", "notes/x.md"): "The kettle is on the hob.",
    ("a", "7"): "Seven swans.",
    ("b", "7"): "Seven geese fly.",
    ("b", "3"): "Three.",
}


@pytest.mark.parametrize(
    ("given", "key"),
    [
        (["a/notes/x.md"], ("a", "notes/x.md")),
        (["/home/me/a/notes/x.md#chunk-2"], ("a", "notes/x.md")),
        ([["x.md", 0.5]], ("a", "notes/x.md")),
        (["the KETTLE is on the hob"], ("a", "notes/x.md")),
        (["my files/a/notes/x.md_chunk_0"], ("a", "notes/x.md")),
        (["…<b>kettle</b> is on the…"], ("a", "notes/x.md")),
        ([[0.5, "x.md"]], ("a", "notes/x.md")),
        (["b/7"], ("b", "7")),
        ([3], ("b", "3")),
        ([["7", "Seven geese fly."]], ("b", "7")),
        ([{"id": 3, "payload": {"text": "The kettle is on the hob."}}], ("a", "notes/x.md")),
        (
            [
                [
                    {
                        "id": "u-1",
                        "page_content": "Reworded.",
                        "metadata": {"source": "C:\\a\\notes\\x.md"},
                    },
                    0.2,
                ]
            ],
            ("a", "notes/x.md"),
        ),
        (
            {"hits": {"hits": [{"_id": "3", "_score": 1, "_source": {"body": "Three."}}]}},
            ("b", "3"),
        ),
        (["nothing-of-ours"], None),
        (["These words are in no document at all."], None),
    ],
)
def test_which_document_a_result_is_from(given, key):
    scan = Scan(by_path={("a", "notes/x.md")}, files={("a", "notes/x.md"): "a/notes/x.md"})
    for (scope, name), body in BODIES.items():
        scan.add(Document(scope=scope, id=name, title="", body=body, observed_at=datetime.now(UTC)))
    assert [passage.key for passage in DocumentCatalogue(scan).passages(read_results(given))] == [
        key
    ]


def test_a_databases_rows_are_results_and_an_unknown_object_is_none():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute("SELECT 'a.md' AS id, 'Words.' AS body").fetchall()

    def results(*given):
        return read_results(
            plain_server("theirs", lambda *_: given, lambda value: value)(
                {"op": "search", "query": "", "limit": 9}
            )
        )

    assert [(each.names, each.text) for each in results(*rows, numpy.int64(3))] == [
        (["a.md"], "Words."),
        (["3"], None),
    ]
    with pytest.raises(ValueError, match="neither an id nor a text"):
        results(object())


def test_a_factory_may_have_settings_and_a_search_may_have_defaults():
    def factory(path="index"):
        return path

    def search(query="", limit=10):
        return []

    assert [made(each, None, lambda value: value) for each in (factory, search)] == [
        "index",
        search,
    ]
