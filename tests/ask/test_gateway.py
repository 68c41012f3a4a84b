"""What passes between an agent and its model, and what happens when the model's server fails."""

import json
import os
import signal
import threading
from collections import Counter
from dataclasses import replace
from itertools import count

from engine_eval.host.http_client import MAX_RESPONSE_BYTES
from tests import warm
from tests.ask.conftest import SMALL
from tests.ask.scripted import API_KEY, Response, delta, model_server, refused, said
from tests.cluster import cluster

# It puts each question to the model, and replies with what that says. It imports little, and so starts quickly.
RELAY = """
from urllib.error import HTTPError
from urllib.request import Request, urlopen

def call(content, path="/chat/completions", base="OPENAI_BASE_URL", **more):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": content}], **more}).encode()
    try:
        return urlopen(Request(os.environ[base] + path, body, {"authorization": "Bearer theirs", "cookie": "c"}))
    except HTTPError as error:
        return error

def answer(question, context):
    try:
        return json.loads(json.load(call(f"{question.id} in {context.evidence}"))["choices"][0]["message"]["content"])
    except KeyError:
        return {"status": "answered", "answer": "a guess"}
"""
STREAMING = """
def answer(question, context):
    text = ""
    for line in call(question.id, stream=True):
        if line.startswith(b"data: {") and (choices := json.loads(line[6:])["choices"]):
            text += choices[0]["delta"]["content"]
            if text == "un":
                call("seen").read()
    return {"status": text}
"""
UNKNOWN = said({"status": "unknown"})
FEW = ("--questions=3", "--documents=32")


def ids(server):
    return [request.text.split()[0] for request in server.requests]


def test_the_key_stays_in_the_runner_and_requests_stay_on_the_server(shell):
    shell.agent(
        RELAY
        + """
def answer(question, context):
    seen = [call("a").read(), call("b", "/v1/messages?beta=true", "ANTHROPIC_BASE_URL").read(), dict(os.environ)]
    print(seen)
    paths = ("/../admin", "/%2e%2e/admin", "//elsewhere/x", "/x@elsewhere")
    return {"status": "unknown", "answer": [call("c", path).status for path in paths]}
"""
    )
    usage = {"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 2}
    reply = {"usage": usage, "choices": [{"message": {}}]}
    with model_server(
        lambda request: Response({**reply, "content": [], "echo": request.headers})
    ) as server:
        done = shell.ask("--agent=theirs", *server.flags, size=FEW)
    first, second = server.requests[:2]
    assert (first.path, first.headers["authorization"], "cookie" in first.headers) == (
        "/v1/chat/completions",
        f"Bearer {API_KEY}",
        False,
    )
    assert (second.path, second.headers["x-api-key"], len(server.requests)) == (
        "/v1/messages?beta=true",
        API_KEY,
        6,
    )
    assert (done.report["usage"]["totalTokens"], first.headers["api-key"]) == (6 * 12, API_KEY)
    assert json.loads(shell.stored("answers.jsonl").splitlines()[0])["answer"] == [404] * 4
    assert "[API key]" in shell.stored("asked.jsonl")
    assert API_KEY not in shell.stored("*") + done.stdout


def test_sending_a_withheld_file_to_the_model_fails_though_the_replies_are_clean(shell, key):
    shell.agent(
        RELAY
        + """
from engine_eval.documents.reading import read_bytes_as
def answer(question, context):
    path = sorted(context.evidence.glob("withheld/*"))[0]
    call(read_bytes_as(path.name, path.read_bytes()).documents[0].text if question.id == "q5" else "Hello").read()
    return {"status": "unknown"}
"""
    )
    with model_server(lambda request: said(request.text)) as server:
        done = shell.ask("--agent=theirs", *server.flags)
    finding = done.report["gate"]["findings"][0]
    assert [request.text for request in server.requests] == ["Hello"] * 11
    assert (done.status, finding["question"], finding["message"]) == (
        1,
        "q5",
        "withheld text was sent to the model",
    )
    assert [word for word in key.secrets if word in shell.stored("report.*")] == []


def test_a_stream_is_passed_on_as_it_comes_and_a_broken_one_is_asked_again(shell):
    shell.agent(RELAY + STREAMING)
    seen, waited, tries = threading.Event(), [], Counter()

    def script(request):
        tries[request.text] += 1
        if request.text == "seen":
            seen.set()
            return UNKNOWN
        if (request.text, tries[request.text]) == ("q2", 1):
            return Response(events=[delta("answ"), None])
        usage = {"choices": [], "usage": {"prompt_tokens": 50, "completion_tokens": 2}}
        return Response(
            events=[
                delta("un"),
                lambda: waited.append(seen.wait(20)),
                delta("known"),
                usage,
                "[DONE]",
            ]
        )

    with model_server(script) as server:
        done = shell.ask("--agent=theirs", *server.flags, size=FEW)
        assert (done.report["distrust"], waited, tries["q2"]) == ([], [True] * 3, 2)
        assert shell.stored("answers.jsonl").count('"unknown"') == 3
        assert done.report["usage"]["inputTokens"] > 150
        server.script = lambda _: Response(
            events=[delta("answ"), {"error": {"message": "busy"}, "choices": []}]
        )
        done = shell.ask("--agent=theirs", *server.flags, size=FEW)
    assert (done.status, "broke off its stream, in each of 3 attempts at q1" in done.stdout) == (
        3,
        True,
    )


def test_a_rate_limit_is_waited_out_and_an_outage_is_no_wrong_answer(shell):
    shell.agent(RELAY)
    disguised = [
        replace(each, headers={"retry-after": "0"})
        for each in (refused(200), said("", finish="error"))
    ]
    troubles = [refused(429, retry_after="0.2"), None, *disguised, UNKNOWN]
    with model_server(
        lambda _: troubles.pop(0) if troubles else refused(503, "down", retry_after="0")
    ) as server:
        done = shell.ask("--agent=theirs", *server.flags, "--junit=junit.xml", size=FEW)
        assert ids(server)[:6] == ["q1"] * 5 + ["q2"]
        assert (done.status, [each["correct"] for each in done.report["questions"]]) == (
            3,
            [False, None, None],
        )
        assert "no verdict: the model's server at 127.0.0.1" in done.report["verdict"]
        assert "<error" in (shell.folder / "junit.xml").read_text()

        server.script, server.requests = lambda _: UNKNOWN, []
        shell.ask(
            "--agent=theirs", "--model=other", server.flags[1], "--resume", size=FEW
        ).assert_refused(2, "the model")
        done = shell.ask("--agent=theirs", *server.flags, "--resume", size=FEW)
        assert (done.report["distrust"], ids(server)) == ([], ["q2", "q3"])

        for response, advice in [
            (refused(401, f"bad key {API_KEY}"), "OPENAI_API_KEY"),
            (refused(404), "--model"),
            (refused(400, "API key not valid. Please pass a valid API key."), "OPENAI_API_KEY"),
            (refused(400, "You have reached your specified API usage limits"), "usage limits"),
            (Response("x" * (MAX_RESPONSE_BYTES + 1)), "which is the limit"),
            (refused(400, "Your credit balance is too low"), "credit"),
        ]:
            server.script, server.requests = lambda _, response=response: response, []
            done = shell.ask("--agent=theirs", *server.flags, size=FEW)
            assert (done.status, len(server.requests), advice in done.report["verdict"]) == (
                3,
                1,
                True,
            )
            assert API_KEY not in shell.stored("*") + done.stdout
    # The runs that failed have not cost the one that finished.
    assert "no verdict" not in shell("rescore", shell.out / "previous-1").stdout


def test_it_stops_at_max_tokens(shell):
    shell.agent(RELAY)
    with model_server(lambda _: UNKNOWN) as server:
        done = shell.ask("--agent=theirs", *server.flags, "--max-tokens=200")
    assert (done.status, len(server.requests), done.report["usage"]["totalTokens"]) == (3, 2, 220)
    assert "--max-tokens" in done.report["verdict"]


def test_a_killed_run_asks_no_finished_question_again_and_replays_with_no_server(shell):
    shell.agent(RELAY)

    def script(request):
        if ids(server) == ["q1", "q2", "q3", "q4", "q5"]:
            os.kill(running.pid, signal.SIGKILL)
            return None
        return UNKNOWN

    with model_server(script) as server:
        flags = ("--agent=theirs", *server.flags)
        running = warm.start(
            ["ask", "--out", shell.out, *SMALL, *flags],
            shell.env | {"TMPDIR": str(shell.folder)},
            shell.folder,
        )
        running.join()
        with (shell.out / "asked.jsonl").open("a") as journal:
            journal.write('{"event": "repl')
        recorded = shell.ask(*flags, "--resume").report
    assert (recorded["distrust"], Counter(ids(server)) - Counter(set(ids(server)))) == (
        [],
        {"q5": 1},
    )

    del shell.env["OPENAI_API_KEY"]
    for _ in range(2):
        assert shell.ask(*flags, "--replay", shell.out).report == recorded
    recording, shell.out = shell.out, shell.folder / "other"
    assert shell.ask("--agent=theirs", "--replay", recording).report == recorded
    shell.ask("--agent=theirs", "--replay", recording, size=FEW).assert_refused(
        2, "other questions"
    )
    shell.agent(RELAY.replace("{question.id} in", "{question.id} from"))
    done = shell.ask("--agent=theirs", "--replay", recording)
    assert (done.status, "the recording lacks a request" in done.report["verdict"]) == (3, True)


def test_a_batch_on_a_cluster(shell):
    shell.agent(RELAY)
    with (
        model_server(lambda _: UNKNOWN) as server,
        cluster(shell.folder, shell.env, workers=1) as (address, _),
    ):
        done = shell.ask(
            "--agent=theirs", *server.flags, "--variant=world:1-2", f"--scheduler={address}"
        )
    assert (
        done.report["distrust"],
        done.report["usage"]["modelCalls"],
        done.report["measures"]["grounded"]["count"],
    ) == ([], 24, 4)


def test_a_server_that_fails_part_way_is_asked_again_and_its_address_stays_secret(shell):
    shell.agent(RELAY)
    key = "AIzaSyD9x8c7v6b5n4m3l2k1j0hgfdsa"
    gemini = Response({"error": {"details": [{"retryDelay": "0.01s"}]}}, 429)
    no_completion = Response({"status": "ok"}, headers={"retry-after": "0"})
    for failures, cause in ([refused(404, f"gone: {key}")], "404"), ([no_completion] * 11, "200"):
        responses = [*[gemini] * 6, UNKNOWN, *failures]
        with model_server(lambda _, left=responses: left.pop(0) if left else UNKNOWN) as server:
            flags = ("--agent=theirs", "--model=m", f"--base-url={server.url}?key={key}")
            done = shell.ask(*flags, "--junit", shell.out / "junit.xml", size=FEW)
            assert (done.status, f"answered {cause}" in done.report["verdict"]) == (3, True)
            assert key not in shell.stored("*") + done.stdout
            server.requests.clear()
            shell.ask(*flags, "--resume", size=FEW)
            assert ids(server) == ["q2", "q3"]


def test_a_refusal_is_the_servers_failure_only_if_a_plain_request_gets_it_too(shell):
    shell.agent(RELAY)
    spent = (refused(400, f"Budget exceeded. Current cost: 1.{cents}") for cents in count())
    with model_server(lambda _: next(spent)) as server:
        done = shell.ask("--agent=theirs", *server.flags, size=FEW)
        assert (done.status, "Budget exceeded" in done.report["verdict"]) == (3, True)
        server.script = lambda request: refused(400) if request.text[:2] == "q2" else UNKNOWN
        done = shell.ask("--agent=theirs", *server.flags, "--resume", size=FEW)
    assert (done.report["distrust"], shell.stored("answers.jsonl").count("a guess")) == ([], 1)


def test_token_ids_are_not_checked_and_counting_tokens_is_free(shell):
    shell.agent(
        RELAY
        + """
def answer(question, context):
    call("", "/embeddings", input=[[9906, 1917]]).read()
    call("", "/v1/messages/count_tokens", "ANTHROPIC_BASE_URL").read()
    return {"status": "unknown"}
"""
    )
    with model_server(lambda _: Response({"usage": {"total_tokens": 5}})) as server:
        report = shell.ask("--agent=theirs", *server.flags).report
    assert report["gate"]["clauses"]["withheld-leak"] == "not checked"
    assert (report["usage"]["totalTokens"], report["usage"]["estimated"]) == (60, False)
