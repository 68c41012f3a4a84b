"""Passage embeddings, and their fusion with word scores."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine_eval import Document

# About what the encoder's 256 tokens hold.
_PASSAGE_CHARACTERS = 1000
# Below this cosine, the nearest passage is about something else.
COSINE_FLOOR = 0.4
# How many of the best documents widen the query.
_FEEDBACK = 3
# Each of the best candidates takes weight from its nearest neighbours among them.
_NEIGHBOURS, _CANDIDATES = 5, 200


def passages(body: str) -> list[tuple[int, int]]:
    """Stretches of about equal length that cover the body, cut at spaces."""
    count = math.ceil(len(body) / _PASSAGE_CHARACTERS) or 1
    cuts = [len(body) * number // count for number in range(1, count)]
    # Each cut moves on to the next space, if one is near.
    cuts = [max(cut, body.find(" ", cut, cut + 40)) for cut in cuts]
    return list(zip([0, *cuts], [*cuts, len(body)], strict=True))


def passage_texts(document: Document) -> list[str]:
    """What is embedded for a document: each passage, under the title."""
    return [
        f"{document.title[:200]}\n{document.body[start:end]}"
        for start, end in passages(document.body)
    ]


class MeaningIndex:
    """One scope's passage vectors. Queries, scores and masks are NumPy arrays."""

    def __init__(self, documents: Sequence[Document], stored: Sequence[bytes]) -> None:
        counts = [len(passages(document.body)) for document in documents]
        self._passages = np.frombuffer(b"".join(stored), np.float32).reshape(sum(counts), -1)
        # The row of each document's first passage, and one vector for each whole document.
        self._firsts = np.cumsum([0, *counts])
        self._wholes = _unit(np.add.reduceat(self._passages, self._firsts[:-1]))

    def cosines(self, query: Any) -> Any:
        """For each document, the cosine between the query and its nearest passage."""
        return np.maximum.reduceat(self._passages @ query, self._firsts[:-1])

    def nearest_passage(self, document: int, query: Any) -> int:
        """The position, among this document's passages, of the one nearest the query."""
        return int(
            (self._passages[self._firsts[document] : self._firsts[document + 1]] @ query).argmax()
        )

    def fuse(self, query: Any, word_scores: Any, valid: Any) -> Any:
        """Words and meaning count equally.

        The best few widen the query, and like documents lend weight.
        """

        def blend(vector: Any) -> Any:
            mean = (_rescaled(self.cosines(vector), valid) + _rescaled(word_scores, valid)) / 2
            return np.where(valid, mean, -1)

        best = np.argsort(-blend(query), kind="stable")[: min(_FEEDBACK, valid.sum())]
        scores = blend(_unit(query + self._wholes[best].mean(axis=0)))
        top = np.argsort(-scores, kind="stable")[: min(_CANDIDATES, valid.sum())]
        # In a small scope the nearest documents are not alike, and would only blur the ranking.
        if len(top) == _CANDIDATES:
            likeness = self._wholes[top] @ self._wholes[top].T
            np.fill_diagonal(likeness, -1)
            near = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
            scores[top] += scores[top][near].mean(axis=1) / 2
        return scores


def _unit(vectors: Any) -> Any:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _rescaled(scores: Any, valid: Any) -> Any:
    """The scores, stretched so that those of valid documents run from 0 to 1."""
    low, high = scores[valid].min(), scores[valid].max()
    return (scores - low) / (high - low) if high > low else np.zeros_like(scores)
