"""The rule `reply-or-citation`: one Exhibit replies to another's message, or links to another's
URL.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from engine_eval import GapEntry, SpanView
from engine_eval.builtin.rules.identifiers import REPLY_HEADERS, link_target
from engine_eval.builtin.rules.result import CandidateJoint, ResultBuilder

# Spans by the identifier that they hold.
_Places = dict[str, list[SpanView]]


class RepliesAndLinks:
    """Applies the rule for one run."""

    def __init__(self, result: ResultBuilder) -> None:
        self._result, self._corpus, self._cite = result, result.corpus, result.cite
        self._outgoing = cache(self._find_outgoing)
        self._identities = cache(self._find_identities)

    def candidates(self, exhibit_id: str) -> Iterator[CandidateJoint]:
        """Replies and citations that lead from this Exhibit, or to it."""
        corpus = self._corpus
        self._report_broken_links(exhibit_id)
        pairs: set[tuple[str, str]] = set()
        for value in self._outgoing(exhibit_id):
            pairs.update((exhibit_id, target) for target in corpus.targets_of[value])
        for value in self._identities(exhibit_id):
            pairs.update((source, exhibit_id) for source in corpus.sources_of.get(value, ()))
        for source, target in sorted(pairs):
            if source == target or not (corpus.may_support(source) and corpus.may_support(target)):
                continue
            outgoing, identities = self._outgoing(source), self._identities(target)
            if values := [value for value in identities if value in outgoing]:
                verb = (
                    "replies to"
                    if any(value.startswith("message:") for value in values)
                    else "links to"
                )
                yield CandidateJoint(
                    "reply-or-citation",
                    (source, target),
                    f"“{self._result.name_of(source)}” {verb} “{self._result.name_of(target)}”.",
                    [
                        span
                        for side in (outgoing, identities)
                        for value in values
                        for span in side[value]
                    ],
                )

    def _find_outgoing(self, exhibit_id: str) -> _Places:
        """The messages that an Exhibit replies to, and the Captures' URLs that it links to."""
        corpus = self._corpus
        outgoing: _Places = defaultdict(list)
        for field in self._cite.fields(exhibit_id):
            if field.name in REPLY_HEADERS:
                for value, span in self._cite.messages(field):
                    outgoing[value].append(span)
            elif field.name == "link.href":
                value = corpus.link_identifier(corpus.target(field))
                if value in corpus.targets_of:
                    outgoing[value].append(self._cite.field(field, value))
        return self._followable(outgoing)

    def _find_identities(self, exhibit_id: str) -> _Places:
        """The Exhibit's own URL and message identities.

        An error page is not what a link to its URL meant.
        """
        identities: _Places = defaultdict(list)
        if not self._is_dead(exhibit_id):
            url = self._corpus.link_identifier(self._corpus.url(exhibit_id))
            identities[url].append(self._cite.url(exhibit_id, url))
        for field in self._cite.fields(exhibit_id):
            if field.name == "header.message-id":
                for value, span in self._cite.messages(field):
                    identities[value].append(span)
        return self._followable(identities)

    def _followable(self, places: _Places) -> _Places:
        corpus = self._corpus
        return {
            value: spans
            for value, spans in places.items()
            if value in corpus.targets_of
            and not corpus.is_own(value)
            and not corpus.is_common(value)
        }

    def _report_broken_links(self, exhibit_id: str) -> None:
        """Lists, as waiting, the links to an error page or to a URL that differs only in its
        fragment.
        """
        corpus, result = self._corpus, self._result
        own_page = corpus.url(exhibit_id).partition("#")[0]
        for field in self._cite.fields(exhibit_id):
            if field.name != "link.href":
                continue
            target = corpus.target(field)
            value, page = corpus.link_identifier(target), target.partition("#")[0]
            other_captures = corpus.capture_counts[page] - (page == own_page)
            if not other_captures or corpus.is_own(value):
                continue
            captures = corpus.targets_of.get(value, [])
            dead = [
                capture for capture in captures if capture != exhibit_id and self._is_dead(capture)
            ]
            if dead or not captures:
                result.add_waiting(exhibit_id, [self._cite.field(field, value)])
            for capture in dead:
                entry = GapEntry(
                    kind="exhibit", exhibit_id=capture, waybackRef=self._archived_copy(value)
                )
                result.add_gap("missing-original", entry)

    def _archived_copy(self, link: str) -> str | None:
        for ref in self._corpus.profile.wayback_refs():
            if self._corpus.link_identifier(link_target(ref.url)) == link:
                return ref.snapshot_url
        return None

    def _is_dead(self, exhibit_id: str) -> bool:
        return (self._corpus.read[exhibit_id].http_status or 0) >= 400
