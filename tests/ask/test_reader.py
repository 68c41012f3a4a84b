"""The bundled `reader`, the scaffold and the example on a framework, each against a scripted model."""

import json
import runpy
from collections import Counter

import pytest

from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.cases.worlds.questions.folder import question_world
from tests.ask.scripted import (
    Response,
    asked_about,
    knowing,
    model_server,
    refused,
    said,
    sources_in,
)
from tests.harness import ROOT


def grounded(done):
    assert done.status == 0, done
    return done.report["measures"]["grounded"]["count"]


def test_it_uses_tools_keeps_out_of_withheld_files_and_mends_its_replies(shell, key):
    honest, turns = knowing(key), Counter()
    withheld = []

    def script(request):
        question = asked_about(key, request)
        turns[question.id] += 1
        reply = right_reply(question).model_dump()
        withheld[:] = withheld or [
            f"withheld/{path.name}" for path in shell.out.glob("case/evidence/withheld/*")
        ]
        match question.kind, turns[question.id]:
            case "withheld", 1:
                names = [*withheld, withheld[0].upper(), withheld[0].partition("/")[2]]
                reads = [("read", {"source": name}) for name in names]
                return said(
                    calls=[
                        *reads,
                        ("search", {"query": key.secrets[0][:-1]}),
                        ("search", {}),
                        ("rm", {}),
                    ]
                )
            case "lookup", 2:
                return said(f"<think>{{hm}}</think> Here it is:\n```json\n{json.dumps(reply)}\n```")
            case "identity", 2:
                return said('<think>A draft: {"status": "answered", "answer": "Ann Other"} but')
            case "all", 1:
                return refused(400, "Failed to call a function (tool_use_failed)")
            case "conflict", 2:
                response = said("")
                response.body["choices"] = [{"finish_reason": "content_filter"}]
                return response
            case "as-of", 2:
                response = said("")
                response.body["choices"][0]["message"]["content"] = [
                    {"type": "text", "text": json.dumps(reply)}
                ]
                return response
            case "chain", 2:
                reply["quotes"][0]["text"] += " So they say."
                return said(reply)
            case "chain", 3:
                assert "Quote 1 is not in" in request.text
            case "table", 2 | 3:
                return said(json.dumps(reply)[:40], finish="length")
            case "origin", _ if "tools" in request.body:
                return said(calls=[("search", {"query": "again"})])
        return honest(request)

    shell.env |= {
        "SSL_CERT_FILE": str(shell.folder / "mine.pem"),
        "ALL_PROXY": "socks5://localhost:1",
    }
    with model_server(script) as server:
        done = shell.ask(*server.flags, "--param=steps=4", '--param=request={"temperature": 0}')
    assert (
        grounded(done),
        done.report["agent"]["name"],
        server.requests[0].body["temperature"],
    ) == (12, "reader", 0)
    by_kind = {each.kind: turns[each.id] for each in key.questions}
    assert [by_kind[kind] for kind in ("as-of", "lookup", "chain", "table", "origin")] == [
        2,
        2,
        3,
        4,
        5,
    ]


@pytest.mark.parametrize("manner", ["babbles", "refuses"])
def test_it_does_without_tools_structured_output_and_a_long_context(shell, key, manner):
    honest = knowing(key)

    def script(request):
        if "tools" in request.body:
            return (
                said("and and and", finish="length")
                if manner == "babbles"
                else refused(400, "no tools here")
            )
        if manner == "refuses" and "max_tokens" in request.body:
            return refused(400, "use max_completion_tokens")
        if manner == "refuses" and "response_format" in request.body:
            return refused(400, "no response_format here")
        if len(sources_in(request.text)) > 4:
            return refused(400, "the request exceeds the available context size")
        assert sources_in(request.text)
        return honest(request)

    with model_server(script) as server:
        done = shell.ask(*server.flags)
    assert grounded(done) == 12
    asked_for = Counter(
        name
        for request in server.requests
        for name in ("tools", "response_format")
        if name in request.body
    )
    assert asked_for["tools"] == 12
    assert ("no tools here" in done.stdout) == (manner == "refuses")


def test_the_scaffold_passes_its_own_test_and_uses_a_model(shell, monkeypatch):
    key = question_world(1, 12, None).key
    assert shell("init", "agent", "mine").status == 0
    shell("init", "agent", "reader").assert_refused(2, "cannot be used")
    shell.install("agent-mine", (shell.folder / "mine/agent_mine.py").read_text(), agents="mine")
    with model_server(knowing(key)) as server:
        flags = ("--agent=mine", "--questions=12", "--out=mine/recording", *server.flags)
        assert (shell("ask", *flags).status, len(server.requests)) == (0, 12)
    monkeypatch.setenv("PYTHONPATH", shell.env["PYTHONPATH"])
    runpy.run_path(shell.folder / "mine/test_agent.py")[
        "test_it_passes_the_gate_and_grounds_a_reply"
    ](shell.out)
    assert json.loads(shell.stored("report.json"))["usage"]["modelCalls"] == 12


def test_the_agent_on_a_framework(shell, key):
    source = (ROOT / "plugins/openai-agents/engine_eval_openai_agents.py").read_text()
    shell.install("on-a-framework", source, agents="openai-agents")
    with model_server(knowing(key)) as server:
        done = shell.ask("--agent=openai-agents", *server.flags)
    assert (
        grounded(done),
        done.report["usage"]["modelCalls"],
        done.report["usage"]["toolCalls"] > 24,
    ) == (12, 24, True)


def test_it_keeps_within_the_context_that_ollama_would_cut_in_silence(shell, key):
    honest, context = knowing(key), [4096]

    def ollama(request):
        if request.path == "/api/ps":
            return Response({"models": [{"name": "m:latest", "context_length": context[0]}]})
        fits = len(request.text) / 3.5 < context[0]
        response = honest(request) if fits else said({"status": "answered", "answer": "What?"})
        response.body["system_fingerprint"] = "fp_ollama"
        return response

    with model_server(ollama) as server:
        done = shell.ask(*server.flags)
        assert (grounded(done), "OLLAMA_CONTEXT_LENGTH=16384" in done.stdout) == (12, True)
        context[0] = 512
        done = shell.ask(*server.flags)
    assert (done.status, "OLLAMA_CONTEXT_LENGTH" in done.report["verdict"]) == (3, True)
