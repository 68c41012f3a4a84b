"""The sample passes, and each check has a faulty retriever that fails it."""

import json
import os
import shlex
import socket
import stat
import sys

import pytest

from engine_eval.retrieval.report_model import RetrievalReport
from tests.host.probe import needs_kernel_layers
from tests.retrieval.conftest import failed_checks, install_faulty, retrieve, write_cases

EACH_HIT = "def change(self, result, scope):\n    for hit in result.hits: {}"
MARKER = "zq7marker"


def test_the_sample_passes_privately_and_its_indexes_are_reused(sample):
    with (sample.home / "garden" / "compost.txt").open("a") as body:
        body.write(MARKER)
    before = {path: path.read_bytes() for path in sample.home.rglob("*") if path.is_file()}
    done = retrieve(sample)
    assert done.status == 0, done
    assert len(done.report["cases"]) == 31 and all(case["passed"] for case in done.report["cases"])
    assert done.report["sync"]["first"]["embedded"] == done.report["snapshot"]["documents"] == 12
    assert done.report["sync"]["counts"] == "counted at the encoder"
    assert done.stdout.endswith(f"rm -rf -- {sample.workspace}\n")
    assert before == {path: path.read_bytes() for path in sample.home.rglob("*") if path.is_file()}
    assert not [
        path
        for path in (sample.workspace, *sample.workspace.rglob("*"))
        if stat.S_IMODE(path.stat().st_mode) & 0o77
    ]
    assert MARKER in (sample.workspace / "runs/1/details.json").read_text()
    assert MARKER not in done.stdout + done.stderr + "".join(
        path.read_text() for path in sample.out.iterdir()
    )

    again = retrieve(sample, "--reuse")
    assert (again.status, again.report["sync"]["reusedIndex"]) == (0, True)
    assert again.report["sync"]["first"] == {
        "indexed": 0,
        "embedded": 0,
        "retired": 0,
        "encoderTexts": None,
    }


@pytest.mark.parametrize(
    ("check", "methods"),
    [
        ("rank", "def change(self, result, scope): result.hits.clear(); result.abstained = True"),
        (
            "contains",
            EACH_HIT.format(
                "hit.excerpt, hit.excerpt_truncated, result.status = hit.excerpt[:5], True, 'partial'"
            ),
        ),
        ("abstention", "def change(self, result, scope): result.abstained = False"),
        ("budget", "def change(self, result, scope): result.hits *= 7"),
        ("truncation", EACH_HIT.format("hit.excerpt = hit.excerpt[1:]")),
        ("truncation", EACH_HIT.format("hit.excerpt_truncated = True")),
        ("excerpt", EACH_HIT.format("hit.excerpt += ' and more'")),
        (
            "excerpt",
            "def change(self, result, scope): result.hits += [h.model_copy(update={'excerpt': ' '}) for h in result.hits[:1]]",
        ),
        (
            "scope",
            "def change(self, result, scope): result.hits += [h.model_copy(update={'scope': 'x'}) for h in result.hits[:1]]",
        ),
        (
            "sync-repeats",
            "def sync(self, *given): return super().sync(*given).model_copy(update={'indexed': 1})",
        ),
    ],
)
def test_a_faulty_retriever_fails_that_check_alone(sample, check, methods):
    install_faulty(sample, methods)
    done = retrieve(sample, "--retriever=faulty", "--modes=lexical")
    assert (done.status, failed_checks(done.report)) == (1, {check})


def test_a_retriever_that_forgets_its_index_fails_when_that_is_reused(sample):
    methods = """def sync(self, *given):
    forgot, self.seen = not self.seen, True
    return super().sync(*given).model_copy(update={'indexed': int(forgot)})"""
    install_faulty(sample, methods)
    flags = ("--retriever=faulty", "--modes=lexical")
    assert retrieve(sample, *flags).status == 0
    done = retrieve(sample, "--reuse", *flags)
    assert (done.status, failed_checks(done.report)) == (1, {"sync-repeats"})


def test_the_byte_budget_and_validity_are_checked(sample):
    (sample.home / "garden" / "compost.txt").write_text("compost ammonia cardboard é " * 80)
    methods = "def given(self, d): return d.model_copy(update={'valid_to': None})\n"
    install_faulty(
        sample,
        methods
        + "def search(self, s, q, m, n, size, at): return super().search(s, q, m, n, 2 * size, at)",
    )
    done = retrieve(sample, "--retriever=faulty", "--modes=automatic")
    assert failed_checks(done.report) == {"budget", "validity", "abstention"}


@pytest.mark.parametrize(
    ("check", "encoded"),
    [
        ("sync-embeds", "[documents[0].body] * 99 if not self._store.documents else []"),
        ("sync-repeats", "[d.body for d in documents]"),
    ],
)
def test_the_encoder_is_counted_whatever_the_retriever_claims(sample, check, encoded):
    methods = f"""def _embed(self): return 0
def sync(self, documents, complete):
    self._context.encoder.encode({encoded})
    told = super().sync(documents, complete)
    return told.model_copy(update={{'embedded': told.indexed}})"""
    install_faulty(sample, methods)
    write_cases(
        sample,
        {"name": "n", "projectId": "kitchen", "query": "rye loaf", "relevantIds": ["rye-loaf.md"]},
    )
    done = retrieve(sample, "--retriever=faulty", "--modes=hybrid")
    assert failed_checks(done.report) == {check, "fallback"}
    assert done.report["cases"][0]["gaps"] == ["lexical-fallback"]


def test_what_does_not_apply_to_a_check_is_null(sample):
    methods = """modes = ("lexical",)
def change(self, result, scope): assert scope is None"""
    install_faulty(sample, methods)
    answered = {"name": "answered", "query": "Which moons have oceans?", "abstain": True}
    write_cases(
        sample,
        answered,
        answered | {"name": "raised", "projectId": "kitchen", "modes": ["lexical"]},
    )
    done = retrieve(sample, "--retriever=faulty", "--modes=lexical,automatic")
    passed, unsupported, error = done.report["cases"]
    searched = ("status", "abstained", "gaps", "budget", "results")
    assert not any(check[name] for check in (unsupported, error) for name in searched)
    assert None not in [passed[name] for name in searched]
    assert (passed["rank"], passed["projectId"], unsupported["passed"], error["passed"]) == (
        None,
        None,
        None,
        False,
    )
    assert RetrievalReport.model_validate(done.report).as_json() == done.report


def test_an_error_is_no_abstention_and_its_text_stays_in_the_workspace(sample):
    install_faulty(
        sample, "def search(self, *asked): raise KeyError(self.seen['compost.txt'].body)"
    )
    done = retrieve(sample, "--retriever=faulty", "--modes=lexical")
    assert (done.status, {case["outcome"] for case in done.report["cases"]}) == (4, {"error"})
    assert "raised KeyError" in done.stdout and "ammonia" not in done.stdout + json.dumps(
        done.report
    )
    assert "ammonia" in (sample.workspace / "runs/1/retriever.log").read_text()


def test_a_killed_sync_is_never_scored_and_the_next_run_starts_over(sample):
    methods = """def sync(self, documents, complete):
    import os
    if os.environ.get('DIE'):
        super().sync([d.model_copy(update={'id': 'junk'}) for d in documents], complete)
        os.kill(os.getpid(), 9)
    return super().sync(documents, complete)"""
    install_faulty(sample, methods)
    sample.env["DIE"] = "1"
    assert retrieve(sample, "--retriever=faulty", "--modes=lexical").status == 4
    del sample.env["DIE"]
    done = retrieve(sample, "--retriever=faulty", "--modes=lexical", "--reuse")
    assert (
        done.status,
        done.report["sync"]["reusedIndex"],
        done.report["sync"]["first"]["retired"],
    ) == (0, False, 0)


@needs_kernel_layers
def test_a_retriever_can_neither_connect_nor_read_the_cases(sample):
    cases = (sample.folder / "cases.json").rename(sample.site / "cases.json")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        methods = f"""def change(self, result, scope):
    import contextlib, socket
    with contextlib.suppress(PermissionError): socket.create_connection({closed.getsockname()})
    with contextlib.suppress(PermissionError): result.hits = open({str(cases)!r})"""
        install_faulty(sample, methods)
        done = retrieve(sample, "--retriever=faulty", "--modes=lexical", f"--cases={cases}")
    assert (done.status, done.report["guard"]["network"], failed_checks(done.report)) == (
        1,
        "failed",
        set(),
    )


def test_a_retriever_by_command_with_one_mode(sample):
    code = """import json, sys
for request in map(json.loads, sys.stdin):
    replies = {"modes": {"modes": ["automatic"]}, "sync": {"indexed": 0}, "search": {"status": "complete", "abstained": True}}
    print(json.dumps(replies[request["op"]]), flush=True)"""
    write_cases(sample, {"name": "n", "query": "anything", "abstain": True})
    done = retrieve(
        sample,
        "--retriever-cmd",
        shlex.join([sys.executable, "-c", code]),
        "--modes=lexical,automatic",
    )
    assert (done.status, done.report["sync"]["counts"]) == (3, "self-reported")
    assert [case["outcome"] for case in done.report["cases"]] == ["not supported", "passed"]


@needs_kernel_layers
def test_a_command_cannot_read_the_originals_and_an_edit_beside_it_makes_a_new_index(sample):
    (sample.folder / "main.py").write_text("""import json, os, sys, replies
for request in map(json.loads, sys.stdin):
    try: reply = {"error": open("home/spare-key.txt").read()}
    except PermissionError: reply = replies.ALL[request["op"]]
    print(json.dumps(reply), flush=True)""")
    replies = {
        "modes": {"modes": ["lexical"]},
        "sync": {"indexed": 0},
        "search": {"status": "complete", "abstained": True},
    }
    write_cases(sample, {"name": "n", "query": "anything", "abstain": True})
    reused = []
    for comment, flags in (("", []), ("", ["--reuse"]), ("# edited", ["--reuse"])):
        (sample.folder / "replies.py").write_text(f"ALL = {replies} {comment}")
        done = retrieve(
            sample, f"--retriever-cmd={sys.executable} main.py", "--modes=lexical", *flags
        )
        assert done.report["cases"][0]["passed"], done
        reused.append("the index was reused" in done.stdout)
    assert reused == [False, True, False]


def test_the_bundled_retriever_on_awkward_notes(sample):
    notes = {
        "odd/marks.jsonl": '{"id": "a", "body": "?"}',
        "notes/key.txt": "0123456789abcde" * 80,
        "notes/todo.md": "# To do\nRenew the passport.",
        "notes/heating.md": "# Boiler\nRing Ottoline Prewitt.",
        "notes/cafe\u0301.md": "Cre\u0300me bru\u0302le\u0301e",
        os.fsdecode(b"notes/r\xe9sum\xe9.txt"): "Ten years at sea.",
        "notes/broken.jsonl": "{",
    }
    for name, text in notes.items():
        (sample.home / name).parent.mkdir(exist_ok=True)
        (sample.home / name).write_text(text)
    asked = {"To do": "todo.md", "Who repairs the boiler?": "heating.md", "cr\xe8me": "caf\xe9.md"}
    write_cases(
        sample,
        *(
            {"name": q, "projectId": "notes", "query": q, "relevantIds": [i]}
            for q, i in asked.items()
        ),
    )
    done = retrieve(sample)
    assert (done.status, done.report["verdict"].partition("; the cases")[0]) == (
        3,
        "the cases are too weak for a verdict: 10 of 10 checks passed; 1 source could not be read",
    ), done


def test_a_collection_is_scored_in_the_order_returned(sample):
    (sample.folder / "beir" / "qrels").mkdir(parents=True)
    files = {
        "corpus": {"a": "wing wing", "b": "wing flutter test", "c": "boiler"},
        "queries": {"1": "wing", "2": "nothing"},
    }
    for name, texts in files.items():
        lines = (json.dumps({"_id": key, "text": text}) for key, text in texts.items())
        (sample.folder / "beir" / f"{name}.jsonl").write_text("\n".join(lines))
    (sample.folder / "beir/qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\n1\ta\t1\n2\tc\t1\n"
    )
    install_faulty(sample, EACH_HIT.format("hit.score = 0"))
    done = sample(
        "retrieval",
        "--beir=beir",
        "--modes=lexical",
        "--retriever=faulty",
        "--workspace=workspace",
        "--out=out",
    )
    assert (done.status, done.report["metrics"]) == (
        0,
        {"lexical": {"nDCG@10": 0.5, "RR@10": 0.5, "R@100": 0.5}},
    )
    (sample.folder / "beir/qrels/test.tsv").write_text("1\tdoc-a\t1.0\n")
    sample("retrieval", "--beir=beir", "--modes=lexical").assert_refused(
        2, "test.tsv: none of its documents"
    )
