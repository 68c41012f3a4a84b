"""A plain retriever, with the work that the full contract would ask of it done here."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from engine_eval.retrieval.plain.catalogue import Catalogue, Passage
from engine_eval.retrieval.session import Session
from engine_eval.retrieval.sources.scan import Key, Scan


class PlainRetriever:
    """It is given only the documents that are valid `now`, and its results are kept to the scope that was asked."""

    def __init__(self, session: Session, scan: Scan, now: datetime, earlier: Iterable[tuple[Key, str]] = ()) -> None:
        self._session, self._scan = session, scan
        self._catalogue = Catalogue(scan, earlier)
        self._valid = {key for key, document in scan.documents.items() if document.is_valid(now)}
        # Of all its results so far, how many there were, and how many were from none of the documents.
        self.results = self.strangers = 0

    def index(self) -> int:
        """Sends it every valid document, and says how many."""
        ids, documents = self._catalogue.ids, self._scan.documents
        valid = [each.model_copy(update={"id": ids[key]}) for key, each in documents.items() if key in self._valid]
        self._session.index(valid)
        return len(valid)

    def delete(self, key: Key) -> None:
        """Has it drop one document."""
        self._session.delete([self._catalogue.ids[key]])

    def search(self, scope: str | None, query: str, limit: int) -> list[Passage]:
        """The passages in its order. One from a document that we do not know keeps its place."""
        passages = self._catalogue.passages(self._session.find(query, limit)[:limit])
        self.results += len(passages)
        self.strangers += sum(passage.key is None for passage in passages)
        return [each for each in passages if not each.key or (each.key in self._valid and scope in (None, each.key[0]))]


def by_document(passages: Sequence[Passage]) -> list[Key | None]:
    """Each document once, at the place of its best passage."""
    ranked: list[Key | None] = []
    for passage in passages:
        if passage.key is None or passage.key not in ranked:
            ranked.append(passage.key)
    return ranked
