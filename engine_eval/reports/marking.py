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
from engine_eval.documents.quotable import without_margins

_CONTEXT = 160
# Comparing words takes time by the square of their number, so a longer quote is shown with no marks.
_MOST_TOKENS = 3000
_SHOWN_DIFFERENCES = 3
_SAME_MARKS = str.maketrans(
    dict.fromkeys("‘’‚“”„«»'", '"') | dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("*_`", "")
)
# What stands between two parts of one word or figure, as in can't or 1,250.50.
_JOINT = re.compile(r"[.,'’:/]|[-\u00ad]\s*\n\s*")


@dataclass(frozen=True)
class Run:
    """A stretch of text with one look."""

    text: str
    look: Literal["context", "same", "differs", "left-out"] = "same"


@dataclass(frozen=True)
class Marked:
    """A quote and its passage, ready for the `marked` macro of the page templates."""

    quote: list[Run]
    passage: list[Run]
    # What differs or was left out, in words.
    remark: str | None = None


def mark(quote: str, found: Found) -> Marked:
    """The passage comes with a little of the text on each side."""
    if found.document is None:
        return Marked([Run(quote)], [])
    text = without_margins(found.document) if found.verdict == "altered" else found.document.text
    start, end = found.pieces[0][0], found.pieces[-1][1]
    inner = (
        _differences(quote, text[start:end])
        if found.verdict == "altered"
        else _elisions(quote, text, found)
    )
    before = (
        re.sub(r"^\S*\s", "…", text[start - _CONTEXT : start]) if start > _CONTEXT else text[:start]
    )
    after = text[end : end + _CONTEXT]
    after = re.sub(r"\s\S*\Z", "…", after) if len(after) == _CONTEXT else after
    return Marked(
        inner.quote, [Run(before, "context"), *inner.passage, Run(after, "context")], inner.remark
    )


def _elisions(quote: str, text: str, found: Found) -> Marked:
    passage = [Run(text[slice(*found.pieces[0])])]
    for (_, gap_start), (start, end) in pairwise(found.pieces):
        passage += [Run(text[gap_start:start], "left-out"), Run(text[start:end])]
    gaps = [_quoted(run.text) for run in passage if run.look == "left-out" and run.text.strip()]
    return Marked(
        [Run(quote)],
        passage,
        f"it leaves out {', '.join(gaps[:_SHOWN_DIFFERENCES])}" if gaps else None,
    )


def _differences(quote: str, passage: str) -> Marked:
    ours, theirs = list(_tokens(quote)), list(_tokens(passage))
    if max(len(ours), len(theirs)) > _MOST_TOKENS:
        return Marked([Run(quote)], [Run(passage)])
    quote_runs, passage_runs, remarks = [], [], []
    matcher = SequenceMatcher(
        None, list(map(_folded, ours)), list(map(_folded, theirs)), autojunk=False
    )
    for change, first, last, their_first, their_last in matcher.get_opcodes():
        said, written = "".join(ours[first:last]), "".join(theirs[their_first:their_last])
        is_same = change == "equal" or _folded(said) == _folded(written) == ""
        quote_runs.append(Run(said, "same" if is_same else "differs"))
        passage_runs.append(Run(written, "same" if is_same else "differs"))
        if not is_same:
            remarks.append(_remark(said, written))
    return Marked(quote_runs, passage_runs, "; ".join(remarks[:_SHOWN_DIFFERENCES]) or None)


def _remark(said: str, written: str) -> str:
    if said and written:
        return f"it has {_quoted(said)} where the document has {_quoted(written)}"
    return f"it adds {_quoted(said)}" if said else f"it drops {_quoted(written)}"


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
    return unicodedata.normalize("NFKC", token).casefold().translate(_SAME_MARKS).strip()
