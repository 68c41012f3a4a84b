"""Gives the retrievers and stores of LangChain and LlamaIndex our `search`, `index` and `delete`.

A store is given documents only if a count proves it empty, or the user says that it is a scratch
store. Any other may be somebody's real index, and is only searched. What we add has ids that no
other run has, and is removed afterwards.
"""

import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from engine_eval.contract.retrieval import Document
from engine_eval.host.store_counts import holds_anything, is_a

# A file in the index folder, with the id of each entry that may be in the store. It outlives a
# worker that is killed.
ADDED_IDS = "ids-added-to-the-store"
# In each entry's metadata, so that a person can find what a power cut left behind.
_RUN_FIELD = "engine_eval_run"
_BATCH = 256
_CHUNK = 1000
_UP_TO_A_BREAK = re.compile(r"(?s).{500,}\n\n|.{500,}[.!?。]\s|.+\s")


def adapted(given: Any, folder: Path, *, is_scratch: bool = False) -> Any:
    """An adapter, or the object itself if it is of neither library.

    Neither is imported unless it is in use.
    """
    if is_a(given, "langchain_core", "VectorStore"):
        return _LangChainStore(given, given.similarity_search, folder, is_scratch)
    if is_a(given, "langchain_core", "VectorStoreRetriever"):
        return _LangChainStore(given.vectorstore, given.invoke, folder, is_scratch)
    if is_a(given, "langchain_core", "Runnable"):
        return lambda query, limit: given.invoke(query)[:limit]
    if is_a(given, "llama_index", "BaseIndex"):
        is_on_faiss = is_a(getattr(given, "vector_store", None), "llama_index", "FaissVectorStore")
        return (_LlamaIndexOnFaiss if is_on_faiss else _LlamaIndex)(given, folder, is_scratch)
    if is_a(given, "llama_index", "BaseRetriever"):
        return lambda query, limit: _retrieve(given, query, limit)
    return given


class FrameworkStore(ABC):
    """A user's store as a plain retriever. `can` names what we may do to it besides searching."""

    def __init__(self, store: Any, folder: Path, is_scratch: bool, *, can_delete: bool) -> None:
        self._store, self._added_ids = store, folder / ADDED_IDS
        self._run = uuid.uuid4()
        # By document, the store's ids for it.
        self._entries: dict[str, list[str]] = {}
        self._can_delete = can_delete
        self.state = {False: "empty", True: "full", None: "uncounted"}[holds_anything(store)]
        may_write = is_scratch or self.state == "empty"
        self.can = [*["index"] * may_write, *["delete"] * (may_write and can_delete)]

    @abstractmethod
    def search(self, query: str, limit: int) -> Any:
        """The store's best results."""

    def index(self, documents: Sequence[Document]) -> None:
        """Adds the documents, in place of any that this run added under the same ids."""
        if self._can_delete:
            self.delete([document.id for document in documents])
        self._add(documents)

    def delete(self, ids: Sequence[str]) -> None:
        """Removes the documents that this run added under these ids."""
        self._remove_in_batches([entry for name in ids for entry in self._entries.get(name, ())])
        for name in ids:
            self._entries.pop(name, None)

    def restore(self) -> None:
        """Removes all that was added, by this process or by one that was killed before it."""
        if self._entries:
            self.delete(list(self._entries))
        elif self.state != "empty":
            self._remove_in_batches(list(dict.fromkeys(self._added_ids.read_text().split())))
        if self.state == "empty" and holds_anything(self._store):
            raise RuntimeError("the store was empty, and still holds entries")
        self._added_ids.unlink()

    def _new_ids(self, document: Document, count: int) -> list[str]:
        """Makes the ids for a document's entries, and notes them before the store sees them."""
        # Some stores take only UUIDs.
        ids = [str(uuid.uuid5(self._run, f"{document.id}#{number}")) for number in range(count)]
        with self._added_ids.open("a") as file:
            print(*ids, file=file)
        self._entries[document.id] = ids
        return ids

    def _remove_in_batches(self, ids: list[str]) -> None:
        # No batch is empty. Some stores take an empty list of ids to mean every entry.
        for first in range(0, len(ids), _BATCH):
            self._remove(ids[first : first + _BATCH])

    @abstractmethod
    def _add(self, documents: Sequence[Document]) -> None: ...

    @abstractmethod
    def _remove(self, ids: list[str]) -> None: ...


class _LangChainStore(FrameworkStore):
    """We cut each document into chunks."""

    def __init__(
        self, store: Any, find: Callable[..., Any], folder: Path, is_scratch: bool
    ) -> None:
        from langchain_core.vectorstores import VectorStore

        super().__init__(
            store, folder, is_scratch, can_delete=type(store).delete is not VectorStore.delete
        )
        self._find = find

    def search(self, query: str, limit: int) -> Any:
        return self._find(query, k=limit)

    def _add(self, documents: Sequence[Document]) -> None:
        from langchain_core.documents import Document as Chunk

        chunks, ids = [], []
        for document in documents:
            texts = list(_chunks(document.body)) or [document.title]
            metadata = {"doc_id": document.id, "title": document.title, _RUN_FIELD: str(self._run)}
            chunks += [Chunk(text, metadata=dict(metadata)) for text in texts]
            ids += self._new_ids(document, len(texts))
        for first in range(0, len(chunks), _BATCH):
            self._store.add_documents(
                chunks[first : first + _BATCH], ids=ids[first : first + _BATCH]
            )

    def _remove(self, ids: list[str]) -> None:
        self._store.delete(ids)


class _LlamaIndex(FrameworkStore):
    """The index cuts documents up by its own transformations."""

    def __init__(
        self, index: Any, folder: Path, is_scratch: bool, *, can_delete: bool = True
    ) -> None:
        super().__init__(index, folder, is_scratch, can_delete=can_delete)
        # By the store's id for a document, ours. A deleted one stays, so that a stale result is
        # still traced.
        self._names: dict[str, str] = {}

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        hits = _retrieve(self._store.as_retriever(similarity_top_k=limit), query, limit)
        return [hit | {"doc_id": self._names.get(hit["doc_id"], hit["doc_id"])} for hit in hits]

    def _add(self, documents: Sequence[Document]) -> None:
        from llama_index.core import Document as Whole

        for document in documents:
            [own_id] = self._new_ids(document, 1)
            self._names[own_id] = document.id
            whole = Whole(
                text=document.body or document.title,
                id_=own_id,
                metadata={_RUN_FIELD: str(self._run)},
            )
            whole.excluded_embed_metadata_keys = whole.excluded_llm_metadata_keys = [_RUN_FIELD]
            self._store.insert(whole)

    def _remove(self, ids: list[str]) -> None:
        for own_id in ids:
            self._store.delete_ref_doc(own_id, delete_from_docstore=True)


class _LlamaIndexOnFaiss(_LlamaIndex):
    """LlamaIndex cannot delete from FAISS. So each `index` first cuts it back to the vectors that
    it began with.
    """

    def __init__(self, index: Any, folder: Path, is_scratch: bool) -> None:
        super().__init__(index, folder, is_scratch, can_delete=False)
        self._faiss = index.vector_store.client
        self._own_vectors = self._faiss.ntotal

    def index(self, documents: Sequence[Document]) -> None:
        self.delete(list(self._entries))
        super().index(documents)

    def _remove(self, ids: list[str]) -> None:
        import numpy as np

        added = range(self._own_vectors, self._faiss.ntotal)
        if not self._own_vectors:
            self._faiss.reset()
        elif added:
            self._faiss.remove_ids(np.array(added))
        for number in added:
            self._store.index_struct.nodes_dict.pop(str(number), None)
        for own_id in ids:
            self._store.docstore.delete_ref_doc(own_id, raise_error=False)


def _retrieve(retriever: Any, query: str, limit: int) -> list[dict[str, Any]]:
    if hasattr(retriever, "similarity_top_k"):
        retriever.similarity_top_k = limit
    return [
        {
            "doc_id": hit.node.ref_doc_id,
            "id": hit.node.node_id,
            "metadata": hit.metadata,
            "text": hit.get_content(),
        }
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
