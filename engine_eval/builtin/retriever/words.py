"""One scope's BM25 index, and whether its documents bear on a query at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import bm25s
import numpy as np
import Stemmer

from engine_eval import IDEOGRAPHS, Document

# Runs of letters and digits. Ideographs and kana are taken a character at a time.
WORD = re.compile(rf"[^\W_{IDEOGRAPHS}]{{2,}}|[\d{IDEOGRAPHS}]")
_STOP_WORDS = frozenset(bm25s.stopwords.STOPWORDS_EN_PLUS)
_STEMMER = Stemmer.Stemmer("english")
# The more distinct stems a scope has, the more of any query's it holds by chance. These sizes are
# those of about one short page, and of a hundred or two.
_TINY_VOCABULARY, _SMALL_VOCABULARY = 150, 2500


def stems(text: str) -> list[str]:
    """The English stems of the text's words, without stop words."""
    words = WORD.findall(normalize("NFC", text).lower())
    found: list[str] = _STEMMER.stemWords([word for word in words if word not in _STOP_WORDS])
    return found


@dataclass(frozen=True)
class WordScores:
    """Each document's BM25 score, and whether the scope seems to be about the query at all."""

    scores: Any
    bears_on_query: bool


class LexicalIndex:
    """BM25 over the ids, titles and bodies of one scope's documents."""

    def __init__(self, documents: Sequence[Document], folder: Path) -> None:
        """Loads the index in `folder`, or builds it there."""
        self._documents = documents
        if folder.exists():
            self._bm25 = bm25s.BM25.load(folder, show_progress=False)
            return
        texts = [
            normalize("NFC", f"{document.id} {document.title} {document.body}")
            for document in documents
        ]
        tokens = bm25s.tokenize(
            texts,
            token_pattern=WORD.pattern,
            stopwords=list(_STOP_WORDS),
            stemmer=_STEMMER,
            show_progress=False,
        )
        self._bm25 = bm25s.BM25()
        # The library cannot index a scope that has no word at all.
        self._bm25.index(tokens if any(tokens.ids) else [["_"]] * len(texts), show_progress=False)
        partial = folder.with_suffix(".partial")
        self._bm25.save(partial, show_progress=False)
        partial.rename(folder)

    def score(self, query: str, valid: Any) -> WordScores:
        """`valid` is a mask over the documents. Those outside it score 0."""
        if not (asked := stems(query)):
            # A query of stop words alone, such as "To do", can still be a title.
            named = valid & [
                d.title.casefold().split() == query.casefold().split() for d in self._documents
            ]
            return WordScores(named.astype(np.float32), bool(named.any()))
        vocabulary, postings = self._bm25.vocab_dict, self._bm25.scores
        ids = [vocabulary[stem] for stem in asked if stem in vocabulary]
        # How many of the query's stems each document holds, and how many some valid document holds.
        held = np.zeros(len(valid), np.int32)
        known = 0
        for stem in set(ids):
            holders = postings["indices"][postings["indptr"][stem] : postings["indptr"][stem + 1]]
            held[holders] += 1
            known += bool(valid[holders].any())
        if not known:
            return WordScores(np.zeros(len(valid), np.float32), False)
        scores = self._bm25.get_scores_from_ids(ids) * valid
        most = int((held * valid).max())
        return WordScores(
            scores,
            known == len(set(asked)) or self._is_beyond_chance(most, asked, int(scores.argmax())),
        )

    def _is_beyond_chance(self, most: int, asked: list[str], best: int) -> bool:
        """`most` is how many of the query's stems one document holds.

        No BM25 floor carries over between scopes.
        """
        size = len(self._bm25.vocab_dict)
        document = self._documents[best]
        title = set(stems(document.title))
        if title <= set(asked) and 2 * len(title) >= len(set(asked)):
            return True
        if most == 1 and size < _TINY_VOCABULARY:
            return sum(stem in asked for stem in stems(f"{document.title} {document.body}")) > 1
        return most >= (2 if size < _SMALL_VOCABULARY else 3)
