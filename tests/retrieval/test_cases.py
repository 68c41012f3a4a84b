"""Drafted cases, weak ones and bad ones; honest excerpts; and a workspace whose originals have changed."""

import json
import os
import sqlite3
from datetime import UTC, datetime

import pytest

from engine_eval.contract.retrieval import Document, Hit, SearchResult
from engine_eval.retrieval import checks
from engine_eval.retrieval.case_file import read_cases
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.controls import trivial_retrievers
from engine_eval.retrieval.encoder_files import find_model
from engine_eval.retrieval.modes import BUDGETS
from engine_eval.retrieval.sources.scan import Scan
from tests.retrieval.conftest import retrieve, write_cases

NOW = datetime.now(UTC)
FOUND = {
    "name": "found",
    "projectId": "garden",
    "query": "compost smells of ammonia",
    "relevantIds": "compost.txt",
}


def document(name, body=""):
    return Document(scope="", id=name, title="Tide tables", body=body, observed_at=NOW)


@pytest.mark.parametrize("name", ["drafts.csv", "drafts.json"])
def test_drafted_cases_are_marked_and_the_bundled_retriever_passes_them(sample, name):
    (sample.home / "=sum.txt").write_text("Quinces ripen slowly beside the southern wall.")
    assert sample("retrieval", "--home=home", "--draft-cases=10", "--cases", name).status == 0
    cases = read_cases(sample.folder / name).cases
    assert (
        len(cases),
        sum(case.abstain for case in cases),
        all(case.drafted for case in cases),
    ) == (10, 2, True)
    assert (
        ["=sum.txt"] in [case.relevant_ids for case in cases],
        ",=sum" in (sample.folder / name).read_text(),
    ) == (True, False)
    sample("retrieval", "--home=home", "--draft-cases=5", "--cases", name).assert_refused(
        2, "exists already"
    )
    done = sample(
        "retrieval", "--home=home", "--cases", name, "--modes=lexical", "--workspace=w", "--out=out"
    )
    assert done.report["verdict"] == "11 of 11 checks passed; 10 of the cases are drafted", done


@pytest.mark.parametrize(
    ("documents", "asked", "unanswerable", "passing"),
    [
        (99, ["one two", "one two three four"], ["one two six"], []),
        (99, ["one two"], [], ["returns everything"]),
        (99, ["one two", "one"], ["one two three"], ["abstains by the query's length"]),
        (3, ["one two", "one two three four"], ["one two six"], ["ignores the query"]),
    ],
)
def test_which_trivial_retrievers_the_cases_let_through(documents, asked, unanswerable, passing):
    scan = Scan({("", f"{number:02}"): document(f"{number:02}") for number in range(documents)})
    last = max(scan.documents)
    cases = [
        (SearchCase.model_validate({"query": query, "relevantIds": last[1]}), [last])
        for query in asked
    ]
    cases += [(SearchCase(query=query, abstain=True), []) for query in unanswerable]
    assert [
        each.name for each in trivial_retrievers(cases, scan, NOW, may_abstain=True) if each.passes
    ] == passing


def test_honest_excerpts_and_dishonest_ones():
    body = (
        "The harbour master did not sign the 1.5 million lease. "
        + "Gulls wheel over the quay. " * 40
        + "The lease ran out in May."
    )
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE t USING fts5(body)")
    index.execute("INSERT INTO t VALUES (?)", (body,))
    snippets = [
        index.execute("SELECT snippet(t, 0, '<b>', '</b>', '…', 5) FROM t(?)", (word,)).fetchone()[
            0
        ]
        for word in ("million", "quay", "may")
    ]

    def faults(body, excerpt):
        result = SearchResult(
            status="partial",
            hits=[
                Hit(
                    scope="",
                    id="a",
                    score=1,
                    reason="words",
                    excerpt=excerpt,
                    excerpt_truncated=True,
                )
            ],
        )
        return [
            rule
            for rule, _ in checks.check_result(
                result, None, BUDGETS["lexical"], {("", "a"): document("a", body)}, NOW
            )
        ]

    for excerpt in (
        *snippets,
        "The harbour master … Gulls wheel",
        "… sign the",
        "The harbour master did not sign … ran out in May",
    ):
        assert faults(body, excerpt) == [], excerpt
    for excerpt in (
        "master did … sign the",
        "ran out in May … The harbour master",
        "…",
        "The lease ran out in June",
    ):
        assert faults(body, excerpt) == ["excerpt"], excerpt
    assert [faults("", excerpt) for excerpt in ("", "Tide tables", "Invented")] == [
        [],
        [],
        ["excerpt"],
    ]
    assert checks.contains_text("It’s “fine”", 'it\'s "fine"')


def test_an_empty_note_is_found_by_its_title_and_weak_cases_are_named(sample):
    (sample.home / "garden/Quince jelly.md").write_text("")
    write_cases(sample, FOUND | {"query": "quince jelly", "relevantIds": "Quince jelly.md"})
    done = retrieve(sample)
    assert (done.status, "ignores the query or returns everything" in done.report["verdict"]) == (
        3,
        True,
    ), done


def test_every_bad_case_is_reported_at_once_each_with_its_own_cause(sample):
    (sample.home / "garden/broken.pdf").write_text("not a PDF")
    cases = [
        FOUND | {"name": "a", "relevantIds": "absent.md"},
        FOUND | {"name": "b", "relevantIds": "broken.pdf"},
        {"name": "c"},
    ]
    (sample.folder / "cases.json").write_text(
        json.dumps(cases)[:-1] + ', {"query": "x", "abstain": true, "Query": "y"}]'
    )
    done = retrieve(sample)
    done.assert_refused(
        2, "4 bad cases", "[2]: query: Field required", "[3]: 'query' is given twice"
    )
    absent, broken = done.stderr.split(" | ")[2:]
    assert ("broken.pdf" in absent, "it could not be read: garden/broken.pdf" in broken) == (
        False,
        True,
    )


def test_reuse_tells_of_changed_originals_and_refresh_copies_them(sample):
    write_cases(sample, FOUND)
    flags = (
        "retrieval",
        "--cases=cases.json",
        "--workspace=workspace",
        "--out=out",
        "--modes=lexical",
    )
    documents = retrieve(sample, "--modes=lexical").report["snapshot"]["documents"]
    assert "out of date" not in sample(*flags, "--reuse").stdout
    (sample.home / "garden/new.txt").write_text("New.")
    os.utime(sample.home / "garden/compost.txt", (1, 1))
    said = sample(*flags, "--reuse").stdout
    assert (
        "1 file changed (such as garden/compost.txt), 1 file new (such as garden/new.txt)" in said
    )
    assert sample(*flags, "--refresh").report["snapshot"]["documents"] == documents + 1
    done = sample(*flags, "--refresh")
    assert ("out of date" in done.stdout, done.report["sync"]["reusedIndex"]) == (False, True)


def test_a_workspace_whose_files_lost_their_times_does_not_fail_an_honest_sync(sample):
    """A plain copy or an archive does that, and a file's time is its document's date."""
    assert retrieve(sample, "--modes=lexical").status == 0
    os.utime(sample.folder / "workspace/snapshot/home/garden/compost.txt", (1, 1))
    done = retrieve(sample, "--modes=lexical", "--reuse")
    assert (
        done.status,
        done.report["sync"]["reusedIndex"],
        done.report["sync"]["first"]["indexed"],
    ) == (0, True, 1)


def test_a_cache_that_was_filled_by_commit_hash(tmp_path):
    snapshot = tmp_path / "models--Xenova--all-MiniLM-L6-v2/snapshots" / ("a" * 40)
    (snapshot / "onnx").mkdir(parents=True)
    files = [snapshot / "tokenizer.json", snapshot / "onnx/model.onnx"]
    for file in files:
        file.touch()
    assert find_model(tmp_path, print) == files
