"""Real stores of LangChain and LlamaIndex. A test may copy this file beside its documents.

Each maker takes a place (a folder, or a database's address) and gives the store with a function that counts its entries.
"""

import re
import uuid
import zlib
from collections import Counter

from langchain_core.embeddings import Embeddings

SIZE = 256


def counts(text):
    return Counter(zlib.crc32(word.encode()) % SIZE for word in re.findall(r"\w+", text.lower()))


def vector(text):
    held = counts(text)
    length = sum(count**2 for count in held.values()) ** 0.5
    return [held[at] / length for at in range(SIZE)]


class Words(Embeddings):
    def embed_documents(self, texts):
        return list(map(vector, texts))

    def embed_query(self, text):
        return vector(text)


def rows(url, table, where="true"):
    import psycopg

    with psycopg.connect(url.replace("+psycopg", "")) as database:
        return database.execute(f"SELECT count(*) FROM {table} WHERE {where}").fetchone()[0]


def langchain_pgvector(url, name=None):
    from langchain_postgres import PGVector

    name = name or uuid.uuid4().hex
    store = PGVector(Words(), connection=url, collection_name=name, embedding_length=SIZE)
    own = f"collection_id = (SELECT uuid FROM langchain_pg_collection WHERE name = '{name}')"
    return store, lambda: rows(url, "langchain_pg_embedding", own)


def langchain_pgvector_table(url):
    from langchain_postgres import PGEngine, PGVectorStore

    engine, name = PGEngine.from_connection_string(url), f"t{uuid.uuid4().hex}"
    engine.init_vectorstore_table(name, SIZE)
    return PGVectorStore.create_sync(engine, Words(), name), lambda: rows(url, name)


def langchain_sparse_qdrant(folder):
    """A search for a word that it lacks finds nothing."""
    from langchain_qdrant import QdrantVectorStore, RetrievalMode, SparseEmbeddings, SparseVector
    from qdrant_client import QdrantClient, models

    class Sparse(SparseEmbeddings):
        def embed_documents(self, texts):
            return list(map(self.embed_query, texts))

        def embed_query(self, text):
            return SparseVector(indices=list(counts(text)), values=list(counts(text).values()))

    client = QdrantClient(path=str(folder))
    if not client.collection_exists("c"):
        client.create_collection(
            "c", {}, sparse_vectors_config={"langchain-sparse": models.SparseVectorParams()}
        )
    store = QdrantVectorStore(
        client, "c", sparse_embedding=Sparse(), retrieval_mode=RetrievalMode.SPARSE
    )
    return store, lambda: client.count("c").count


def langchain_chroma(folder):
    from chromadb import Settings
    from langchain_chroma import Chroma

    store = Chroma(
        "own", Words(), str(folder), client_settings=Settings(anonymized_telemetry=False)
    )
    return store, store._collection.count


def langchain_faiss(_):
    import faiss
    from langchain_community.docstore import InMemoryDocstore
    from langchain_community.vectorstores import FAISS

    store = FAISS(Words(), faiss.IndexFlatL2(SIZE), InMemoryDocstore(), {})
    return store, lambda: store.index.ntotal


def llama_index(store):
    from llama_index.core import StorageContext, VectorStoreIndex
    from llama_index.core.embeddings import BaseEmbedding

    class Embedding(BaseEmbedding):
        def _get_query_embedding(self, text):
            return vector(text)

        _get_text_embedding = _aget_query_embedding = _get_query_embedding

    context = StorageContext.from_defaults(vector_store=store)
    return VectorStoreIndex([], storage_context=context, embed_model=Embedding())


def llama_qdrant(folder):
    """It has no collection until something is added."""
    from llama_index.vector_stores.qdrant import QdrantVectorStore
    from qdrant_client import QdrantClient

    client = QdrantClient(path=str(folder))
    return llama_index(
        QdrantVectorStore("c", client)
    ), lambda: client.collection_exists("c") and client.count("c").count


def llama_faiss(_):
    import faiss
    from llama_index.vector_stores.faiss import FaissVectorStore

    vectors = faiss.IndexFlatL2(SIZE)
    return llama_index(FaissVectorStore(vectors)), lambda: vectors.ntotal


def llama_chroma(folder):
    from chromadb import PersistentClient, Settings
    from llama_index.vector_stores.chroma import ChromaVectorStore

    collection = PersistentClient(
        str(folder), Settings(anonymized_telemetry=False)
    ).create_collection("own")
    return llama_index(ChromaVectorStore(collection)), collection.count


def llama_pgvector(url):
    from llama_index.vector_stores.postgres import PGVectorStore

    name = f"t{uuid.uuid4().hex}"
    store = PGVectorStore(url, url.replace("psycopg", "asyncpg"), name, "public", embed_dim=SIZE)
    return llama_index(store), lambda: rows(url, f"data_{name}")


def add_own(store, name, text):
    """Adds an entry as the store's owner would."""
    if hasattr(store, "add_texts"):
        store.add_texts([text], [{"source": name}])
    else:
        from llama_index.core import Document

        store.insert(Document(text=text, id_=name))
