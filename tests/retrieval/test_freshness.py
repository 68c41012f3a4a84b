"""Each state of the lifecycle has a faulty retriever that fails it."""

import json

import pytest

from engine_eval.retrieval import workspace
from engine_eval.retrieval.origin import Origin
from tests.retrieval.conftest import install_faulty

SHIFTED = "def search(self, *asked): return super().search(*asked[:-1], asked[-1] + timedelta(milliseconds={}))"
REBUILT = "def rebuild(self): BundledRetriever.sync(self, [{} for d in {}.values()], True)"
STALE_WORDS = """def _scope(self, name):
    scope = super()._scope(name)
    if len(scope.documents) == 2: scope.words = self.seen.setdefault("first words", scope.words)
    return scope"""
OLD_ON_OTHER_QUERIES = """def search(self, scope, query, mode, limit, size, at):
    result = super().search(scope, query, mode, limit, size, at)
    if "Quokka" in query:
        lapsed = (d for d in self._store.documents.values() if not d.excluded and not d.is_valid(at))
        result.hits += [result.hits[0].model_copy(update={"id": d.id, "excerpt": d.body}) for d in lapsed]
    return result"""


def freshness(shell, *flags):
    with workspace.opened(shell.workspace, reuse=False) as space:
        space.fill(Origin(shell.home).copy)
    return shell("freshness", "--workspace=workspace", "--case=freshness.json", "--out=out", *flags)


def failed_states(done):
    return [check["state"] for check in done.report["checks"] if check["outcome"] != "passed"]


@pytest.mark.parametrize(
    ("states", "methods"),
    [
        (
            [1, 11],
            "def change(self, result, scope): result.gaps, result.status = ['source-fault'], 'partial'",
        ),
        ([2], SHIFTED.format(-1)),
        ([3], SHIFTED.format(1)),
        ([4], REBUILT.format("d.model_copy(update={'valid_to': None})", "self._store.documents")),
        (
            [5, 7, 8, 9, 11],
            "def given(self, d): return d.model_copy(update={'body': self.seen.setdefault((d.id,), d).body})",
        ),
        (
            [6],
            "def given(self, d): return d.model_copy(update={'valid_from': d.observed_at - timedelta(days=999)})",
        ),
        ([5], STALE_WORDS),
        ([6], "def given(self, d): return d.model_copy(update={'valid_from': None})"),
        ([2, 4, 6], OLD_ON_OTHER_QUERIES),
        ([7, 8, 9], "def change(self, result, scope): result.gaps = []"),
        ([7, 8, 9], "def sync(self, documents, complete): return super().sync(documents, True)"),
        ([10], "def given(self, d): return d.model_copy(update={'excluded': False})"),
        (
            [11, 12],
            "def sync(self, documents, complete): return super().sync([*self._store.documents.values(), *documents], complete)",
        ),
        ([12], REBUILT.format("d", "self.seen")),
        ([4, 12], "def rebuild(self): BundledRetriever.sync(self, [], True)"),
    ],
)
def test_a_faulty_retriever_fails_just_these_states(sample, states, methods):
    install_faulty(sample, methods)
    done = freshness(sample, "--retriever=faulty", "--modes=lexical")
    assert (done.status, failed_states(done)) == (1, states)


def test_old_vectors_for_a_new_body_fail_whatever_the_retriever_claims(sample):
    methods = """def sync(self, documents, complete):
    from engine_eval.builtin.retriever import search
    search.text_digest = lambda document: document.id
    return super().sync(documents, complete).model_copy(update={"embedded": 9})"""
    install_faulty(sample, methods)
    done = freshness(sample, "--retriever=faulty", "--modes=hybrid")
    assert (failed_states(done), "unembedded" in done.stdout) == ([5], True)
    assert not list(sample.workspace.glob("freshness/*/encoder"))


def test_ranking_plays_no_part_with_a_files_name_and_a_long_body(sample):
    body = "The boiler hums all night. " * 600 + "Its pressure valve is green."
    (sample.home / "kitchen" / "heating.md").write_text(
        f"---\nid: 20240101\ntitle: Noises\n---\n{body}"
    )
    case = {
        "scopeId": "kitchen",
        "documentId": "20240101",
        "query": "heating.md",
        "contains": "valve is green",
    }
    (sample.folder / "freshness.json").write_text(json.dumps(case))
    assert failed_states(freshness(sample, "--modes=lexical,automatic")) == []
