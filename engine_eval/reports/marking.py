"""Sets a quote beside its passage, and marks where they differ."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from engine_eval import _native
from engine_eval.common.text import shorten
from engine_eval.documents.finder import Found

_CONTEXT = 160
# Comparing words takes time by the square of their number, so a longer quote is shown with no
# marks.
_MOST_TOKENS = 3000
_SHOWN_DIFFERENCES = 3
_LONGEST_CUT = 600
_ELLIPSIS = r"(?:…|\. ?\. ?\.)"
_OPENING_ELLIPSIS = re.compile(rf"\W{{0,5}}{_ELLIPSIS}")
_CLOSING_ELLIPSIS = re.compile(rf"{_ELLIPSIS}\W*\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\n|。")
# What a writer may put at either end of a quote.
_OUTER_MARKS = '.,;:"。、 '
_SAME_MARKS = str.maketrans(
    dict.fromkeys("‘’‚“”„«»'", '"') | dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("*_`", "")
)
# What stands between two parts of one word or figure, as in can't or 1,250.50.
_JOINT = re.compile(r"[.,'’:/]|[-\u00ad]\s*\n\s*")


@dataclass(frozen=True)
class MarkedRun:
    """A stretch of text with one look."""

    text: str
    look: Literal["context", "same", "differs", "left-out"] = "same"


@dataclass(frozen=True)
class Marked:
    """A quote and its passage, ready for the `marked` macro of the page templates."""

    quote: list[MarkedRun]
    passage: list[MarkedRun]
    # What differs or was left out, in words.
    remark: str | None = None


def mark(quote: str, found: Found) -> Marked:
    """The passage comes with a little of the text on each side."""
    if found.document is None:
        return Marked([MarkedRun(quote)], [])
    text = found.document.text
    start, end = found.pieces[0][0], found.pieces[-1][1]
    if found.verdict in ("altered", "uncertain"):
        # An ellipsis at an end of the quote stands for the rest of the sentence.
        lead = _cut_before(text, start) if _OPENING_ELLIPSIS.match(quote) else ""
        rest = _cut_after(text, end) if _CLOSING_ELLIPSIS.search(quote[-20:]) else ""
        inner = _differences(quote, lead + (found.closest or text[start:end]) + rest)
        start, end = start - len(lead), end + len(rest)
    else:
        inner = _elisions(quote, text, found)
    before = (
        re.sub(r"^\S*\s", "…", text[start - _CONTEXT : start]) if start > _CONTEXT else text[:start]
    )
    after = text[end : end + _CONTEXT]
    after = re.sub(r"\s\S*\Z", "…", after) if len(after) == _CONTEXT else after
    return Marked(
        inner.quote,
        [MarkedRun(before, "context"), *inner.passage, MarkedRun(after, "context")],
        inner.remark,
    )


def _cut_before(text: str, start: int) -> str:
    return _SENTENCE_END.split(text[max(start - _LONGEST_CUT, 0) : start])[-1]


def _cut_after(text: str, end: int) -> str:
    return _SENTENCE_END.split(text[end : end + _LONGEST_CUT])[0]


def _elisions(quote: str, text: str, found: Found) -> Marked:
    passage = [MarkedRun(text[slice(*found.pieces[0])])]
    for (_, gap_start), (start, end) in pairwise(found.pieces):
        passage += [MarkedRun(text[gap_start:start], "left-out"), MarkedRun(text[start:end])]
    gaps = [_quoted(run.text) for run in passage if run.look == "left-out" and run.text.strip()]
    return Marked(
        [MarkedRun(quote)],
        passage,
        f"it leaves out {', '.join(gaps[:_SHOWN_DIFFERENCES])}" if gaps else None,
    )


def _differences(quote: str, passage: str) -> Marked:
    ours, theirs = list(_tokens(quote)), list(_tokens(passage))
    if max(len(ours), len(theirs)) > _MOST_TOKENS:
        return Marked([MarkedRun(quote)], [MarkedRun(passage)])
    quote_runs, passage_runs = [], []
    # Each difference with its rank: one of words or signs, an ellipsis, or one of punctuation.
    differences: list[tuple[int, str]] = []
    matcher = SequenceMatcher(
        None, list(map(_folded, ours)), list(map(_folded, theirs)), autojunk=False
    )
    for change, first, last, their_first, their_last in matcher.get_opcodes():
        said, written = "".join(ours[first:last]), "".join(theirs[their_first:their_last])
        outer = _OUTER_MARKS if first == 0 or last == len(ours) else ""
        is_same = change == "equal" or _folded(said).strip(outer) == _folded(written).strip(outer)
        quote_runs.append(MarkedRun(said, "same" if is_same else "differs"))
        passage_runs.append(MarkedRun(written, "same" if is_same else "differs"))
        if not is_same:
            differences.append(_difference(said, written, at_end=last == len(ours)))
    gravest = min((rank for rank, _ in differences), default=0)
    remarks = [remark for rank, remark in differences if rank == gravest]
    return Marked(quote_runs, passage_runs, "; ".join(remarks[:_SHOWN_DIFFERENCES]) or None)


def _difference(said: str, written: str, at_end: bool) -> tuple[int, str]:
    if re.fullmatch(rf"\W{{0,5}}{_ELLIPSIS}\W*", said) and written.strip():
        left_out = _quoted(written.strip(" .,"))
        return 1, f"its ellipsis leaves out {left_out}, which may change the meaning"
    rank = 0 if _folded(said + written).strip(_OUTER_MARKS) else 2
    if at_end and not rank:
        said, written = (each.rstrip('.,;"”。 ') for each in (said, written))
    if said and written:
        return rank, f"it has {_quoted(said)} where the document has {_quoted(written)}"
    return rank, f"it adds {_quoted(said)}" if said else f"it drops {_quoted(written)}"


def _quoted(text: str) -> str:
    return f"“{shorten(' '.join(text.split()), 80)}”"


def _tokens(text: str) -> Iterator[str]:
    """Each word and each other mark, with the space after it. Together they are the text."""
    starts, previous_end = [0], 0
    for start, end in [
        *_native.split_words(text.encode(errors="replace").decode()),
        (len(text), len(text)),
    ]:
        between = text[previous_end:start]
        if not (previous_end and start < len(text) and _JOINT.fullmatch(between)):
            starts += [previous_end + sign.start() for sign in re.finditer(r"\S", between)] + [
                start
            ]
        previous_end = end
    return (text[start:end] for start, end in pairwise(starts) if start < end)


def _folded(token: str) -> str:
    token = re.sub(r"(?<=\w)[-\u00ad]\s*\n\s*", "", token)
    # A raised digit after another is not the same as a plain one.
    token = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻₀-₉])", "^", token)
    return unicodedata.normalize("NFKC", token).casefold().translate(_SAME_MARKS).strip()
