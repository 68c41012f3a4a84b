"""Gives the retrievers and stores of LangChain and LlamaIndex our `search`, `index` and `delete`.

Only an empty store is given documents. One that holds any is somebody's real index, and is only searched.
"""

import re
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from engine_eval.contract.retrieval import Document

_CHUNK = 1000
_UP_TO_A_BREAK = re.compile(r"(?s).{500,}\n\n|.{500,}[.!?。]\s|.+\s")


def adapted(given: Any) -> Any:
    """An adapter, or the object itself if it is of neither library. Neither is imported unless it is in use."""
    if _is_a(given, "langchain_core", "VectorStore"):
        return _langchain(given, given.similarity_search)
    if _is_a(given, "langchain_core", "VectorStoreRetriever"):
        return _langchain(given.vectorstore, given.invoke)
    if _is_a(given, "langchain_core", "Runnable"):
        return lambda query, limit: given.invoke(query)[:limit]
    if _is_a(given, "llama_index", "BaseIndex"):
        index = _LlamaIndex(given)
        return index.search if index.search("the", 1) else index
    if _is_a(given, "llama_index", "BaseRetriever"):
        return lambda query, limit: _retrieve(given, query, limit)
    return given


def _is_a(given: Any, package: str, name: str) -> bool:
    return any(each.__name__ == name and each.__module__.startswith(package) for each in type(given).__mro__)


def _langchain(store: Any, find: Any) -> Any:
    from langchain_core.vectorstores import VectorStore

    def search(query: str, limit: int) -> Any:
        return find(query, k=limit)

    if store.similarity_search("the", k=1):
        return search
    adapter = _LangChainStore(store, search)
    if type(store).delete is VectorStore.delete:
        adapter.delete = None  # type: ignore[assignment, method-assign]
    return adapter


class _LangChainStore:
    """Cuts each document into chunks, and remembers their ids so as to replace them."""

    def __init__(self, store: Any, search: Any) -> None:
        self._store, self.search = store, search
        self._chunk_ids: dict[str, list[str]] = {}

    def index(self, documents: Sequence[Document]) -> None:
        from langchain_core.documents import Document as Chunk

        if callable(self.delete):
            self.delete([document.id for document in documents])
        chunks, ids = [], []
        for document in documents:
            texts = list(_chunks(document.body)) or [document.title]
            # Some stores take only UUIDs as ids.
            own = [str(uuid.uuid5(uuid.NAMESPACE_URL, f"{document.id}#{number}")) for number in range(len(texts))]
            chunks += [Chunk(text, metadata={"doc_id": document.id, "title": document.title}) for text in texts]
            ids += own
            self._chunk_ids[document.id] = own
        for first in range(0, len(chunks), 256):
            self._store.add_documents(chunks[first : first + 256], ids=ids[first : first + 256])

    def delete(self, ids: Sequence[str]) -> None:
        if chunk_ids := [chunk for name in ids for chunk in self._chunk_ids.pop(name, ())]:
            self._store.delete(chunk_ids)


class _LlamaIndex:
    """The index cuts documents up by its own transformations."""

    def __init__(self, index: Any) -> None:
        self._index, self._held = index, set[str]()

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        return _retrieve(self._index.as_retriever(similarity_top_k=limit), query, limit)

    def index(self, documents: Sequence[Document]) -> None:
        from llama_index.core import Document as Whole

        self.delete([document.id for document in documents])
        for document in documents:
            self._index.insert(Whole(text=document.body or document.title, id_=document.id))
            self._held.add(document.id)

    def delete(self, ids: Sequence[str]) -> None:
        for name in self._held.intersection(ids):
            self._index.delete_ref_doc(name, delete_from_docstore=True)
            self._held.remove(name)


def _retrieve(retriever: Any, query: str, limit: int) -> list[dict[str, Any]]:
    if hasattr(retriever, "similarity_top_k"):
        retriever.similarity_top_k = limit
    return [
        {"doc_id": hit.node.ref_doc_id, "id": hit.node.node_id, "metadata": hit.metadata, "text": hit.get_content()}
        for hit in retriever.retrieve(query)[:limit]
    ]


def _chunks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _CHUNK
        if end < len(text) and (found := _UP_TO_A_BREAK.match(text, start, end)):
            end = found.end()
        if chunk := text[start:end].strip():
            yield chunk
        start = end
