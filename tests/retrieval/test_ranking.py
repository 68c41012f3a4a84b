"""TREC's files, BEIR's conventions, and the comparison of two rankings."""

import json
import random

import pytest
import pytrec_eval

from tests.harness import OUTSIDE, needs_outside_data

MEASURES = {"nDCG@10": "ndcg_cut_10", "R@100": "recall_100", "RR@10": "recip_rank"}


def by_trec_eval(qrels, run):
    """The means of `trec_eval -c`, from its own code. For RR@10, a rank past ten counts as none."""
    with qrels.open() as judged, run.open() as ranked:
        grades, scores = pytrec_eval.parse_qrel(judged), pytrec_eval.parse_run(ranked)
    each = (
        pytrec_eval.RelevanceEvaluator(grades, {"ndcg_cut.10", "recall.100", "recip_rank"})
        .evaluate(scores)
        .values()
    )
    for values in each:
        values["recip_rank"] *= values["recip_rank"] >= 0.1
    return {
        ours: pytest.approx(sum(values[theirs] for values in each) / len(grades))
        for ours, theirs in MEASURES.items()
    }


def means(ranking):
    return {name: mean["value"] for name, mean in ranking["metrics"].items()}


@needs_outside_data
def test_on_cranfield_the_metrics_are_trec_evals_from_the_run_file(bare):
    report = bare(
        "retrieval",
        "--beir",
        OUTSIDE / "cranfield",
        "--modes=lexical",
        "--workspace=w",
        "--out=out",
    ).report
    expected = by_trec_eval(bare.out / "qrels.txt", bare.out / "run.lexical.txt")
    assert report["metrics"]["lexical"] == means(report["ranking"]["lexical"]) == expected


def test_a_run_with_ties_is_read_as_trec_eval_reads_it_and_compared_by_query(bare):
    draw = random.Random(1)
    grades = {
        (query, document): draw.randint(0, 3)
        for query in range(40)
        for document in draw.sample(range(60), 12)
    }
    (bare.folder / "qrels").write_text(
        "".join(f"q{query} 0 d{name} {grade}\n" for (query, name), grade in grades.items())
    )
    for tag, lift in (("old", 0), ("same", 0), ("new", 1)):
        scores = {
            (query, name): draw.randint(0, 3)
            + lift * grades.get((query, name), 0)
            + draw.random() * 1e-9
            for query in range(1, 42)
            for name in range(60)
        }
        (bare.folder / f"{tag}.run").write_text(
            "".join(
                f"q{query}\tQ0 d{name} 1 {score} x\r\n" for (query, name), score in scores.items()
            )
        )
        bare.out = bare.folder / tag
        done = bare("retrieval", f"--run={tag}.run", "--qrels=qrels", "--out", tag)
        assert means(done.report["ranking"]) == by_trec_eval(
            bare.folder / "qrels", bare.folder / f"{tag}.run"
        )
    assert ("lacks them: 1 query" in done.stdout, "no judgements: 2 queries" in done.stdout) == (
        True,
        True,
    )
    assert bare("compare", "old", "same").status == 0
    worse = bare("compare", "new", "old")
    assert (
        worse.status,
        "Lost: nDCG@10" in worse.stdout,
        worse.stdout.count("first relevant rank") >= 5,
    ) == (1, True, True)
    for text, cause in (
        ("q1 Q0 d1 1 nan x", "line 1: expected"),
        ("q1 Q0 d1 1 2 x\nq1 Q0 d1 2 1 x", "twice"),
        ("z Q0 d1 1 2 x", "none of its queries"),
    ):
        (bare.folder / "bad.run").write_text(text)
        bare("retrieval", "--run=bad.run", "--qrels=qrels").assert_refused(2, "bad.run", cause)


def test_beirs_conventions(bare):
    (bare.folder / "b/qrels").mkdir(parents=True)
    corpus = {
        "q1": "red apples and pears",
        "cafe\u0301 1": "red apples",
        "other": "blue sky and apples",
        "spam": "nothing",
    }
    (bare.folder / "b/corpus.jsonl").write_text(
        "".join(json.dumps({"_id": name, "text": text}) + "\n" for name, text in corpus.items())
    )
    query = json.dumps({"_id": "q1", "text": corpus["q1"]}) + "\n"
    (bare.folder / "b/queries.jsonl").write_text(query)
    (bare.folder / "b/qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\nq1\tcafe\u0301 1\t1\nq1\tspam\t-2\n"
    )
    flags = ("retrieval", "--beir=b", "--modes=lexical", "--out=out", "--workspace=w")
    assert bare(*flags).report["metrics"]["lexical"]["nDCG@10"] == 1
    assert by_trec_eval(bare.out / "qrels.txt", bare.out / "run.lexical.txt")["nDCG@10"] == 1
    (bare.folder / "b/queries.jsonl").write_text(query * 2)
    bare(*flags, "--reuse").assert_refused(2, "queries.jsonl:2", "an earlier query")
