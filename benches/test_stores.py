"""The stores whose packages are too large for the tests.

Each is skipped unless its package is installed.
"""

import pytest

from tests.retrieval import stores
from tests.retrieval.postgres import postgres  # noqa: F401
from tests.retrieval.test_stores import check_store


@pytest.mark.parametrize(
    ("package", "make"),
    [
        ("langchain_chroma", stores.langchain_chroma),
        ("langchain_community", stores.langchain_faiss),
        ("llama_index.vector_stores.chroma", stores.llama_chroma),
    ],
)
def test_an_embedded_store(package, make, tmp_path):
    pytest.importorskip(package)
    check_store(*make(tmp_path / "store"), tmp_path)


def test_llamaindex_on_postgresql(postgres, tmp_path):  # noqa: F811
    pytest.importorskip("llama_index.vector_stores.postgres")
    check_store(*stores.llama_pgvector(postgres), tmp_path)
