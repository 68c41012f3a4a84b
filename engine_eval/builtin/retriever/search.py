import shutil
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from engine_eval import Document, Hit, RetrieverContext, SearchResult, SyncResult
from engine_eval.builtin.retriever import excerpts, meaning
from engine_eval.builtin.retriever.store import Key, Store, digest, text_digest
from engine_eval.builtin.retriever.words import WordIndex, stems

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
        self.documents = [document for document in held if not document.excluded and document.body.strip()]
        self._starts = np.array([(d.valid_from or d.observed_at).timestamp() for d in self.documents])
        self._ends = np.array([d.valid_to.timestamp() if d.valid_to else np.inf for d in self.documents])
        self.folder = (
            context.index / "words" / digest(*(text for d in self.documents for text in (d.id, d.title, d.body)))
        )

    def valid(self, as_of: datetime) -> Any:
        return (self._starts <= as_of.timestamp()) & (as_of.timestamp() < self._ends)

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.documents, self.folder)

    @cached_property
    def meaning(self) -> meaning.MeaningIndex | None:
        """None unless every document has vectors in the encoder's space."""
        if self._encoder is None:
            return None
        stored = [self._store.vectors(text_digest(document), self._encoder.space) or b"" for document in self.documents]
        return meaning.MeaningIndex(self.documents, stored) if all(stored) else None


class BundledRetriever:
    modes = ("lexical", "hybrid", "automatic")

    def __init__(self, context: RetrieverContext) -> None:
        if context.params:
            raise ValueError(f"this retriever takes no parameters, and was given {', '.join(context.params)}")
        self._context = context
        self._store = Store(context.index)
        self._scopes: dict[str | None, _Scope] = {}
        self._keys = self._keys_by_scope()

    def sync(self, documents: Sequence[Document], scan_complete: bool) -> SyncResult:
        given = {(document.scope, document.id): document for document in documents}
        held = self._store.documents
        changed = [document for key, document in given.items() if held.get(key) != document]
        retired = [key for key in held if scan_complete and key not in given]
        self._store.update(changed, retired, scan_complete)
        if changed or retired:
            self._index_words()
        return SyncResult(indexed=len(changed), embedded=self._embed(), retired=len(retired))

    def rebuild(self) -> None:
        shutil.rmtree(self._context.index / "words", ignore_errors=True)
        self._store.drop_vectors(map(text_digest, self._store.documents.values()))
        self._index_words()
        self._embed()

    def search(
        self, scope: str | None, query: str, mode: str, limit: int, budget: int | None, as_of: datetime
    ) -> SearchResult:
        gaps: list[Any] = [] if self._store.scan_complete else ["source-fault"]
        within, asked = self._scope(scope), stems(query)
        valid = within.valid(as_of)
        if not valid.any():
            return _answer([], gaps)
        words = within.words.score(query, valid)
        scores, fit, bears, vector = words.scores, words.scores > 0, words.bears_on_query, None
        near = np.zeros_like(valid)
        if mode == "hybrid" and within.meaning and self._context.encoder:
            vector = self._context.encoder.encode([query])[0]
            near = valid & (within.meaning.cosines(vector) >= meaning.COSINE_FLOOR)
            scores, bears = within.meaning.fuse(vector, scores, valid), bears or near.any()
            fit = fit | near if self._context.floors else valid
        elif mode == "hybrid":
            gaps.append("lexical-fallback")
        if self._context.floors and not bears:
            return _answer([], gaps)
        if self._context.floors and mode == "automatic":
            fit = scores >= _SCORE_FLOOR * scores.max()
        candidates = np.flatnonzero(fit)
        if len(candidates) > _MAX_CANDIDATES:
            gaps.append("candidate-limit")
            candidates = np.sort(candidates[np.argpartition(-scores[candidates], _MAX_CANDIDATES)[:_MAX_CANDIDATES]])
        ranked = candidates[np.argsort(-scores[candidates], kind="stable")[:limit]].tolist()
        documents = [within.documents[number] for number in ranked]
        sizes = [len(document.body.encode()) for document in documents]
        sizes = [_PLAIN_EXCERPT] * len(sizes) if budget is None else excerpts.shares(sizes, budget)
        hits = []
        for number, document, size in zip(ranked, documents, sizes, strict=True):
            start = 0
            if vector is not None and within.meaning:
                start = meaning.passages(document.body)[within.meaning.nearest_passage(number, vector)][0]
            if text := excerpts.excerpt(document.body, set(asked), size, start):
                hits.append(
                    Hit(
                        scope=document.scope,
                        id=document.id,
                        score=float(scores[number]),
                        reason="meaning"
                        if not words.scores[number]
                        else "words-and-meaning"
                        if near[number]
                        else "words",
                        excerpt=text,
                        excerpt_truncated=text != document.body,
                    )
                )
        return _answer(hits, gaps)

    def _keys_by_scope(self) -> dict[str | None, list[Key]]:
        keys = sorted(self._store.documents)
        return {None: keys} | {scope: list(held) for scope, held in groupby(keys, itemgetter(0))}

    def _scope(self, name: str | None) -> _Scope:
        if name not in self._scopes:
            keys = self._keys.get(name, [])
            self._scopes[name] = _Scope(map(self._store.documents.__getitem__, keys), self._store, self._context)
        return self._scopes[name]

    def _index_words(self) -> None:
        """An index is named by its contents, so only changed scopes are built. That of all scopes is lazy."""
        self._scopes.clear()
        self._keys = self._keys_by_scope()
        scopes = [self._scope(name) for name in self._keys if name is not None]
        for stale in set(self._context.index.glob("words/*")) - {scope.folder for scope in scopes}:
            shutil.rmtree(stale)
        for scope in scopes:
            if scope.documents and not scope.folder.exists():
                _ = scope.words

    def _embed(self) -> int:
        """Gives vectors to each document that lacks them in this encoder's space, and says how many did."""
        if (encoder := self._context.encoder) is None:
            return 0
        wanted = [(text_digest(d), d) for d in self._store.documents.values() if not d.excluded and d.body.strip()]
        have = self._store.embedded(encoder.space)
        self._store.drop_vectors(have - {found for found, _ in wanted})
        missing = list({found: document for found, document in wanted if found not in have}.items())
        for first in range(0, len(missing), _EMBED_BATCH):
            batch = [(found, meaning.passage_texts(d)) for found, d in missing[first : first + _EMBED_BATCH]]
            vectors = encoder.encode([text for _, texts in batch for text in texts])
            split = np.split(vectors, np.cumsum([len(texts) for _, texts in batch])[:-1])
            self._store.add_vectors(
                (found, encoder.space, part.tobytes()) for (found, _), part in zip(batch, split, strict=True)
            )
            self._context.progress()
        if missing:
            for scope in self._scopes.values():
                vars(scope).pop("meaning", None)
        return sum(found not in have for found, _ in wanted)


def _answer(hits: list[Hit], gaps: list[Any]) -> SearchResult:
    partial = bool(gaps) or any(hit.excerpt_truncated for hit in hits)
    return SearchResult(status="partial" if partial else "complete", abstained=not hits, hits=hits, gaps=gaps)
