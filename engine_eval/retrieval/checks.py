"""The checks, as pure functions. Each gives (check, message) for a failure, and no message quotes any text."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from unicodedata import normalize

from engine_eval.common.text import plural
from engine_eval.contract.retrieval import Document, SearchResult, SyncResult
from engine_eval.retrieval.modes import Budget
from engine_eval.retrieval.sources.scan import Key

Failures = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Synced:
    told: SyncResult
    # What our encoder saw: how many texts, and the documents that were in none. None if it was not used.
    texts: int | None = None
    unseen: Collection[Key] = ()


def _folded(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


def holds(text: str, wanted: str) -> bool:
    return _folded(wanted).casefold() in _folded(text).casefold()


def bytes_used(result: SearchResult) -> int:
    return sum(len(hit.excerpt.encode(errors="replace")) for hit in result.hits)


def check_result(
    result: SearchResult, scope: str | None, budget: Budget, documents: Mapping[Key, Document], as_of: datetime
) -> Failures:
    """What must hold of any answer, whatever was asked."""
    if len(result.hits) > budget.results:
        yield "budget", f"{len(result.hits)} results, and the limit is {budget.results}"
    if budget.bytes is not None and bytes_used(result) > budget.bytes:
        yield "budget", f"{bytes_used(result):,} bytes of excerpts, and the budget is {budget.bytes:,}"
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
        elif not hit.excerpt.strip():
            yield "excerpt", f"the excerpt of result {rank} is empty"
        elif hit.excerpt not in document.body and _folded(hit.excerpt) not in _folded(document.body):
            yield "excerpt", f"the excerpt of result {rank} is not in its document"
        elif not hit.excerpt_truncated and _folded(hit.excerpt) != _folded(document.body):
            yield "truncation", f"the excerpt of result {rank} is shortened, and lacks excerptTruncated"


def rank_of(result: SearchResult, relevant: Collection[Key]) -> int | None:
    return next((rank for rank, hit in enumerate(result.hits, 1) if (hit.scope, hit.id) in relevant), None)


def check_positive(result: SearchResult, relevant: Collection[Key], max_rank: int, contains: str | None) -> Failures:
    near = [hit for hit in result.hits[:max_rank] if (hit.scope, hit.id) in relevant]
    if not near:
        rank = rank_of(result, relevant)
        found = "it abstained" if result.abstained else f"the first is at rank {rank}" if rank else "none was returned"
        yield "rank", f"no relevant document is in the top {max_rank}: {found}"
    elif contains and not any(holds(hit.excerpt, contains) for hit in near):
        yield "contains", "the document was found, but its excerpt lacks the expected text"


def check_negative(result: SearchResult) -> Failures:
    if not result.abstained:
        yield "abstention", f"it gave {plural(len(result.hits), 'result')} and did not abstain"


def check_embedded(synced: Synced, changed: Mapping[Key, Document]) -> Failures:
    """`changed` holds the documents with a new body that a search could return."""
    missing, unseen = len(changed) - synced.told.embedded, sorted(changed.keys() & set(synced.unseen))
    if synced.texts is not None:
        distinct = len({_folded(document.body) for document in changed.values()})
        missing = max(len(unseen), distinct - synced.texts)
    if missing > 0:
        example = f", such as {unseen[0][1]}" if unseen else ""
        yield "sync-embeds", f"the sync left {plural(missing, 'changed document')} unembedded{example}"


def check_syncs(first: Synced, second: Synced, new: Mapping[Key, Document] | None, *, embeds: bool) -> Failures:
    """`new` is None if the index was complete already."""
    if embeds and new:
        yield from check_embedded(first, new)
    idle = {"the second sync": second} | ({"with nothing changed, the sync": first} if new is None else {})
    for name, synced in idle.items():
        told, embedded = synced.told, max(synced.told.embedded, synced.texts or 0)
        if told.indexed or embedded or told.retired:
            yield "sync-repeats", f"{name} indexed {told.indexed}, embedded {embedded} and retired {told.retired}"
