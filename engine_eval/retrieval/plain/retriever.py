"""A plain retriever, with the work that the full contract would ask of it done here."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from engine_eval.retrieval.plain.catalogue import DocumentCatalogue, ReturnedPassage
from engine_eval.retrieval.session import Session
from engine_eval.retrieval.sources.scan import Key, Scan


class PlainRetriever:
    """It is given only the documents that are valid `now`, and its results are kept to the scope
    that was asked.
    """

    def __init__(
        self, session: Session, scan: Scan, now: datetime, earlier: Iterable[tuple[Key, str]] = ()
    ) -> None:
        self._session, self._scan = session, scan
        self._catalogue = DocumentCatalogue(scan, earlier)
        self._valid = {key for key, document in scan.documents.items() if document.is_valid(now)}
        # Of all its results so far, how many there were, and how many were from none of the
        # documents.
        self.results = self.strangers = 0
        # Whether it has answered, and never with a result.
        self.found_nothing = False
        # The cases whose `contains` could not be checked, because the document came back with no
        # text.
        self.unread_cases = 0

    def index(self) -> int:
        """Sends it every valid document, and says how many."""
        ids, documents = self._catalogue.ids, self._scan.documents
        valid = [
            each.model_copy(update={"id": ids[key]})
            for key, each in documents.items()
            if key in self._valid
        ]
        self._session.index(valid)
        return len(valid)

    def delete(self, key: Key) -> None:
        """Has it drop one document."""
        self._session.delete([self._catalogue.ids[key]])

    def search(self, scope: str | None, query: str, limit: int) -> list[ReturnedPassage]:
        """The passages in its order.

        One that is withheld, or from a document that we do not know, keeps its place.
        """
        results = self._session.find(query, limit)
        # A withheld file has left the retriever even if it stands beyond the limit.
        traced = self._catalogue.passages(results if self._scan.withheld else results[:limit])
        passages = [each for rank, each in enumerate(traced) if rank < limit or each.withheld]
        self.results += len(passages)
        self.strangers += sum(not (passage.key or passage.withheld) for passage in passages)
        self.found_nothing = not self.results
        return [
            each
            for each in passages
            if not each.key or (each.key in self._valid and scope in (None, each.key[0]))
        ]


def by_document(passages: Sequence[ReturnedPassage]) -> list[Key | None]:
    """Each document once, at the place of its best passage."""
    ranked: list[Key | None] = []
    for passage in passages:
        if passage.key is None or passage.key not in ranked:
            ranked.append(passage.key)
    return ranked
