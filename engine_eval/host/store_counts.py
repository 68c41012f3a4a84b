"""Asks the database behind a LangChain or LlamaIndex store whether it holds anything.

A search cannot tell: a sparse index, a filter or an approximate index may find nothing in a store
that is full.
"""

from collections.abc import Callable
from typing import Any


def is_a(given: Any, package: str, name: str) -> bool:
    """Whether the object is of this class of this package. The package is not imported."""
    return any(
        each.__name__ == name and each.__module__.startswith(package)
        for each in type(given).__mro__
    )


def holds_anything(store: Any) -> bool | None:
    """Returns None for a kind of store that we cannot count."""
    for (package, name), count in _COUNTS.items():
        if is_a(store, package, name):
            try:
                entries = count(store)
            except AttributeError:  # Another version of its library keeps its members elsewhere.
                return None
            return None if entries is None else entries > 0
    return None


def _qdrant_points(store: Any) -> int:
    client, name = store.client, store.collection_name
    is_an_alias = any(each.alias_name == name for each in client.get_aliases().aliases)
    return (
        int(client.count(name, exact=True).count)
        if is_an_alias or client.collection_exists(name)
        else 0
    )


def _langchain_pgvector_rows(store: Any) -> int:
    """All of a database's collections share one table."""
    with store._make_sync_session() as session:
        collection, table = store.get_collection(session), store.EmbeddingStore
        return (
            int(session.query(table).filter(table.collection_id == collection.uuid).count())
            if collection
            else 0
        )


def _llama_pgvector_rows(store: Any) -> int:
    store._initialize()
    with store._session() as session:
        return int(session.query(store._table_class).count())


def _llama_vector_index_entries(index: Any) -> int | None:
    return len(index.docstore.docs) or holds_anything(index.vector_store)


# Each gives a number that is 0 only if the store is empty.
_COUNTS: dict[tuple[str, str], Callable[[Any], int | None]] = {
    ("langchain_core", "InMemoryVectorStore"): lambda store: len(store.store),
    ("langchain_chroma", "Chroma"): lambda store: len(store.get(limit=1)["ids"]),
    ("langchain_community", "FAISS"): lambda store: store.index.ntotal,
    ("langchain_postgres", "PGVector"): _langchain_pgvector_rows,
    ("langchain_postgres", "PGVectorStore"): lambda store: len(store.get(limit=1)["ids"]),
    ("langchain_qdrant", "QdrantVectorStore"): _qdrant_points,
    ("llama_index", "VectorStoreIndex"): _llama_vector_index_entries,
    ("llama_index", "BaseKeywordTableIndex"): lambda index: len(index.docstore.docs),
    ("llama_index", "SummaryIndex"): lambda index: len(index.docstore.docs),
    ("llama_index", "ChromaVectorStore"): lambda store: store.client.count(),
    ("llama_index", "FaissVectorStore"): lambda store: store.client.ntotal,
    ("llama_index", "PGVectorStore"): _llama_pgvector_rows,
    ("llama_index", "QdrantVectorStore"): _qdrant_points,
    ("llama_index", "SimpleVectorStore"): lambda store: len(store.data.embedding_dict),
}
