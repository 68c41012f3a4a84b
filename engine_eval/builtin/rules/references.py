"""The rule `reply-or-citation`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from engine_eval import SpanView
from engine_eval.builtin.rules.identifiers import REPLY_HEADERS, link_target
from engine_eval.builtin.rules.result import Link, Result

# Spans by the identifier that they hold.
_Places = dict[str, list[SpanView]]


class References:
    def __init__(self, result: Result) -> None:
        self._result, self._corpus, self._cite = result, result.corpus, result.cite
        self._leads = cache(self._find_leads)
        self._ends = cache(self._find_ends)

    def links(self, exhibit_id: str) -> Iterator[Link]:
        """Replies and citations that lead from this Exhibit, or to it."""
        corpus = self._corpus
        self._surface_loose_links(exhibit_id)
        pairs = {(exhibit_id, other) for value in self._leads(exhibit_id) for other in corpus.referents[value]}
        pairs |= {(other, exhibit_id) for value in self._ends(exhibit_id) for other in corpus.referrers.get(value, ())}
        for source, target in sorted(pairs):
            if source == target or not (corpus.may_support(source) and corpus.may_support(target)):
                continue
            leads, ends = self._leads(source), self._ends(target)
            if values := [value for value in ends if value in leads]:
                verb = "replies to" if any(value.startswith("message:") for value in values) else "links to"
                yield Link(
                    "reply-or-citation",
                    (source, target),
                    f"“{self._result.name_of(source)}” {verb} “{self._result.name_of(target)}”.",
                    [span for side in (leads, ends) for value in values for span in side[value]],
                )

    def _find_leads(self, exhibit_id: str) -> _Places:
        """The messages that an Exhibit replies to, and the Captures' URLs that it links to."""
        corpus = self._corpus
        leads: _Places = defaultdict(list)
        for field in self._cite.fields(exhibit_id):
            if field.name in REPLY_HEADERS:
                for value, span in self._cite.messages(field):
                    leads[value].append(span)
            elif field.name == "link.href" and (value := corpus.link(corpus.target(field))) in corpus.referents:
                leads[value].append(self._cite.field(field, value))
        return self._followable(leads)

    def _find_ends(self, exhibit_id: str) -> _Places:
        """What others can refer to this Exhibit by. An error page is not what a link to its URL meant."""
        ends: _Places = defaultdict(list)
        if not self._is_dead(exhibit_id):
            url = self._corpus.link(self._corpus.url(exhibit_id))
            ends[url].append(self._cite.url(exhibit_id, url))
        for field in self._cite.fields(exhibit_id):
            if field.name == "header.message-id":
                for value, span in self._cite.messages(field):
                    ends[value].append(span)
        return self._followable(ends)

    def _followable(self, places: _Places) -> _Places:
        corpus = self._corpus
        return {
            value: spans
            for value, spans in places.items()
            if value in corpus.referents and not corpus.is_own(value) and not corpus.is_common(value)
        }

    def _surface_loose_links(self, exhibit_id: str) -> None:
        """Links to a dead page, or to one that differs in the fragment, propose nothing and wait here."""
        corpus, result = self._corpus, self._result
        own_page = corpus.url(exhibit_id).partition("#")[0]
        for field in self._cite.fields(exhibit_id):
            if field.name != "link.href":
                continue
            target = corpus.target(field)
            value, page = corpus.link(target), target.partition("#")[0]
            other_captures = corpus.captured[page] - (page == own_page)
            if not other_captures or corpus.is_own(value):
                continue
            captures = corpus.referents.get(value, [])
            dead = [capture for capture in captures if capture != exhibit_id and self._is_dead(capture)]
            if dead or not captures:
                result.wait(exhibit_id, [self._cite.field(field, value)])
            for capture in dead:
                refs = corpus.profile.wayback_refs()
                archived = next((ref.snapshot_url for ref in refs if corpus.link(link_target(ref.url)) == value), None)
                result.gap("missing-original", kind="exhibit", exhibit_id=capture, waybackRef=archived)

    def _is_dead(self, exhibit_id: str) -> bool:
        return (self._corpus.read[exhibit_id].http_status or 0) >= 400
