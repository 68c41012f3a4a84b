"""The shapes in which services reply. The vendors' are made with the types in their own SDKs."""

import json

import pytest
from anthropic import types as anthropic
from openai.types import chat, responses

from engine_eval.ask.case.evidence import read_evidence
from engine_eval.ask.journal import ServiceReading
from engine_eval.ask.replies.service_output import UnreadableReply, read_reply, tokens_in

FILE, CHUNK = "a/b.txt", "Jun Sato keeps the books."
CITED = [{"source": FILE, "text": CHUNK}]


def reading(api="plain", **paths):
    return ServiceReading(api=api, paths=paths)


def read(body, api="plain", **paths):
    text = body if isinstance(body, str) else json.dumps(body)
    reply = read_reply(text, reading(api, **paths), lambda name: name.endswith(FILE))
    return reply["answer"], reply["sources"]


def stream(*events):
    texts = (
        json.dumps(each) if isinstance(each, dict) else each.to_json(indent=None) for each in events
    )
    return "".join(f"event: x\ndata: {text}\n\n" for text in texts)


@pytest.mark.parametrize(
    "body",
    [
        {"answer": "Jun", "sources": CITED},
        {
            "message": "ok",
            "data": {"answer": "Jun", "citations": [{"file": FILE, "snippet": CHUNK}]},
        },
        {
            "result": "Jun",
            "source_documents": [{"page_content": CHUNK, "metadata": {"source": FILE}}],
        },
        {
            "response": "Jun",
            "sourceNodes": [{"node": {"text": CHUNK, "metadata": {"file_path": FILE}}}],
        },
        {
            "response": "Jun",
            "references": [{"file_path": f"engine-eval-0a1b2c-{FILE}", "content": [CHUNK]}],
        },
        {"Text": "Jun", "docs": [{"title": "The books", "id": FILE, "content": CHUNK}]},
        stream({"token": "J"}, {"token": "un"}, {"sources": CITED}),
        stream({"delta": "J"}, {"delta": "un"}, {"answer": "Jun", "sources": CITED}),
        {"reply": "Jun", "hits": [{"doc": FILE, "snippet": CHUNK}]},
        f"data: J\n\ndata: un\n\nevent: sources\ndata: {json.dumps(CITED)}\n\ndata: [DONE]\n\n",
        stream({"text": "J"}, {"text": "Ju"}, {"text": "Jun", "sources": CITED}),
        stream({"type": "status", "message": "Searching"}, {"token": "Jun"}, {"docs": CITED}),
        json.dumps({"references": CITED}) + '\n{"response": "J"}\n{"response": "un"}\n',
        [{"output": "Jun", "sources": CITED}],
        {"answer": "Jun", "sources": {FILE: CHUNK}},
        {"answer": "Jun", "citations": [], "documents": CITED},
        {"answer": "Jun", "citations": [1], "documents": CITED},
        {"answer": "Jun", "metadata": {"retriever_resources": CITED}},
        {"data": {"answer": "Jun", "reference": {"chunks": CITED}}},
        {"text": "Jun", "citations": [{"text": "Jun", "sources": [{"document": CITED[0]}]}]},
        {
            "output": {"text": "Jun"},
            "citations": [
                {"retrievedReferences": [{"content": {"text": CHUNK}, "location": {"uri": FILE}}]}
            ],
        },
        stream({"type": "tool", "error": "Retrying"}, {"token": "Jun"}, {"docs": CITED}),
        stream({"token": "Jun"}, {"type": "source", **CITED[0]}),
    ],
)
def test_the_usual_names(body):
    assert read(body) == ("Jun", CITED)


@pytest.mark.parametrize(
    ("body", "sources"),
    [
        ({"answer": "Jun", "sources": f"{FILE}, no such.pdf"}, [FILE, "no such.pdf"]),
        (stream({"sources": ["no.pdf"]}, {"token": "Jun"}, {"sources": [FILE]}), ["no.pdf", FILE]),
        ({"answer": "Jun", "contexts": [CHUNK]}, [CHUNK]),
        ({"answer": "Jun", "sources": [{"datei": FILE}]}, []),
        ({"answer": None, "sources": []}, []),
    ],
)
def test_sources_in_other_forms(body, sources):
    found = read(body)[1]
    assert [each["source"] or each["text"] for each in found] == sources
    assert CHUNK not in [each["source"] for each in found]


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"error": True, "message": "Down"}),
        json.dumps({"success": False, "message": "Down"}),
        stream({"token": "Jun"}, {"type": "error", "message": "Down"}),
    ],
)
def test_an_error_with_status_200_is_no_answer(body):
    assert "Down" in read_reply(body, reading(), bool)["error"]


def test_expressions_and_what_is_no_reply():
    body = {"out": [{"says": "Jun"}], "hits": [{"f": FILE, "c": CHUNK}], "spent": 7}
    assert read(body, answer="out[0].says", sources="hits[].{source: f, text: c}") == ("Jun", CITED)
    assert tokens_in(json.dumps(body), reading(usage="spent")) == (7, 0)
    assert tokens_in(json.dumps({"usage": {"input_tokens": 10**400}}), reading()) == (0, 0)
    assert read("Jun") == read({"error": {"code": 0}, "a": "Jun"}, answer="a") == ("Jun", [])
    assert read({"answer": "Jun", "sources": CITED}, "messages") == ("Jun", CITED)
    for unreadable in (body, "<!DOCTYPE html><p>Sign in", ""):
        with pytest.raises(UnreadableReply):
            read(unreadable)


def test_chat_completions():
    link = {"url": f"https://example.com/{FILE}", "title": "B", "start_index": 0, "end_index": 3}
    notes = [{"type": "url_citation", "url_citation": link}]
    message = chat.ChatCompletionMessage(role="assistant", content="Jun", annotations=notes)
    assert read({"choices": [{"message": message.to_dict()}]}, "chat") == (
        "Jun",
        [{"source": link["url"], "text": None}],
    )
    azure = {"citations": [{"content": CHUNK, "title": "B", "url": None, "filepath": FILE}]}
    deltas = [{"context": azure}, {"content": "Jun "}, {"content": "[doc1]"}]
    head = {"id": "", "created": 0, "model": "m", "object": "chat.completion.chunk"}
    chunks = [
        chat.ChatCompletionChunk(**head, choices=[{"index": 0, "delta": each}]) for each in deltas
    ]
    assert read(stream(*chunks), "chat") == ("Jun [doc1]", CITED)


def test_responses():
    found = [{"file_id": id_, "filename": FILE, "text": CHUNK} for id_ in ("cited", "other")]
    search = responses.ResponseFileSearchToolCall(
        id="", queries=[], status="completed", type="file_search_call", results=found
    )
    note = {"type": "file_citation", "file_id": "cited", "filename": FILE, "index": 3}
    text = responses.ResponseOutputText(type="output_text", text="Jun", annotations=[note, note])
    message = responses.ResponseOutputMessage(
        id="", role="assistant", status="completed", type="message", content=[text]
    )
    whole = {"output": [search.to_dict(), message.to_dict()]}
    events = stream({"response": {"output": []}}, {"delta": "Jun"}, {"response": whole})
    assert read(whole, "responses") == read(events, "responses") == ("Jun", CITED)


def test_messages():
    place = {"document_index": 0, "start_char_index": 0, "end_char_index": 9}
    citation = anthropic.CitationCharLocation(
        type="char_location", cited_text=CHUNK, document_title=FILE, **place
    )
    thinking = anthropic.ThinkingBlock(type="thinking", thinking="Ann?", signature="")
    blocks = [thinking, anthropic.TextBlock(type="text", text="Jun", citations=[citation])]
    deltas = [
        anthropic.CitationsDelta(type="citations_delta", citation=citation),
        anthropic.TextDelta(type="text_delta", text="Jun"),
    ]
    events = [
        anthropic.RawContentBlockDeltaEvent(type="content_block_delta", index=0, delta=each)
        for each in deltas
    ]
    whole = {"content": [block.to_dict() for block in blocks]}
    assert read(whole, "messages") == read(stream(*events), "messages") == ("Jun", CITED)


def test_each_of_a_sources_chunks_may_be_cut_inside_a_tag(tmp_path):
    (tmp_path / "a.html").write_text("<p>Ann sails.</p><p>Jun rows.</p><p>Bo swims.</p>")
    file = read_evidence(tmp_path).files.text_of("a.html")
    for last, is_real in (("p>Bo swims.</p>", True), ("p>Bo sinks.</p>", False)):
        _, [source] = read({"answer": "", "sources": [{"text": ["<p>Ann sails.</p><", last]}]})
        assert (file.stranger_in(source["text"]) is None) == is_real
