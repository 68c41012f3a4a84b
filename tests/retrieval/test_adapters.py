"""LangChain, LlamaIndex, Qdrant and an HTTP endpoint, each the real thing."""

import json
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from engine_eval.cases.build.pdf import typeset
from engine_eval.host.encoder import OnnxEncoder
from engine_eval.host.frameworks import adapted
from engine_eval.host.plain_retriever import plain_server
from engine_eval.retrieval.plain.results import read_results
from tests.ask.scripted import Response, model_server
from tests.harness import ROOT, blocks
from tests.retrieval import stacks
from tests.retrieval.conftest import retrieve

TEXTS = {"kettle.md": "Descale the kettle with vinegar.", "lathe.md": "The lathe takes a new belt."}


@pytest.fixture(scope="module")
def encoder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    for file, name in zip(model, ("tokenizer.json", "model.onnx"), strict=True):
        (folder / name).symlink_to(file)
    return OnnxEncoder(folder, "")


def first_names(retriever, *requests):
    """What it claims, and the names of its first result for each search among the requests."""
    with tempfile.TemporaryDirectory() as folder:
        answer = plain_server("theirs", adapted(retriever, Path(folder)), lambda value: value)
        replies = [json.loads(json.dumps(answer(request))) for request in requests]
    found = [read_results(reply) for reply in replies if "results" in reply]
    return answer({"op": "modes"})["can"], [
        results[0].names[0] if results else None for results in found
    ]


def search(query):
    return {"op": "search", "query": query, "limit": 5}


def index(**bodies):
    sent = [
        {
            "scope": "",
            "id": f"{name}.md",
            "title": "",
            "body": body,
            "observedAt": "2020-01-01T00:00Z",
        }
        for name, body in bodies.items()
    ]
    return {"op": "index", "documents": sent}


LIFE = (
    index(a="Boil the kettle.", b="A lathe belt."),
    search("hot water"),
    index(a="Plant tomatoes."),
    search("garden"),
    {"op": "delete", "ids": ["a.md"]},
    search("garden"),
)


def test_the_manuals_five_lines_score_a_langchain_store_on_pdfs_and_notes(sample, encoder):
    """A server of our own stands in for Ollama, with the real encoder behind it."""
    shutil.copytree(sample.home / "kitchen", sample.folder / "papers")
    shutil.copytree(sample.home / "garden/notes", sample.folder / "papers/notes")
    for name, text in (
        ("lease", "The tenant repaints the shutters every third summer."),
        ("boiler", "Bleed the radiators before the engineer visits."),
    ):
        (sample.folder / f"papers/{name}.pdf").write_bytes(typeset(text))
    (sample.folder / "mine.py").write_text(blocks("retrieval.md", "python")[0])
    lines = blocks("retrieval.md", "sh")[0].splitlines()
    with model_server(
        lambda request: Response({"embeddings": encoder.encode(request.body["input"]).tolist()})
    ) as server:
        address = f"127.0.0.1:{server.server_port}"
        sample.env |= {"OLLAMA_HOST": address, "TMPDIR": str(sample.folder / "site")}
        ran = [sample(*line.replace("localhost:11434", address).split()[1:]) for line in lines]
    assert (
        len(lines) + len((sample.folder / "mine.py").read_text().splitlines()),
        [done.status for done in ran],
    ) == (5, [0, 0]), ran
    assert (
        "lease.pdf" in (sample.folder / "cases.csv").read_text(),
        "nDCG@10" in ran[-1].stdout,
    ) == (True, True)


def test_langchain(encoder):
    from langchain_core.documents import Document
    from langchain_core.runnables import RunnableLambda
    from langchain_core.vectorstores import InMemoryVectorStore

    embed = SimpleNamespace(
        embed_documents=lambda texts: encoder.encode(texts).tolist(),
        embed_query=lambda text: encoder.encode([text])[0].tolist(),
    )
    for empty in (InMemoryVectorStore(embed), InMemoryVectorStore(embed).as_retriever()):
        assert first_names(empty, *LIFE) == (
            ["search", "index", "delete"],
            ["a.md", "a.md", "b.md"],
        )
    full = InMemoryVectorStore.from_documents(
        [Document(text, metadata={"source": name}) for name, text in TEXTS.items()], embed
    )
    for own in (
        full,
        full.as_retriever(search_kwargs={"k": 1}),
        full.as_retriever() | RunnableLambda(list),
    ):
        assert first_names(own, search("limescale")) == (["search"], ["kettle.md"])


def test_llamaindex(encoder, tmp_path):
    from llama_index.core import Document, VectorStoreIndex
    from llama_index.core.embeddings import BaseEmbedding

    class Embedding(BaseEmbedding):
        def _get_query_embedding(self, text):
            return encoder.encode([text])[0].tolist()

        _get_text_embedding = _aget_query_embedding = _get_query_embedding

    assert first_names(VectorStoreIndex([], embed_model=Embedding()), *LIFE) == (
        ["search", "index", "delete"],
        ["a.md", "a.md", "b.md"],
    )
    full = VectorStoreIndex.from_documents(
        [Document(text=text, id_=name) for name, text in TEXTS.items()], embed_model=Embedding()
    )
    for own in (full, full.as_retriever(similarity_top_k=1)):
        assert first_names(own, search("limescale")) == (["search"], ["kettle.md"])
    assert len(adapted(full.as_retriever(similarity_top_k=1), tmp_path)("limescale", 5)) == 2


def test_the_example_on_qdrant(sample):
    sample.install(
        "on-qdrant",
        (ROOT / "plugins/qdrant/engine_eval_qdrant.py").read_text(),
        retrievers="qdrant",
    )
    done = retrieve(sample, "--retriever=qdrant")
    assert (done.status, done.report["encoder"] is not None) == (0, True), done
    done = sample(
        "freshness", "--workspace=workspace", "--case=freshness.json", "--retriever=qdrant"
    )
    assert (done.status, "6 of 6 checks passed" in done.stdout) == (0, True), done


class Sent(dict):
    def __getattr__(self, name):
        return self[name]


def test_an_endpoint(sample):
    stack = stacks.NeverDeletes()

    def script(request):
        if request.path.endswith("/index"):
            return Response(stack.index(list(map(Sent, request.body["documents"]))))
        return Response(
            {"results": stack.search(**request.body)} if "query" in request.body else {}
        )

    sample.env["SEARCH_KEY"] = "k-9f2c41d7"
    with model_server(script) as server:
        flags = [f"--retriever-url={server.url}/search", '--param=headers={"X-Key": "$SEARCH_KEY"}']
        flags += [f"--param={name}Url={server.url}/{name}" for name in ("index", "delete")]
        done = retrieve(sample, *flags)
        assert (done.report["claims"], done.report["cases"][0]["passed"]) == (
            ["delete", "index", "search"],
            True,
        ), done
        assert (server.requests[0].headers["x-key"], "k-9f2c41d7" in json.dumps(done.report)) == (
            "k-9f2c41d7",
            False,
        )
        stack.chunks = []
        done = sample("freshness", "--workspace=workspace", *flags)
    assert (done.status, "a deleted document is still returned" in done.stdout) == (1, True), done
    assert retrieve(sample, "--reuse", flags[0]).status == 4
    retrieve(sample, "--reuse", "--retriever-url=localhost:8000").assert_refused(
        2, "http://localhost:8000/search"
    )
