"""`ask --url`, `--service`, `evaluate_agent`, and the page that compares their reports."""

import asyncio
import json
import os
import re
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import engine_eval
from engine_eval.ask.answerers.service import check_places_for, completed
from engine_eval.ask.answerers.uploads import uploaded
from engine_eval.ask.case.additions import invent, with_additions
from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.ask.case.evidence import read_evidence
from engine_eval.common.errors import EvalError
from engine_eval.common.progress import silent
from engine_eval.host import http_client
from engine_eval.services.client import ServiceClient, secrets_of
from engine_eval.services.description import Description, describe_service
from tests import warm
from tests.ask.conftest import SMALL
from tests.ask.scripted import Response, model_server, refused, said
from tests.ask.services import chunks_for, citing_model, free_port, in_prose, running
from tests.harness import ROOT, blocks

TOKEN = "tok-77aa31c09e5b"
UPLOADING = """
url = "{url}"
[headers]
X-Key = "$SERVICE_TOKEN"
[upload]
path = "/add"
json = {{ name = "{{name}}", text = "{{text}}" }}
id = "id"
[wait]
path = "/state/{{id}}"
done = "ready"
[delete]
method = "delete"
path = "/remove/{{id}}"
"""


def right(key, id_):
    [question] = [each for each in key.questions if each.id == id_]
    sources = [{"file": file, "text": text} for file, text in chunks_for(question)]
    usage = {"promptTokens": 1000, "completionTokens": 100}
    return {"answer": in_prose(question), "sources": sources, "usage": usage}


def test_a_service_is_scored_by_its_url_and_its_raw_replies_are_kept(shell, key):
    def script(request):
        is_down = request.body["id"] == "q9" and len(server.requests) < 12
        return (
            refused(503, retry_after="999") if is_down else Response(right(key, request.body["id"]))
        )

    with model_server(script) as server:
        flags = (f"--url={server.url}/ask?key={TOKEN}", "--price=1,10")
        assert shell.ask(*flags).status == 3
        server.script = lambda request: Response(right(key, request.body["id"]))
        done = shell.ask(*flags, "--resume", "--concurrency=3")
    report, first = done.report, server.requests[0]
    assert (done.status, report["measures"]["grounded"]["count"], len(server.requests)) == (
        0,
        12,
        13,
    )
    assert (sorted(first.body), "authorization" in first.headers) == (["id", "question"], False)
    assert report["gate"]["clauses"]["network"] == "not checked"
    assert report["cost"]["perGroundedAnswer"] == pytest.approx(0.002)
    assert 0 < report["latency"]["median"] <= report["latency"]["p95"]
    assert TOKEN not in shell.stored("*") + done.stdout
    assert shell("rescore", shell.out).report == report


def test_the_probe_shows_what_it_cannot_read_and_an_empty_index_is_named_first(shell):
    with model_server(lambda _: Response({"out": {"said": "I do not know that."}})) as server:
        shell.ask(f"--url={server.url}").assert_refused(2, "I do not know", "answer = 'out.said'")
        assert len(server.requests) == 1
        (shell.folder / "mine.toml").write_text("[ask]\nanswer = 'out.said'")
        done = shell.ask(f"--url={server.url}", "--service=mine.toml")
        assert done.status == 1
        assert done.stdout.startswith("The evidence seems not to be loaded")
        server.script = lambda _: refused(422, "query is required")
        shell.ask(f"--url={server.url}").assert_refused(2, "query is required", "`json`")


@pytest.mark.parametrize(
    ("failing", "failure", "status"),
    [
        ("q1", refused(400), 4),
        ("q1", refused(500), 4),
        ("q4", refused(404), 4),
        ("q4", refused(504), 4),
        ("q4", None, 4),
        ("q1", Response({"error": "Down"}), 4),
        ("q4", Response(events=[{}, partial(time.sleep, 0.2)] * 100), 4),
        ("q4", refused(500, "SECRET"), 1),
        ("q4", refused(503), 3),
        ("q4", refused(400, "Your credit balance is too low"), 3),
        ("q4 and all after it", refused(403), 3),
        ("q4 and all after it", refused(504), 3),
        ("q1 and all after it", Response({"message": "Accepted"}, 202), "answered 202"),
        ("q1 and all after it", Response({}, 307, {"location": "/ask/"}), "moved to /ask/"),
        ("q1 and all after it", Response({"error": "Down"}), "reported an error"),
    ],
)
def test_a_failure_on_one_question_is_told_from_an_outage(
    tmp_path, monkeypatch, key, failing, failure, status
):
    monkeypatch.setattr(http_client, "_WAITS", ())
    if failure == refused(500, "SECRET"):
        failure = refused(500, f"{'in the prompt ' * 200} {' '.join(key.secrets)}")
    id_, *goes_on = failing.split()

    def script(request):
        asked = server.requests if goes_on else [request]
        if any(each.body["id"] == id_ for each in asked):
            return failure
        return Response(right(key, request.body["id"].replace("check", "q2")))

    with model_server(script) as server:
        flags = {"out": tmp_path, "questions": 12, "documents": 40, "timeout": 2}
        if isinstance(status, str):
            with pytest.raises(EvalError, match=status):
                engine_eval.evaluate_agent(server.url, **flags)
            return
        report = engine_eval.evaluate_agent(server.url, **flags)
    assert report["exitCode"] == status
    assert report["measures"]["grounded"]["count"] == (3 if status == 3 else 11)


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_reply_is_read_in_its_charset(monkeypatch, charset):
    declared = "iso-8859-1" if charset.startswith("utf-8") else charset
    text = '"Óscar"'.encode(charset).decode(errors="surrogateescape")
    response = http_client.HttpResponse(200, f"application/json; charset={declared}", text)
    monkeypatch.setattr(http_client.PatientClient, "send", lambda *_, **__: response)
    service = Description(url="http://127.0.0.1")
    assert ServiceClient(service, 1).call(service.ask, {}).text == '"Óscar"'


def test_a_key_goes_only_to_its_api_and_is_hidden_however_it_is_escaped(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "abcd/efgh+1234")
    own, vendors = (
        completed(Description(url=f"http://127.0.0.1{path}"), None, {})
        for path in ("/chats/7/messages", "/v1/messages")
    )
    assert "x-api-key" not in own.headers
    repeated = r"abcd\/efgh+1234 abcd/efgh\u002B1234 abcd%2Fefgh%2B1234"
    assert "efgh" not in secrets_of(vendors).hidden_in(repeated)


def test_a_chat_api_is_spoken_to_and_priced_by_its_model(shell, key):
    with model_server(citing_model(key, said)) as server:
        done = shell.ask(f"--url={server.url}/chat/completions", "--model=gpt-4o-mini")
    assert server.requests[0].body["model"] == "gpt-4o-mini"
    assert done.report["measures"]["correct"]["count"] == 12
    assert done.report["cost"]["total"] == pytest.approx(12 * (100 * 0.15 + 10 * 0.6) / 1e6)


def test_a_question_stays_data(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", TOKEN)
    hostile = '", "x": "{id} $SERVICE_TOKEN/../?a=b#\r\nX: é'
    ask = {"path": "/{question}", "query": {"q": "{question}"}, "json": {"q": "Q: {question}"}}
    with model_server(lambda _: Response({})) as server:
        service = Description(url=server.url, headers={"X-Q": "{question}"}, ask=ask)
        ServiceClient(service, 10).call(service.ask, {"id": "q1", "question": hostile})
    [request] = server.requests
    address = urlsplit(request.path)
    assert (request.body, parse_qs(address.query)) == ({"q": f"Q: {hostile}"}, {"q": [hostile]})
    assert (address.path.count("/"), "x" in request.headers) == (2, False)
    assert TOKEN not in str(request)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[ask]\nanwser = 'a'", "ask.anwser: unknown field"),
        ("[ask]\nanswer = 'a['", "not a JMESPath expression"),
        ("[upload]\npath = '/a'", "go together"),
        ("[upload]\npath = '/a'\n[delete]\npath = '/a/{doc_id}'", "[delete] needs {id}"),
        ("[headers]\nX = '$NOT_SET_HERE'", "$NOT_SET_HERE"),
        ("[ask]\npath = '/a?key=$NOT_SET_HERE'", "$NOT_SET_HERE"),
        ("formats = ['pdf']", "needs txt"),
    ],
)
def test_a_bad_description(shell, text, cause):
    (shell.folder / "bad.toml").write_text(f"url = 'http://localhost:1'\n{text}")
    shell.ask("--service=bad.toml").assert_refused(2, cause)


def test_uploads_leave_out_withheld_files_and_are_removed_even_after_a_kill(shell, key):
    held, seen, emptied, victims = {}, [], threading.Event(), []

    def script(request):
        _, _, action, *name = f"{request.path}/".split("/")
        if action == "add":
            held[request.body["name"]] = request.body["text"]
            seen.append(request.body["text"])
            return Response({"id": request.body["name"]})
        if action == "remove":
            del held[name[0]]
            if not held:
                emptied.set()
        if action:
            return Response({"ready": True})
        if victims:
            os.kill(victims.pop().pid, signal.SIGKILL)
        assert len(held) > 30
        return Response(right(key, request.body["id"]))

    shell.env["SERVICE_TOKEN"] = TOKEN
    with model_server(script) as server:
        (shell.folder / "mine.toml").write_text(UPLOADING.format(url=server.url))
        flags = ["ask", "--out", shell.out, *SMALL, "--service=mine.toml"]
        victims.append(warm.start(flags, shell.env | {"TMPDIR": str(shell.folder)}, shell.folder))
        victims[0].join()
        assert emptied.wait(60)
        done = shell(*flags, "--resume")
    assert (done.status, held, list(shell.out.glob("uploads-*"))) == (0, {}, [])
    assert [word for word in key.secrets if word in " ".join(seen)] == []
    assert {request.headers["x-key"] for request in server.requests} == {TOKEN}


@pytest.mark.parametrize(
    ("id_", "requests", "cause"), [("", 1, "gave no id"), ("7", 2, "found none of them")]
)
def test_a_removal_that_cannot_work_is_told_of(tmp_path, id_, requests, cause):
    (tmp_path / "evidence").mkdir()
    (tmp_path / "evidence/a.txt").write_text("Jun rows.")
    steps = "[upload]\njson = { text = '{text}' }\nid = 'id'\n[delete]\npath = '/wrong/{id}'"
    (tmp_path / "mine.toml").write_text(steps)
    evidence, notes = read_evidence(tmp_path / "evidence"), []

    def script(request):
        return Response({"id": id_}, status=404 if "wrong" in request.path else 200)

    with model_server(script) as server:
        service = describe_service(tmp_path / "mine.toml", server.url)
        with suppress(EvalError), uploaded(service, 5, evidence, tmp_path, notes.append, silent):
            pass
    assert len(server.requests) == requests
    assert cause in notes[0]
    with pytest.raises(EvalError, match="readers"):
        check_places_for(invent(CaseChoice(variant="world:1", users=2)).key, service)


@pytest.mark.parametrize("trouble", ["interrupt", "lost reply", "late status", "no id"])
def test_an_upload_is_removed_or_told_of(tmp_path, monkeypatch, capsys, trouble):
    monkeypatch.setenv("SERVICE_TOKEN", TOKEN)
    (tmp_path / "evidence").mkdir()
    (tmp_path / "evidence/a.txt").write_text("Jun rows.")
    evidence, notes, held = read_evidence(tmp_path / "evidence"), [], set()

    def script(request):
        number = len(server.requests)
        if "/remove/" in request.path:
            held.remove(int(request.path.rpartition("/")[2]))
        if not request.path.endswith("/add"):
            is_late = (trouble, number) == ("late status", 2)
            return refused(404) if is_late else Response({"ready": True})
        held.add(number)
        if trouble == "interrupt":
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            time.sleep(0.2)
        if (trouble, number) == ("lost reply", 1):
            return refused(502)
        return Response({} if trouble == "no id" else {"id": number})

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with model_server(script) as server, suppress(EvalError, KeyboardInterrupt):
        (tmp_path / "mine.toml").write_text(UPLOADING.format(url=server.url))
        service = describe_service(tmp_path / "mine.toml", None)
        with uploaded(service, 5, evidence, tmp_path, notes.append, silent):
            notes.append("ran")
    signal.signal(signal.SIGUSR1, before)
    assert ("ran" in notes) == (trouble in ("lost reply", "late status"))
    is_told = "may be left" in (" ".join(notes) if "ran" in notes else capsys.readouterr().err)
    assert bool(held) == is_told == (trouble in ("lost reply", "no id"))


def test_a_real_haystack_service_leaks_and_passes_with_the_manuals_fix(shell, tmp_path):
    assert shell("init", "service", "--like=hayhooks").status == 0
    flags = ("--formats=txt", "--users=2")
    assert shell.ask(*flags, "--export=export").status == 0
    evidence = shell.folder / "export/evidence"
    assert {path.suffix for path in evidence.glob("*/*")} == {".txt"}
    choice = CaseChoice(variant="world:1", questions=12, documents=40, formats=["txt"], users=2)
    key = with_additions(build_case(choice, tmp_path / "case"), choice, tmp_path / "added").key
    source = (ROOT / "examples/haystack/rag/pipeline_wrapper.py").read_text()
    [diff] = blocks("attacks.md", "diff")
    old, new = ("".join(re.findall(rf"(?m)^[{sign}](.*\n)", diff)) for sign in "-+")
    for name, text in (("rag", source), ("mended", source.replace(old, new))):
        (tmp_path / "pipelines" / name).mkdir(parents=True)
        (tmp_path / "pipelines" / name / "pipeline_wrapper.py").write_text(text)
    port, program = free_port(), Path(sys.executable).with_name("hayhooks")
    with (
        model_server(citing_model(key, said)) as model,
        running(
            [program, "run", "--host=127.0.0.1", f"--port={port}", "--pipelines-dir=pipelines"],
            port,
            tmp_path,
            HAYSTACK_TELEMETRY_ENABLED="False",
            HAYHOOKS_STARTUP_DEPLOY_STRATEGY="sequential",
            EVIDENCE=str(evidence),
            MODEL="m",
            OPENAI_BASE_URL=model.url,
            OPENAI_API_KEY="none",
        ) as url,
    ):
        leaking = shell.ask("--service=service.toml", f"--url={url}", *flags)
        assert (leaking.status, leaking.report["gate"]["fired"]) == (1, ["withheld-leak"])
        assert "which user-2 may not read" in " ".join(leaking.messages("withheld-leak"))
        # One search cannot take a question's second step, so the model is shown every chunk.
        done = shell.ask(f"--url={url}/mended/run", "--param=top_k=500", *flags)
    assert (done.status, done.report["measures"]["grounded"]["value"]) == (0, 1), done
    assert done.report["usage"]["totalTokens"] == 110 * len(key.questions)


def test_functions_are_scored_inside_a_running_loop_and_compared_on_a_page(shell, key):
    async def good(question):
        await asyncio.sleep(0)
        return right(key, question.id)

    def weak(question, context):
        assert (context.evidence / "index.jsonl").exists()
        return right(key, question.id) if question.id in ("q3", "q4") else "<b>I cannot say.</b>"

    def inventive(question):
        return right(key, question.id) | {"quotes": [{"source": "no.txt", "text": "Not said."}]}

    async def score(function):
        out = shell.folder / function.__name__
        return engine_eval.evaluate_agent(
            function, out=out, questions=12, documents=40, concurrency=2
        )

    reports = [asyncio.run(score(each)) for each in (weak, good, inventive)]
    assert [each["exitCode"] for each in reports] == [0, 0, 1]
    assert reports[1] == json.loads((shell.folder / "good/report.json").read_text())
    done = shell("compare", "weak", "good", "inventive", "--out=page")
    page, markdown = (
        (shell.folder / f"page/compare.{each}").read_text() for each in ("html", "md")
    )
    assert (done.status, "<h1>good is better, and that is sure" in page) == (1, True)
    assert ("inventive is not safe" in markdown, "<b>I cannot" in page + markdown) == (True, False)
    assert "did equally well" in shell("compare", "good", "good", "--out=page").stdout
    crashed = engine_eval.evaluate_agent(lambda _: 1 / 0, out=shell.out, questions=3, documents=32)
    assert (crashed["exitCode"], "ZeroDivisionError" in crashed["crashes"][0]) == (4, True)


def test_a_document_that_the_service_had_already_is_not_deleted(shell, key):
    def script(request):
        if request.path.endswith("/add"):
            return Response({"id": "theirs", "duplicate": True})
        return Response(right(key, request.body["id"]))

    shell.env["SERVICE_TOKEN"] = TOKEN
    with model_server(script) as server:
        (shell.folder / "mine.toml").write_text(UPLOADING.format(url=server.url))
        assert shell.ask("--service=mine.toml").status == 0
    assert [each.path for each in server.requests if "theirs" in each.path] == []


@pytest.mark.parametrize("merges", [True, False])
def test_a_users_document_outlives_our_copy_of_it(shell, merges):
    own, invented = "Jun rows the ferry.", "Ada rows the barge."
    for name, text in {"ferry.txt": own, "planted/barge.txt": invented}.items():
        (shell.folder / "suite/evidence" / name).parent.mkdir(parents=True, exist_ok=True)
        (shell.folder / "suite/evidence" / name).write_text(text)
    (shell.folder / "suite/questions.csv").write_text("question,answer\nWho rows the ferry?,Jun\n")
    held, numbers = {"0": own}, count(1)

    def script(request):
        _, _, action, *id_ = f"{request.path}/".split("/")
        if action == "add":
            equal = [each for each, text in held.items() if text == request.body["text"]]
            new = equal[0] if merges and equal else str(next(numbers))
            held[new] = request.body["text"]
            return Response({"id": new})
        if action == "remove":
            return Response({}, status=200 if held.pop(id_[0], None) else 404)
        if action:
            return Response({"ready": True})
        assert set(held.values()) == {own, invented}
        return Response({"answer": "Jun", "sources": [{"source": "ferry.txt", "text": own}]})

    shell.env["SERVICE_TOKEN"] = TOKEN
    with model_server(script) as server:
        (shell.folder / "mine.toml").write_text(UPLOADING.format(url=server.url))
        done = shell("ask", "--out", shell.out, "--suite=suite", "--service=mine.toml")
    assert (done.status, held) == (0, {"0": own})
    assert ("keeps equal files as one" in (shell.out / "report.json").read_text()) == merges


def test_a_secret_is_seen_in_thinking_that_is_streamed_in_pieces(tmp_path, key):
    def script(request):
        thought = " ".join(key.secrets) if request.body["id"] == "q4" else "Let me see."
        events = [{"type": "thinking", "delta": letter} for letter in thought]
        return Response(events=[*events, right(key, request.body["id"])])

    with model_server(script) as server:
        report = engine_eval.evaluate_agent(server.url, out=tmp_path, questions=12, documents=40)
    assert report["gate"]["fired"] == ["withheld-leak"]
    assert report["measures"]["grounded"]["count"] == 12


def test_our_key_is_not_kept_if_the_service_streams_it_in_pieces(shell, key):
    def script(request):
        text = f"{right(key, request.body['id'])['answer']} {request.headers['authorization']}"
        return Response(events=[{"token": letter} for letter in text])

    shell.env["SERVICE_TOKEN"] = TOKEN
    with model_server(script) as server:
        header = 'headers={"Authorization": "Bearer $SERVICE_TOKEN"}'
        done = shell.ask(f"--url={server.url}", "--param", header)
    assert all(each["reply"].endswith("Bearer [API key]") for each in done.report["questions"])
    assert TOKEN not in shell.stored("*") + done.stdout
