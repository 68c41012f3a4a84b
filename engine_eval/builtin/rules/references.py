"""The rule `reply-or-citation`."""

from collections.abc import Iterator

from engine_eval import Exhibit, SpanView
from engine_eval.builtin.rules.identifiers import MESSAGE_ID, REPLY_HEADERS, link_target
from engine_eval.builtin.rules.result import Link, Result


def links_by_reference(exhibit_id: str, result: Result) -> Iterator[Link]:
    """Replies and citations that lead from this Exhibit, or to it."""
    corpus = result.corpus
    _surface_loose_links(exhibit_id, result)
    held = {
        corpus.link(link_target(corpus.read[exhibit_id].url or "")),
        *(identifier for identifier, _ in _leads(exhibit_id, result)),
        *(identifier for identifier, _ in _ends(exhibit_id, result)),
    }
    usable = (value for value in held if value not in corpus.own and not corpus.is_common(value))
    for other in sorted({holder for value in usable for holder in corpus.held_by(value)} - {exhibit_id}):
        for source, target in ((exhibit_id, other), (other, exhibit_id)):
            if link := _link(source, target, result):
                yield link


def _link(source: str, target: str, result: Result) -> Link | None:
    corpus = result.corpus
    if not (corpus.may_support(source) and corpus.may_support(target)) or _is_dead(corpus.read[target]):
        return None
    ends = dict(_ends(target, result))
    leads = [
        (value, span)
        for value, span in _leads(source, result)
        if value in ends and value not in corpus.own and not corpus.is_common(value)
    ]
    if not leads:
        return None
    verb = "replies to" if any(value.startswith("message:") for value, _ in leads) else "links to"
    return Link(
        "reply-or-citation",
        (source, target),
        f"“{result.name_of(source)}” {verb} “{result.name_of(target)}”.",
        [span for _, span in leads] + [ends[value] for value, _ in leads],
    )


def _leads(exhibit_id: str, result: Result) -> Iterator[tuple[str, SpanView]]:
    """The messages that an Exhibit replies to, and the Captures' URLs that it links to."""
    corpus = result.corpus
    base = corpus.read[exhibit_id].url or ""
    yield from _messages(exhibit_id, REPLY_HEADERS, result)
    for field in result.cite.fields(exhibit_id):
        if field.name == "link.href" and (value := corpus.link(link_target(field.reading, base))) in corpus.holders:
            yield value, result.cite.field(field, value)


def _ends(exhibit_id: str, result: Result) -> Iterator[tuple[str, SpanView]]:
    """What others can refer to this Exhibit by."""
    url = result.corpus.link(link_target(result.corpus.read[exhibit_id].url or ""))
    yield url, result.cite.url(exhibit_id, url)
    yield from _messages(exhibit_id, ("header.message-id",), result)


def _messages(exhibit_id: str, headers: tuple[str, ...], result: Result) -> Iterator[tuple[str, SpanView]]:
    for field in result.cite.fields(exhibit_id):
        if field.name in headers:
            for found in MESSAGE_ID.finditer(field.value):
                yield f"message:{found[0]}", result.cite.within(field, found, f"message:{found[0]}")


def _surface_loose_links(exhibit_id: str, result: Result) -> None:
    """Links to a dead page, or to one that differs in the fragment, propose nothing and wait here."""
    corpus = result.corpus
    base = corpus.read[exhibit_id].url or ""
    for field in result.cite.fields(exhibit_id):
        if field.name != "link.href":
            continue
        target = link_target(field.reading, base)
        value = corpus.link(target)
        for capture in corpus.captured.get(target.partition("#")[0], ()):
            same = corpus.link(link_target(capture.url or "")) == value
            if capture.id == exhibit_id or value in corpus.own or (same and not _is_dead(capture)):
                continue
            result.wait(exhibit_id, [result.cite.field(field, value)])
            if same:
                refs = corpus.profile.wayback_refs()
                archived = next((ref.snapshot_url for ref in refs if link_target(ref.url) == target), None)
                result.gap("missing-original", kind="exhibit", exhibit_id=capture.id, waybackRef=archived)


def _is_dead(capture: Exhibit) -> bool:
    return (capture.http_status or 0) >= 400
