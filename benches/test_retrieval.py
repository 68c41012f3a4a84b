"""The bundled retriever on Cranfield: ranking, abstention, and cost beside its own
index library.
"""

import json
import random
import tempfile
import tracemalloc
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import bm25s
import pytest
import Stemmer

from engine_eval import Document, RetrieverContext
from engine_eval.builtin.retriever.search import BundledRetriever
from engine_eval.builtin.retriever.words import stems
from engine_eval.host.encoder import OnnxEncoder
from engine_eval.host.system import SystemOptions
from engine_eval.retrieval import evaluate
from engine_eval.retrieval.choice import choose
from engine_eval.retrieval.modes import BUDGETS
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.sources.beir import read_collection
from tests.harness import OUTSIDE, needs_outside_data

pytestmark = needs_outside_data
CRANFIELD = OUTSIDE / "cranfield"
NOW = datetime.now(UTC)


@cache
def records(path):
    return {record["_id"]: record for record in map(json.loads, path.read_text().splitlines())}


def documents(scope, chosen):
    return [
        Document(
            scope=scope, id=r["_id"], title=r.get("title", ""), body=r["text"], observed_at=NOW
        )
        for r in chosen
    ]


def retriever(folder, encoder=None):
    return BundledRetriever(
        RetrieverContext(
            index=Path(folder),
            encoder=encoder,
            floors=True,
            params={},
            scratch=folder,
            progress=lambda: None,
        )
    )


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    options = evaluate.RetrievalOptions(
        Origin(beir=CRANFIELD), ["lexical", "hybrid"], workspace=tmp_path_factory.mktemp("w") / "w"
    )
    return evaluate.run(options, choose(SystemOptions()))


def test_ranking(ranked, row):
    assert ranked.passed
    for mode, target in (("lexical", 0.37), ("hybrid", 0.42)):
        values = ranked.metrics[mode]
        shown = ", ".join(f"{name} {value:.3f}" for name, value in values.items())
        row(f"Cranfield, {mode}", "", shown, f"nDCG@10 {target}", values["nDCG@10"] >= target)


def test_abstention(ranked, row):
    # The index that was just ranked has every document's vectors already.
    space = Path(ranked.workspace)
    [index] = (path for path in (space / "indexes").iterdir() if path.is_dir())
    encoder = OnnxEncoder(space / "encoder", ranked.encoder.space)
    encode, once = encoder.encode, cache(lambda text: encode([text]))
    encoder.encode = lambda texts: once(texts[0]) if len(texts) == 1 else encode(texts)
    search = retriever(index, encoder)
    corpus, everyday = (
        records(CRANFIELD / "corpus.jsonl"),
        records(OUTSIDE / "unrelated-questions.jsonl"),
    )
    collection, draw = read_collection(CRANFIELD), random.Random(0)
    queries, unrelated = collection.queries, [record["text"] for record in everyday.values()]
    keywords = [[word for word in query.split() if stems(word)] for query in queries.values()]
    # What is asked, the least share that must be refused, and the most.
    groups = {
        "Cranfield: unrelated questions": ([("corpus", q) for q in unrelated], 0.95, 1),
        "Cranfield: its own queries": ([("corpus", q) for q in queries.values()], 0, 0.05),
        "Cranfield: three keywords": (
            [("corpus", " ".join(draw.sample(k, min(3, len(k))))) for k in keywords],
            0,
            0.1,
        ),
        "Unrelated scope: Cranfield's queries": (
            [("everyday", q) for q in queries.values()],
            0.9,
            1,
        ),
    }
    small = documents("everyday", everyday.values())
    for size in (1, 10, 100):
        for name, grades in collection.grades.items():
            answer = draw.choice(
                [key for key, grade in grades.items() if grade > 0 and corpus[key]["text"]]
            )
            others = draw.sample(sorted(corpus.keys() - {answer}), size - 1)
            small += documents(f"{size}-{name}", (corpus[key] for key in (answer, *others)))
        groups[f"Scopes of {size}: unrelated"] = (
            [(f"{size}-{n}", q) for n in queries for q in draw.sample(unrelated, 4)],
            0.9,
            1,
        )
        groups[f"Scopes of {size}: their own query"] = (
            [(f"{size}-{n}", q) for n, q in queries.items()],
            0,
            0.1,
        )
    search.sync(small, False)
    for group, (asked, least, most) in groups.items():
        rates = [
            sum(search.search(s, q, mode, 1, None, NOW).abstained for s, q in asked) / len(asked)
            for mode in BUDGETS
        ]
        shown = ", ".join(f"{mode} {rate:.1%}" for mode, rate in zip(BUDGETS, rates, strict=True))
        target = f"at least {least:.0%}" if least else f"under {most:.0%}"
        row(group, "refused", shown, target, all(least <= rate <= most for rate in rates))


def sync_and_search(given):
    with tempfile.TemporaryDirectory() as folder:
        search = retriever(folder)
        search.sync(given, True)
        for query in records(CRANFIELD / "queries.jsonl").values():
            search.search("corpus", query["text"], "lexical", 6, 12_000, NOW)


def test_beside_bm25s(compare):
    given = documents("corpus", records(CRANFIELD / "corpus.jsonl").values())

    def alone():
        options = {
            "stopwords": "en_plus",
            "stemmer": Stemmer.Stemmer("english"),
            "show_progress": False,
        }
        index = bm25s.BM25()
        index.index(
            bm25s.tokenize([f"{d.id} {d.title} {d.body}" for d in given], **options),
            show_progress=False,
        )
        for query in records(CRANFIELD / "queries.jsonl").values():
            index.retrieve(bm25s.tokenize(query["text"], **options), k=6, show_progress=False)

    compare(
        "Lexical sync and 225 searches",
        "bm25s alone",
        lambda: sync_and_search(given),
        alone,
        within=2,
    )


def test_ten_times_the_documents(compare, row):
    corpus = records(CRANFIELD / "corpus.jsonl").values()
    few, many = (
        documents("corpus", (r | {"_id": f"{r['_id']}-{n}"} for n in range(copies) for r in corpus))
        for copies in (1, 10)
    )
    work = "Lexical, 14,000 documents"
    compare(
        work,
        "1,400",
        lambda: sync_and_search(many),
        lambda: sync_and_search(few),
        within=12,
        rounds=3,
    )
    peaks = []
    for given in (few, many):
        tracemalloc.start()
        sync_and_search(given)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    row(
        work,
        "1,400",
        f"{peaks[1] / peaks[0]:.1f}x the memory",
        "within 12x",
        peaks[1] <= 12 * peaks[0],
    )
