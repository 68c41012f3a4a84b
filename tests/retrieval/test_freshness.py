"""Each state of the lifecycle has a faulty retriever that fails it."""

import pytest

from engine_eval.retrieval import workspace
from engine_eval.retrieval.origin import Origin
from tests.retrieval.conftest import install_faulty

SHIFTED = "def search(self, *asked): return super().search(*asked[:-1], asked[-1] + timedelta(milliseconds={}))"
REBUILT = "def rebuild(self): BundledRetriever.sync(self, [{} for d in {}.values()], True)"


@pytest.mark.parametrize(
    ("states", "methods"),
    [
        ([1, 11], "def change(self, result, scope): result.gaps, result.status = ['source-fault'], 'partial'"),
        ([2], SHIFTED.format(-1)),
        ([3], SHIFTED.format(1)),
        ([4], REBUILT.format("d.model_copy(update={'valid_to': None})", "self._store.documents")),
        (
            [5, 7, 8, 9, 11],
            "def given(self, d): return d.model_copy(update={'body': self.seen.setdefault((d.id,), d).body})",
        ),
        ([6], "def given(self, d): return d.model_copy(update={'valid_from': d.observed_at - timedelta(days=999)})"),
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
    with workspace.opened(sample.workspace, reuse=False) as space:
        space.fill(Origin(sample.home).copy)
    install_faulty(sample, methods)
    done = sample(
        "freshness",
        "--workspace=workspace",
        "--case=freshness.json",
        "--out=out",
        "--retriever=faulty",
        "--modes=lexical",
    )
    assert done.status == 1
    assert [check["state"] for check in done.report["checks"] if check["outcome"] != "passed"] == states
