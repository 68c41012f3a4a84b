"""A plain retriever on Qdrant, which runs in this process and keeps its files in the retriever's index folder."""

import textwrap
import uuid
from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from engine_eval import Document, RetrieverContext, hookimpl

_COLLECTION, _DIMENSIONS, _CHUNK = "passages", 384, 800


class QdrantRetriever:
    """Embeds chunks with the harness's encoder."""

    uses_encoder = True

    def __init__(self, context: RetrieverContext) -> None:
        self._encoder = context.encoder
        self._client = QdrantClient(path=str(context.index / "qdrant"))
        self._client.create_collection(
            _COLLECTION, models.VectorParams(size=_DIMENSIONS, distance="Cosine")
        )

    def index(self, documents: Sequence[Document]) -> None:
        """Replaces each document's chunks. Without the deletion, an edited one would keep its old chunks too."""
        self.delete([document.id for document in documents])
        chunks = [
            (each.id, text)
            for each in documents
            for text in textwrap.wrap(each.body, _CHUNK) or [each.title]
        ]
        vectors = self._encoder.encode([text for _, text in chunks]).tolist()
        points = [
            models.PointStruct(
                id=str(uuid.uuid4()), vector=vector, payload={"doc_id": name, "text": text}
            )
            for (name, text), vector in zip(chunks, vectors, strict=True)
        ]
        self._client.upsert(_COLLECTION, points)

    def delete(self, ids: Sequence[str]) -> None:
        """Drops every chunk of these documents."""
        of_them = models.FieldCondition(key="doc_id", match=models.MatchAny(any=list(ids)))
        self._client.delete(_COLLECTION, models.Filter(must=[of_them]))

    def search(self, query: str, limit: int) -> list[models.ScoredPoint]:
        """The harness reads each point's payload."""
        return self._client.query_points(
            _COLLECTION, self._encoder.encode([query])[0].tolist(), limit=limit
        ).points


@hookimpl
def open_retriever(context: RetrieverContext) -> QdrantRetriever:
    """Returns the retriever."""
    return QdrantRetriever(context)
