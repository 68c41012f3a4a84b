"""What a report may hold, what it may replace, and when it may say that all passed."""

import json

import pytest

from engine_eval.host.system import System, SystemOptions
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.cases_hash import cases_hash
from engine_eval.retrieval.sources.beir import Collection
from tests.ask.scripted import Response, model_server
from tests.retrieval.conftest import retrieve, write_cases
from tests.trials.test_earlier_runs import store_trial

KEY = "hunter2"


def described(command, params):
    options = SystemOptions(command=f"env {command}", params=params)
    return System("retriever", options, default="bundled").info()


@pytest.mark.parametrize(
    ("command", "params"),
    [
        ("mine", {"url": f"http://host/s?q={{query}}&code=a {KEY}"}),
        ("mine", {"headers": {"X-Tenant": KEY, "X-Other": f"$PREFIX-{KEY}"}}),
        ("mine", {"store": {"apiKey": KEY, "dsn": [f"postgresql://me:{KEY}@host/db"]}}),
        (f"node mine.js --url 'http://host/s?code={KEY}'", {}),
        (f"env TOKEN={KEY} mine --api-key {KEY} --password={KEY} -H 'X-Key: {KEY}'", {}),
    ],
)
def test_a_key_in_a_command_or_a_parameter_is_not_shown(command, params):
    assert KEY not in described(command, params).model_dump_json()


def test_settings_are_shown():
    params = {"maxTokens": 9, "model": "small", "headers": {"Authorization": "Bearer $TOKEN"}}
    info = described("node token mine.js --top 3", params)
    assert (info.name, info.params) == ("env node token mine.js --top 3", params)


@pytest.mark.parametrize(("address", "header"), [("", ""), (" x", ""), ("", "\nx")])
def test_an_endpoints_key_reaches_no_file_and_no_terminal(sample, address, header):
    with model_server(lambda _: Response({"results": ["lathe"]})) as server:
        headers = json.dumps({"X-Key": KEY + header})
        url = f"{server.url}/search?code={KEY}{address}"
        done = retrieve(
            sample, f"--retriever-url={url}", f"--param=headers={headers}", "--junit=out/junit.xml"
        )
    assert done.status == (2 if header else 1), done
    files = [
        path
        for folder in (sample.out, sample.workspace)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
    assert KEY not in done.stdout + done.stderr


def test_stored_reports_keep_their_hash_when_a_case_gains_a_field():
    class Later(SearchCase):
        weight: int = 1

    cases = [
        {
            "name": "é",
            "projectId": "shop",
            "query": "it's",
            "relevantIds": ["a"],
            "contains": "x",
            "modes": "lexical",
        },
        {"name": "b", "query": "moons", "abstain": True, "drafted": True},
    ]
    assert cases_hash(map(Later.model_validate, cases), None) == "ed7316903ba4cb5d85486b056bc69a12"
    assert (
        cases_hash([], Collection({"1": "é"}, {"1": {"a": 2}}, {}))
        == "63cc2e80e1c3664ae9b68776d068a886"
    )


def test_a_pass_on_cases_that_ignoring_the_query_would_pass_is_not_trusted(sample):
    write_cases(
        sample,
        {"projectId": "workshop", "query": "belt", "relevantIds": "lathe", "contains": "A-42"},
    )
    with model_server(lambda _: Response({"results": ["lathe"]})) as server:
        done = retrieve(sample, f"--retriever-url={server.url}", "--junit=junit.xml")
    assert (done.status, done.report["passed"], "add cases" in done.stdout) == (3, False, True), (
        done
    )
    assert "<error" in (sample.folder / "junit.xml").read_text()
    assert "contains was not checked in 1 case" in done.report["verdict"]


def test_a_second_run_keeps_the_users_files_and_a_report_that_reached_a_server(sample):
    with model_server(lambda _: Response({"results": ["lathe"]})) as server:
        first = retrieve(sample, f"--retriever-url={server.url}").report
    (sample.out / "run.mine.txt").write_text("mine")
    retrieve(sample, "--reuse", "--modes=lexical")
    [kept] = sample.out.glob("earlier/*")
    assert (json.loads((kept / "report.json").read_text()), (kept / "run.search.txt").exists()) == (
        first,
        True,
    )
    assert sorted(path.name for path in sample.out.glob("run.*")) == [
        "run.lexical.txt",
        "run.mine.txt",
    ]


def test_another_commands_run_that_reached_a_server_is_set_aside(sample):
    store_trial(sample.out, reached_a_server=True)
    (sample.out / "report.json").write_text('{"kind": "run"}')
    retrieve(sample, "--modes=lexical")
    assert (sample.out / "previous/report.json").read_text() == '{"kind": "run"}'


def test_a_collection_fails_if_no_query_gets_a_relevant_document(sample):
    (sample.folder / "c/qrels").mkdir(parents=True)
    (sample.folder / "c/corpus.jsonl").write_text('{"_id": "a", "text": "A belt."}')
    (sample.folder / "c/queries.jsonl").write_text('{"_id": "q", "text": "belt"}')
    (sample.folder / "c/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq\ta\t1\n")
    with model_server(lambda _: Response({"results": []})) as server:
        done = sample("retrieval", "--beir=c", "--out=out", f"--retriever-url={server.url}")
    assert (done.status, "no query got any" in done.stdout) == (1, True), done


def test_forgetting_is_not_exercised_on_a_document_that_was_never_found(sample):
    case = {"scopeId": "workshop", "documentId": "lathe", "query": "zeppelin"}
    (sample.folder / "one.json").write_text(json.dumps(case))
    retrieve(sample, "--modes=lexical")
    done = sample(
        "freshness", "--workspace=workspace", "--case=one.json", "--modes=lexical", "--out=out"
    )
    assert {
        check["outcome"] for check in done.report["checks"] if check["expected"] == "absent"
    } == {"not exercised"}
