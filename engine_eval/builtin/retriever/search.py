"""Syncs documents into the indexes, and answers searches from them."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, Literal

import numpy as np

from engine_eval import Document, Hit, RetrieverContext, SearchResult, SyncResult
from engine_eval.builtin.retriever import excerpts, meaning
from engine_eval.builtin.retriever.store import Key, Store, digest, text_digest
from engine_eval.builtin.retriever.words import WORD, LexicalIndex, stems

_Reason = Literal["words", "words-and-meaning"]
_EMBED_BATCH = 128
_MAX_CANDIDATES = 1000
# With no budget, an excerpt is still no longer than this.
_PLAIN_EXCERPT = 4000
# The automatic mode drops a hit that scores under this share of the best.
_SCORE_FLOOR = 0.4


class _Scope:
    """The searchable documents of one scope, or of all."""

    def __init__(self, held: Iterable[Document], store: Store, context: RetrieverContext) -> None:
        self._store, self._encoder = store, context.encoder
        self.documents = _searchable(held)
        self._starts = np.array(
            [(d.valid_from or d.observed_at).timestamp() for d in self.documents]
        )
        self._ends = np.array(
            [d.valid_to.timestamp() if d.valid_to else np.inf for d in self.documents]
        )
        texts = chain.from_iterable(
            (document.id, document.title, document.body) for document in self.documents
        )
        # An index that was stored under another rule for words is not found, and so is built again.
        self.folder = context.index / "words" / digest(WORD.pattern, *texts)

    def valid(self, as_of: datetime) -> Any:
        """A mask of the documents that are valid at this time."""
        return (self._starts <= as_of.timestamp()) & (as_of.timestamp() < self._ends)

    @cached_property
    def words(self) -> LexicalIndex:
        return LexicalIndex(self.documents, self.folder)

    @cached_property
    def meaning(self) -> meaning.MeaningIndex | None:
        """None unless every document has vectors in the encoder's space."""
        if self._encoder is None:
            return None
        stored = [
            self._store.vectors(text_digest(document), self._encoder.space) or b""
            for document in self.documents
        ]
        return meaning.MeaningIndex(self.documents, stored) if all(stored) else None

    def excerpts(
        self, ranked: list[int], asked: set[str], vector: Any, budget: int | None
    ) -> Iterator[tuple[int, str]]:
        """Each ranked document's position and excerpt.

        One that the budget leaves no room for is dropped.
        """
        sizes = [_PLAIN_EXCERPT] * len(ranked)
        if budget is not None:
            sizes = excerpts.shares(
                [len(self.documents[number].body.encode()) for number in ranked], budget
            )
        for number, size in zip(ranked, sizes, strict=True):
            body, start = self.documents[number].body, 0
            if vector is not None and self.meaning:
                start, _ = meaning.passages(body)[self.meaning.nearest_passage(number, vector)]
            if text := excerpts.excerpt(body, asked, size, start):
                yield number, text


class BundledRetriever:
    """Keeps a word index for each scope, and passage vectors if it has an encoder."""

    modes = ("lexical", "hybrid", "automatic")

    def __init__(self, context: RetrieverContext) -> None:
        if context.params:
            raise ValueError(
                f"this retriever takes no parameters, and was given {', '.join(context.params)}"
            )
        self._context = context
        self._store = Store(context.index)
        self._scopes: dict[str | None, _Scope] = {}
        self._keys = self._keys_by_scope()

    def sync(self, documents: Sequence[Document], scan_complete: bool) -> SyncResult:
        """Stores, indexes and embeds what changed.

        A complete scan retires the documents that it lacks.
        """
        given = {(document.scope, document.id): document for document in documents}
        held = self._store.documents
        changed = [document for key, document in given.items() if held.get(key) != document]
        retired = [key for key in held if scan_complete and key not in given]
        self._store.update(changed, retired, scan_complete)
        if changed or retired:
            self._index_words()
        return SyncResult(indexed=len(changed), embedded=self._embed(), retired=len(retired))

    def rebuild(self) -> None:
        """Makes the word indexes and the vectors again from the stored documents."""
        shutil.rmtree(self._context.index / "words", ignore_errors=True)
        self._store.drop_vectors(map(text_digest, _searchable(self._store.documents.values())))
        self._index_words()
        self._embed()

    def search(
        self,
        scope: str | None,
        query: str,
        mode: str,
        limit: int,
        budget: int | None,
        as_of: datetime,
    ) -> SearchResult:
        """The best documents that are valid at `as_of`, or an abstention if the scope does not bear
        on the query.
        """
        gaps: list[Any] = [] if self._store.scan_complete else ["source-fault"]
        within, floors = self._scope(scope), self._context.floors
        valid = within.valid(as_of)
        if not valid.any():
            return _answer([], gaps)
        words = within.words.score(query, valid)
        scores, matching = words.scores, words.scores > 0
        # The query's embedding, and the documents that are near it.
        vector, near = None, np.zeros_like(valid)
        if mode == "hybrid" and within.meaning and self._context.encoder:
            vector = self._context.encoder.encode([query])[0]
            near = valid & (within.meaning.cosines(vector) >= meaning.COSINE_FLOOR)
            scores = within.meaning.fuse(vector, scores, valid)
            matching = matching | near if floors else valid
        elif mode == "hybrid":
            gaps.append("lexical-fallback")
        if floors and not (words.bears_on_query or near.any()):
            return _answer([], gaps)
        if floors and mode == "automatic":
            matching = scores >= _SCORE_FLOOR * scores.max()
        candidates = np.flatnonzero(matching)
        if len(candidates) > _MAX_CANDIDATES:
            gaps.append("candidate-limit")
            candidates = np.sort(
                candidates[np.argpartition(-scores[candidates], _MAX_CANDIDATES)[:_MAX_CANDIDATES]]
            )
        ranked = candidates[np.argsort(-scores[candidates], kind="stable")[:limit]].tolist()
        hits = []
        for number, text in within.excerpts(ranked, set(stems(query)), vector, budget):
            document = within.documents[number]
            with_words: _Reason = "words-and-meaning" if near[number] else "words"
            hit = Hit(
                scope=document.scope,
                id=document.id,
                score=float(scores[number]),
                reason=with_words if words.scores[number] else "meaning",
                excerpt=text,
                excerpt_truncated=text != document.body,
            )
            hits.append(hit)
        return _answer(hits, gaps)

    def _keys_by_scope(self) -> dict[str | None, list[Key]]:
        keys = sorted(self._store.documents)
        return {None: keys} | {scope: list(held) for scope, held in groupby(keys, itemgetter(0))}

    def _scope(self, name: str | None) -> _Scope:
        if name not in self._scopes:
            keys = self._keys.get(name, [])
            self._scopes[name] = _Scope(
                map(self._store.documents.__getitem__, keys), self._store, self._context
            )
        return self._scopes[name]

    def _index_words(self) -> None:
        """An index is named by its contents, so only changed scopes are built.

        That of all scopes is lazy.
        """
        self._scopes.clear()
        self._keys = self._keys_by_scope()
        scopes = [self._scope(name) for name in self._keys if name is not None]
        for stale in set(self._context.index.glob("words/*")) - {scope.folder for scope in scopes}:
            shutil.rmtree(stale)
        for scope in scopes:
            if scope.documents and not scope.folder.exists():
                # Reading the property builds the index and saves it.
                _ = scope.words

    def _embed(self) -> int:
        """Gives vectors to each document that lacks them in this encoder's space, and says how many
        did.
        """
        encoder = self._context.encoder
        if encoder is None:
            return 0
        searchable = _searchable(self._store.documents.values())
        digests = list(map(text_digest, searchable))
        wanted = dict(zip(digests, searchable, strict=True))
        embedded = self._store.embedded(encoder.space)
        self._store.drop_vectors(embedded - wanted.keys())
        missing = [key for key in wanted if key not in embedded]
        for first in range(0, len(missing), _EMBED_BATCH):
            batch = {
                key: meaning.passage_texts(wanted[key])
                for key in missing[first : first + _EMBED_BATCH]
            }
            vectors = encoder.encode(list(chain.from_iterable(batch.values())))
            ends = np.cumsum([len(texts) for texts in batch.values()])
            by_document = zip(batch, np.split(vectors, ends[:-1]), strict=True)
            self._store.add_vectors(
                (key, encoder.space, part.tobytes()) for key, part in by_document
            )
            self._context.progress()
        if missing:
            # A scope's cached MeaningIndex lacks the new vectors.
            for scope in self._scopes.values():
                vars(scope).pop("meaning", None)
        return sum(key not in embedded for key in digests)


def _searchable(documents: Iterable[Document]) -> list[Document]:
    """An empty note is found by its title, which stands in for its body."""
    filled = (
        each if each.body.strip() else each.model_copy(update={"body": each.title})
        for each in documents
    )
    return [each for each in filled if not each.excluded and each.body.strip()]


def _answer(hits: list[Hit], gaps: list[Any]) -> SearchResult:
    partial = bool(gaps) or any(hit.excerpt_truncated for hit in hits)
    return SearchResult(
        status="partial" if partial else "complete", abstained=not hits, hits=hits, gaps=gaps
    )
