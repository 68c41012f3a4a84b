"""A retriever on tantivy. It ranks by words alone, so the hybrid mode reads "not supported"."""

import json
import re
from collections.abc import Sequence
from datetime import datetime

import tantivy
from tantivy import Filter, Occur, Query

from engine_eval import Document, Hit, RetrieverContext, SearchResult, SyncResult, hookimpl

_QUESTION_WORDS = (
    "can did do does from has have how i me my our should we were what when where which who why you"
)
_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(Filter.lowercase())
    .filter(Filter.stopword("english"))
    .filter(Filter.custom_stopword(_QUESTION_WORDS.split()))
    .filter(Filter.stemmer("english"))
    .build()
)


@hookimpl
def open_retriever(context: RetrieverContext) -> "TantivyRetriever":
    """The hook that engine-eval calls, once in each run."""
    return TantivyRetriever(context)


class TantivyRetriever:
    """Keeps a tantivy index of all scopes, and the documents themselves in a JSON file beside it."""

    modes = ("lexical", "automatic")

    def __init__(self, context: RetrieverContext) -> None:
        self._floors = context.floors
        self._file = context.index / "documents.json"
        saved = (
            json.loads(self._file.read_bytes())
            if self._file.exists()
            else {"documents": {}, "complete": True}
        )
        self._documents = {
            key: Document.model_validate(held) for key, held in saved["documents"].items()
        }
        self._complete = saved["complete"]
        fields = tantivy.SchemaBuilder()
        fields.add_text_field("key", stored=True, tokenizer_name="raw")
        fields.add_text_field("text", tokenizer_name="stems")
        self._index = tantivy.Index(fields.build(), path=str(context.index))
        self._index.register_tokenizer("stems", _ANALYZER)

    def sync(self, documents: Sequence[Document], scan_complete: bool) -> SyncResult:
        """Indexes what changed. Only a complete scan retires the documents that it lacks."""
        given = {json.dumps([document.scope, document.id]): document for document in documents}
        changed = [key for key, document in given.items() if self._documents.get(key) != document]
        retired = self._documents.keys() - given.keys() if scan_complete else set()
        self._documents = {
            key: held for key, held in (self._documents | given).items() if key not in retired
        }
        self._complete = scan_complete
        self._write([*changed, *retired])
        return SyncResult(indexed=len(changed), retired=len(retired))

    def rebuild(self) -> None:
        """Indexes every stored document again."""
        self._write(list(self._documents))

    def search(
        self,
        scope: str | None,
        query: str,
        mode: str,
        limit: int,
        budget: int | None,
        as_of: datetime,
    ) -> SearchResult:
        """Takes tantivy's ranking, less the documents that are out of scope, not valid, or too weak a match."""
        asked = set(_ANALYZER.analyze(query))
        terms = [
            (Occur.Should, Query.term_query(self._index.schema, "text", stem))
            for stem in sorted(asked)
        ]
        # It abstains unless one document holds two of the query's stems, or all of them.
        needed = min(2, len(asked)) if self._floors else 1
        searcher = self._index.searcher()
        found = []
        for score, address in searcher.search(
            Query.boolean_query(terms), len(self._documents) or 1
        ).hits:
            document = self._documents[searcher.doc(address)["key"][0]]
            searchable = (
                scope in (None, document.scope)
                and document.is_valid(as_of)
                and document.body.strip()
            )
            if searchable and len(asked.intersection(_ANALYZER.analyze(_text(document)))) >= needed:
                found.append((score, document))
                if len(found) == limit:
                    break
        hits = [
            _hit(document, score, asked, (budget or 10**5) // len(found))
            for score, document in found
        ]
        partial = not self._complete or any(hit.excerpt_truncated for hit in hits)
        return SearchResult(
            status="partial" if partial else "complete",
            abstained=not hits,
            hits=hits,
            gaps=[] if self._complete else ["source-fault"],
        )

    def _write(self, keys: list[str]) -> None:
        """Brings the index up to date for these keys, and saves the documents."""
        writer = self._index.writer(num_threads=1)
        for key in keys:
            writer.delete_documents_by_term("key", key)
            if document := self._documents.get(key):
                writer.add_document(tantivy.Document(key=key, text=_text(document)))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        documents = {
            key: document.model_dump(mode="json") for key, document in self._documents.items()
        }
        self._file.write_text(json.dumps({"documents": documents, "complete": self._complete}))


def _text(document: Document) -> str:
    return f"{document.id} {document.title} {document.body}"


def _hit(document: Document, score: float, asked: set[str], size: int) -> Hit:
    """A body of over `size` bytes is quoted from the line that has most stems of the query."""
    excerpt = body = document.body
    if len(body.encode()) > size:
        best = max(
            re.finditer(r"\S.*", body),
            key=lambda line: len(asked.intersection(_ANALYZER.analyze(line[0]))),
        )
        excerpt = body[best.start() :].encode()[:size].decode(errors="ignore")
    return Hit(
        scope=document.scope,
        id=document.id,
        score=score,
        reason="words",
        excerpt=excerpt,
        excerpt_truncated=excerpt != body,
    )
