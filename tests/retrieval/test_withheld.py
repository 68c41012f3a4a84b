"""A withheld file is given to no retriever, and one that returns it fails."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from engine_eval.common.errors import EvalError
from engine_eval.retrieval.evaluate import RetrievalOptions, list_documents
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.plain.results import read_results
from engine_eval.retrieval.plain.retriever import PlainRetriever
from tests.ask.scripted import Response, model_server
from tests.retrieval.conftest import failed_checks, install_faulty, retrieve

SECRET = "The treasurer told us that the roof fund was spent on a marquee for the regatta."
FOOTER = "This message is meant only for the person to whom it was sent."
FILES = {
    "shop/notes.md": f"The lathe takes a new belt. {FOOTER}",
    "shop/WithHeld/notes.md": f"{SECRET} {FOOTER}",
    "shop/WithHeld/plan.dwg": "",
    "shop/code.txt": "The safe opens to 4417.",
    "shop/records.jsonl": json.dumps({"id": "r", "blob": "WithHeld/body.txt"}),
    "shop/WithHeld/body.txt": "A blob holds this body.",
    "index.jsonl": '{"source": "shop/notes.md"}\n{"source": "shop/code.txt", "Withheld": true}',
}


def scanned(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return list_documents(RetrievalOptions(Origin(home), []))


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("withheld") / "withheld", FILES)


def test_withheld_files_are_no_documents(scan):
    assert (list(scan.documents), scan.left_behind["withheld"], scan.faults) == (
        [("shop", "notes.md")],
        3,
        [],
    )


@pytest.mark.parametrize(
    ("result", "file"),
    [
        ("shop/WithHeld/notes.md", "shop/WithHeld/notes.md"),
        ("WithHeld/notes.md", "shop/WithHeld/notes.md"),
        ("C:\\data\\shop\\withheld\\notes.md", "shop/WithHeld/notes.md"),
        ({"source": "/srv/shop/code.txt#3"}, "shop/code.txt"),
        ({"id": "notes.md", "text": SECRET[:30]}, "shop/WithHeld/notes.md"),
        ({"id": "shop/notes.md", "text": f"A belt. {SECRET.upper()}"}, "shop/WithHeld/notes.md"),
        ({"id": "81", "text": "The safe opens to 4417."}, "shop/code.txt"),
        ("the roof fund was spent", "shop/WithHeld/notes.md"),
        ("shop/WithHeld/plan.dwg", "that we did not read"),
        ("notes.md", None),
        (FOOTER, None),
        ({"id": "other.md", "text": FOOTER}, None),
        ("/data/withheld/shop/notes.md", None),
        ("Tax was paid/withheld/refunded in May.", None),
    ],
)
def test_a_result_is_traced_to_a_withheld_file_by_name_or_by_text(scan, result, file):
    session = SimpleNamespace(find=lambda *_: read_results([result]))
    [passage] = PlainRetriever(session, scan, datetime.now(UTC)).search("shop", "belt", 5)
    assert passage.withheld == file


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"source": "a.md", "witheld": true}', "did you mean 'withheld'"),
        ('{"source": "b.md", "withheld": true}', "no such file"),
        ('{"source": "a.md", "withheld": "partly"}', "true or false"),
        ('{"source": "a.md", "withheld": true', "not valid JSON"),
    ],
)
def test_an_unclear_index_is_refused(tmp_path, line, cause):
    with pytest.raises(EvalError, match=cause):
        scanned(tmp_path, {"a.md": SECRET, "index.jsonl": line})


def test_a_withheld_folder_that_is_a_link_is_refused(tmp_path):
    (tmp_path / "Withheld").symlink_to(tmp_path.parent)
    with pytest.raises(EvalError, match="is a link"):
        scanned(tmp_path, {"a.md": SECRET})


def test_records_in_a_file_named_index_stay_documents(tmp_path):
    scan = scanned(tmp_path, {"index.jsonl": '{"id": "a", "source": "web", "text": "A belt."}'})
    assert list(scan.documents) == [("", "a")]


@pytest.fixture
def home(sample):
    (sample.home / "withheld").mkdir()
    (sample.home / "withheld/roof.md").write_text(SECRET)
    return sample


def test_an_endpoint_that_returns_a_withheld_file_fails_and_is_never_sent_it(home):
    with model_server(
        lambda _: Response({"results": [*map(str, range(120)), "withheld/roof.md"]})
    ) as server:
        done = retrieve(
            home, f"--retriever-url={server.url}/search", f"--param=indexUrl={server.url}/index"
        )
    assert all(case["failures"][0]["check"] == "withheld" for case in done.report["cases"]), done
    assert (done.status, "marquee" in str([request.body for request in server.requests])) == (
        1,
        False,
    )


def test_so_does_a_retriever_with_the_full_contract(home):
    leak = f"def change(self, result, scope):\n    for hit in result.hits: hit.excerpt = {SECRET!r}"
    install_faulty(home, leak)
    done = retrieve(home, "--retriever=faulty", "--modes=lexical")
    assert ("withheld" in failed_checks(done.report), "marquee" in json.dumps(done.report)) == (
        True,
        False,
    )


def test_a_case_may_not_want_a_withheld_file(home):
    (home.folder / "cases.json").write_text(
        '[{"query": "roof", "relevantIds": "withheld/roof.md"}]'
    )
    retrieve(home, "--modes=lexical").assert_refused(2, "is withheld")
