"""The checks, as pure functions.

Each yields a rule's name and a message for each failure, and quotes no text.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from unicodedata import normalize

from engine_eval import _native
from engine_eval.common.text import plural
from engine_eval.contract.retrieval import Document, SearchResult, SyncResult
from engine_eval.retrieval.modes import Budget
from engine_eval.retrieval.report_model import SyncCounts
from engine_eval.retrieval.sources.scan import Key

Failures = Iterator[tuple[str, str]]
_SAME_MARKS = str.maketrans(dict.fromkeys("‘’‚“”„«»'", '"') | dict.fromkeys("‐‑‒–—―−", "-"))
_ELLIPSIS = re.compile(r"…|\.\.\.")
_HIGHLIGHT = re.compile(r"</?(?:b|em|mark|strong)>")
# `locate` lets an ellipsis stand for so many letters at most. A search's snippet may join pieces
# from further apart.
_FAR_APART = 500


@dataclass(frozen=True)
class Synced:
    """One sync, as the retriever reported it and as our encoder saw it."""

    claimed: SyncResult
    # How many texts our encoder was given. None if the retriever has never used it.
    texts: int | None = None
    # The documents that were in none of those texts.
    unseen: Collection[Key] = ()

    def counts(self) -> SyncCounts:
        """How a report gives it."""
        said = self.claimed
        return SyncCounts(
            indexed=said.indexed,
            embedded=said.embedded,
            retired=said.retired,
            encoder_texts=self.texts,
        )


def contains_text(text: str, wanted: str) -> bool:
    """Whether `wanted` is in `text`, whatever their letter case, spacing, quotation marks and
    dashes.
    """
    return _normalized(wanted).casefold().translate(_SAME_MARKS) in _normalized(
        text
    ).casefold().translate(_SAME_MARKS)


def without_highlights(snippet: str) -> str:
    """The text without the tags with which a search marks its matches."""
    return _HIGHLIGHT.sub("", snippet)


def bytes_used(result: SearchResult) -> int:
    """The size of all the excerpts, in UTF-8."""
    return sum(len(hit.excerpt.encode(errors="replace")) for hit in result.hits)


def check_result(
    result: SearchResult,
    scope: str | None,
    budget: Budget,
    documents: Mapping[Key, Document],
    as_of: datetime,
) -> Failures:
    """What must hold of any answer, whatever was asked."""
    if len(result.hits) > budget.results:
        yield "budget", f"{len(result.hits)} results, and the limit is {budget.results}"
    if budget.bytes is not None and bytes_used(result) > budget.bytes:
        yield (
            "budget",
            f"{bytes_used(result):,} bytes of excerpts, and the budget is {budget.bytes:,}",
        )
    if result.abstained and result.hits:
        yield "abstention", "it abstained and gave results too"
    if "lexical-fallback" in result.gaps:
        yield "fallback", "it ranked by words alone, though its index was built with this encoder"
    if result.status != "partial" and any(hit.excerpt_truncated for hit in result.hits):
        yield "truncation", "an excerpt is truncated, and the status is not partial"
    for rank, hit in enumerate(result.hits, 1):
        document = documents.get((hit.scope, hit.id))
        if scope is not None and hit.scope != scope:
            yield "scope", f"result {rank} comes from another scope"
        elif document is None:
            yield "scope", f"result {rank} is no document of this scope"
        elif not document.is_valid(as_of):
            yield "validity", f"result {rank} is excluded, or not valid at the time asked"
        elif not document.body.strip():
            if not contains_text(document.title, hit.excerpt):
                yield "excerpt", f"the excerpt of result {rank} is not in its document"
        elif not hit.excerpt.strip():
            yield "excerpt", f"the excerpt of result {rank} is empty"
        elif not _is_excerpt(hit.excerpt, document.body):
            yield "excerpt", f"the excerpt of result {rank} is not in its document"
        elif not hit.excerpt_truncated and not _is_whole(hit.excerpt, document.body):
            yield (
                "truncation",
                f"the excerpt of result {rank} is shortened, and lacks excerptTruncated",
            )


def rank_of(result: SearchResult, relevant: Collection[Key]) -> int | None:
    """The rank of the first relevant hit, from 1."""
    return next(
        (rank for rank, hit in enumerate(result.hits, 1) if (hit.scope, hit.id) in relevant), None
    )


def check_positive(
    result: SearchResult, relevant: Collection[Key], max_rank: int, contains: str | None
) -> Failures:
    """A relevant document must be within `max_rank`, with the expected text in its excerpt."""
    excerpts = [hit.excerpt for hit in result.hits[:max_rank] if (hit.scope, hit.id) in relevant]
    if excerpts:
        yield from check_contains(excerpts, contains)
    else:
        yield "rank", f"no relevant document is in the top {max_rank}"


def check_contains(excerpts: list[str], contains: str | None) -> Failures:
    """If the case expects some text, one of the excerpts must hold it."""
    if contains and not any(contains_text(excerpt, contains) for excerpt in excerpts):
        yield "contains", "the document was found, but its excerpt lacks the expected text"


def check_negative(result: SearchResult) -> Failures:
    """A question that has no answer must get an abstention."""
    if not result.abstained:
        yield "abstention", f"it gave {plural(len(result.hits), 'result')} and did not abstain"


def check_embedded(synced: Synced, changed: Mapping[Key, Document]) -> Failures:
    """The sync must embed all of `changed`: the documents with a new body that a search could
    return.
    """
    unseen = sorted(changed.keys() & set(synced.unseen))
    if synced.texts is None:
        missing = len(changed) - synced.claimed.embedded
    else:
        distinct_bodies = {_normalized(document.body) for document in changed.values()}
        missing = max(len(unseen), len(distinct_bodies) - synced.texts)
    if missing > 0:
        example = f", such as {unseen[0][1]}" if unseen else ""
        yield (
            "sync-embeds",
            f"the sync left {plural(missing, 'changed document')} unembedded{example}",
        )


def check_idle(synced: Synced, name: str) -> Failures:
    """A sync of unchanged documents must do nothing. `name` begins the message."""
    claimed = synced.claimed
    embedded = max(claimed.embedded, synced.texts or 0)
    if claimed.indexed or embedded or claimed.retired:
        yield (
            "sync-repeats",
            f"{name} indexed {claimed.indexed}, embedded {embedded} and retired {claimed.retired}",
        )


def _is_whole(excerpt: str, body: str) -> bool:
    return excerpt == body or _normalized(body) in (
        _normalized(excerpt),
        _normalized(without_highlights(excerpt)),
    )


def _is_excerpt(excerpt: str, body: str) -> bool:
    """It may be a snippet: pieces with an ellipsis between them, in which the matches are
    highlighted.
    """
    if excerpt in body or _normalized(excerpt) in _normalized(body):
        return True
    snippet, body = without_highlights(excerpt), _normalized(body)
    if _native.locate(body, snippet).supported:
        return True
    end = None
    for piece in filter(None, map(_normalized, _ELLIPSIS.split(snippet))):
        start = body.find(piece, 0 if end is None else _next_window(body, end))
        if start < 0:
            return False
        end = start + len(piece)
    return end is not None


def _next_window(body: str, end: int) -> int:
    """Where a search may open another window on the text: in a later sentence, or far on."""
    stop = body.find(". ", max(end - 1, 0), end + _FAR_APART)
    return end + _FAR_APART if stop < 0 else stop + 1


def _normalized(text: str) -> str:
    """The text with its accents composed, and each run of white space as one space."""
    return " ".join(normalize("NFC", text).split())
