"""Takes a plain retriever through what indexes most often get wrong: a repeat, an edit, a cut and a
deletion.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from engine_eval.common.progress import Progress
from engine_eval.contract.retrieval import Document
from engine_eval.retrieval import checks, edits
from engine_eval.retrieval.cases import FreshnessCase
from engine_eval.retrieval.lifecycle import (
    BYSTANDER_BODY,
    BYSTANDER_ID,
    BYSTANDER_QUERY,
    PUBLISHED,
    SCOPE,
)
from engine_eval.retrieval.modes import DEPTH, PLAIN
from engine_eval.retrieval.plain.case_checks import made_up
from engine_eval.retrieval.plain.catalogue import ReturnedPassage
from engine_eval.retrieval.plain.retriever import PlainRetriever, by_document
from engine_eval.retrieval.report_model import StateCheck
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Key, Scan

# The sandbox has seven documents, so a retriever that ignores the query would "find" any of them
# further down.
_FOUND_WITHIN = 3


class PlainLifecycle:
    """Each `index` is given all the documents, so a retriever may add to its index or build it
    anew.
    """

    def __init__(self, session: Session, document: Document, case: FreshnessCase) -> None:
        self._session, self._key = session, (SCOPE, document.id)
        # The store may index no titles.
        self._query = " ".join(filter(None, (case.query, case.contains)))
        self._scan, self._copies = Scan(), 0
        self._put(document.id, document.title, document.body)
        self._put(BYSTANDER_ID, BYSTANDER_QUERY, BYSTANDER_BODY)
        for name, body in edits.DECOYS.items():
            self._put(name, edits.TITLE, body)
        self._edit("first")

    def check_all(self, progress: Progress) -> list[StateCheck]:
        """Without `delete`, the last two states are not supported."""
        states: list[tuple[str, str, Callable[[], checks.Failures]]] = [
            ("indexed", "index", self._indexed),
            ("indexed twice", "index", self._indexed_twice),
            ("edited", "index", self._edited),
            ("shortened", "index", self._shortened),
            ("deleted", "delete", self._deleted),
            ("indexed again after that", "delete", self._indexed),
        ]
        reported = []
        for number, (name, claim, enter) in enumerate(states, 1):
            progress("Simulating", number, len(states))
            reported.append(
                check := StateCheck.unjudged(state=number, name=f"{number}. {name}", mode=PLAIN)
            )
            try:
                if claim in self._session.claims:
                    check.judge([*enter(), *self._bystander()])
            except RetrieverError as error:
                check.record_error(error)
        return reported

    def _indexed(self) -> checks.Failures:
        self._retriever.index()
        if not self._finds(self._query, self._key):
            yield "presence", "the case's query does not find the document"
        yield from made_up(self._search(self._query), self._scan)
        self._copies = self._copies_of_the_bystander()

    def _indexed_twice(self) -> checks.Failures:
        self._retriever.index()
        if self._copies_of_the_bystander() > max(self._copies, 1):
            yield (
                "duplicates",
                "after the same documents were indexed again, it returns their passages twice",
            )

    def _edited(self) -> checks.Failures:
        self._edit("edited")
        self._retriever.index()
        if not self._finds(edits.NEW.query, (SCOPE, edits.ID), within=2):
            yield "revision", "words that only the new body has do not find the document"
        yield from edits.stale_failures("edited", self._ask)

    def _shortened(self) -> checks.Failures:
        self._edit("shortened")
        self._retriever.index()
        yield from edits.stale_failures("shortened", self._ask)

    def _deleted(self) -> checks.Failures:
        for key, query in ((self._key, self._query), ((SCOPE, edits.ID), edits.NEW.query)):
            self._retriever.delete(key)
            if key in by_document(self._search(query)):
                yield "presence", "a deleted document is still returned"
                return

    def _bystander(self) -> Iterator[tuple[str, str]]:
        if not self._finds(BYSTANDER_QUERY, (SCOPE, BYSTANDER_ID), within=1):
            yield (
                "bystander",
                "a document that never changed is not the first result for its own words",
            )

    def _put(self, name: str, title: str, body: str) -> None:
        self._scan.documents[SCOPE, name] = Document(
            scope=SCOPE, id=name, title=title, body=body, observed_at=PUBLISHED
        )

    def _edit(self, stage: edits.Stage) -> None:
        self._put(edits.ID, edits.TITLE, edits.BODIES[stage])
        earlier = [((SCOPE, edits.ID), body) for body in edits.BODIES.values()]
        self._retriever = PlainRetriever(self._session, self._scan, datetime.now(UTC), earlier)

    def _search(self, query: str) -> list[ReturnedPassage]:
        return self._retriever.search(None, query, DEPTH.results)

    def _finds(self, query: str, key: Key, within: int = _FOUND_WITHIN) -> bool:
        return key in by_document(self._search(query))[:within]

    def _copies_of_the_bystander(self) -> int:
        return sum(each.key == (SCOPE, BYSTANDER_ID) for each in self._search(BYSTANDER_QUERY))

    def _ask(self, query: str) -> list[tuple[str | None, str | None]]:
        return [(each.key[1] if each.key else None, each.text) for each in self._search(query)]
