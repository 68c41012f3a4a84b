"""Words a query from a sentence: the words around a gap, and no more of them than it takes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from engine_eval.prose.language import word_list
from engine_eval.prose.words import unaccented

Span = tuple[int, int]

_IDEOGRAPHS, _HIRAGANA, _KATAKANA = "㐀-鿿々", "ぁ-ゟ", "ァ-ヺー"
# In a script without spaces, a short run of one kind of letter stands for a word.
_WORD = re.compile(
    rf"[{_IDEOGRAPHS}]{{1,4}}|[{_KATAKANA}]+|[{_HIRAGANA}]+"
    rf"|[^\W_{_IDEOGRAPHS}{_HIRAGANA}{_KATAKANA}]+"
)
_UNSPACED_WORD = re.compile(f"[{_IDEOGRAPHS}{_KATAKANA}]")
_GRAMMAR = re.compile(rf"[{_HIRAGANA}\d]")
# Two words that start alike may be forms of one.
_STEM = 6
_MOST_TELLING_WORDS = 14


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a sentence, with the stems of its telling words."""

    start: int
    end: int
    stems: frozenset[str]


def telling_words(text: str) -> list[tuple[str, Span]]:
    """Returns the stem and the place of each word that is neither a figure nor mere grammar."""
    return [(stem, word.span()) for word in _WORD.finditer(text) if (stem := _stem(word[0]))]


def stems_in(text: str) -> frozenset[str]:
    """Returns the stems of the telling words."""
    return frozenset(filter(None, map(_stem, _WORD.findall(text))))


def shortest_excerpt(
    sentence: str,
    gap: Span,
    is_enough: Callable[[frozenset[str]], bool],
    *,
    least: int,
    hidden: Sequence[Span] = (),
) -> Excerpt | None:
    """Widens a stretch around the gap, a word at a time, until its words are enough.

    It has at least `least` telling words, if the sentence has so many. Those in the gap or in a
    `hidden` span do not count. Returns None if no stretch of a modest length will do.
    """
    words = [
        (stem, (start, end))
        for stem, (start, end) in telling_words(sentence)
        if not any(start < last and first < end for first, last in (gap, *hidden))
    ]
    before = [word for word in words if word[1][1] <= gap[0]]
    after = [word for word in reversed(words) if word[1][0] >= gap[1]]
    (start, end), stems, lean = gap, set[str](), 0
    while (before or after) and len(stems) < _MOST_TELLING_WORDS:
        if before and (lean <= 0 or not after):
            stem, (start, _) = before.pop()
            lean += 1
        else:
            stem, (_, end) = after.pop()
            lean -= 1
        stems.add(stem)
        if (len(stems) >= least or not (before or after)) and is_enough(frozenset(stems)):
            return Excerpt(start, end, frozenset(stems))
    return None


@lru_cache(2**16)
def _stem(word: str) -> str:
    if _UNSPACED_WORD.match(word):
        return word
    folded = unaccented(word).casefold()
    if len(folded) < 3 or _GRAMMAR.match(folded) or folded in word_list("function_words"):
        return ""
    return folded.removesuffix("s")[:_STEM]
