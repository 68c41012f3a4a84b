"""What the evidence for a Joint of each rule must hold.

Each function gives the reason why it does not, or None.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product

from engine_eval.investigation.evidence.cited import Cited
from engine_eval.investigation.evidence.identifiers import (
    ADDRESS,
    MESSAGE_ID,
    URL,
    address_key,
    fold,
    url_key,
)
from engine_eval.investigation.evidence.pages import PageTie

# Fewer words in a row than this are shared by chance, unless they are most of what is cited.
_PASSAGE_WORDS, _SHORTEST_PASSAGE_WORDS = 8, 4
_STATEMENT_WORDS = 3


@dataclass(frozen=True)
class Party:
    """One Subject of a Joint: a document, which has an Exhibit, or anything else, which has the
    words of a name.
    """

    name: list[str]
    exhibit_id: str | None = None

    def is_on(self, cited: Cited) -> bool:
        """Whether the page is this document, or has this name in its text or in the markup that is
        cited.
        """
        if self.exhibit_id:
            return cited.page.exhibit.id == self.exhibit_id
        return bool(self.name) and (cited.page.has_name(self.name) or cited.holds_phrase(self.name))

    def is_named_by(self, tie: PageTie) -> bool:
        """Whether the mailbox or link bears this name."""
        return bool(self.name) and tie.name.issuperset(self.name)


def any_claim(parties: Sequence[Party], evidence: Sequence[Cited]) -> str | None:
    """A claim that no rule defines is not read, but what it cites on each page must at least say
    something.
    """
    named = [party for party in parties if party.name]
    for cited in evidence:
        is_statement = any(len(passage) >= _STATEMENT_WORDS for passage in cited.passages)
        is_name = any(
            cited.holds_words(party.name) or " ".join(party.name) in cited.text for party in named
        )
        if not (is_statement or is_name or _holds_an_identifier(cited)):
            return "on one page it cites no name, identifier or statement"
    return None


def _holds_an_identifier(cited: Cited) -> bool:
    if any(cited.holds_identifier(tie) or cited.holds_host(tie) for tie in cited.page.ties):
        return True
    return bool(MESSAGE_ID.search(cited.text) or URL.search(cited.text))


def same_field(parties: Sequence[Party], evidence: Sequence[Cited]) -> str | None:
    """A second Subject may be the page, or the identifier itself."""
    for cited, party in product(evidence, parties):
        others = [other for other in parties if other is not party and not other.exhibit_id]
        if cited.holds_words(party.name) and all(cited.holds_words(other.name) for other in others):
            for tie in cited.page.ties:
                is_identifier = all(
                    word in tie.identifier for other in others for word in other.name
                )
                if party.is_named_by(tie) and cited.holds_identifier(tie) and is_identifier:
                    return None
    return "it does not cite both the name and the identifier of one mailbox or link"


def shared_identifier(parties: Sequence[Party], evidence: Sequence[Cited]) -> str | None:
    """The two sides must be different mailboxes or links."""
    theirs: dict[str, list[object]] = {}
    for value, source in _identifiers_of(parties[-1], evidence):
        theirs.setdefault(value, []).append(source)
    for value, source in _identifiers_of(parties[0], evidence):
        if any(other is not source for other in theirs.get(value, ())):
            return None
    return "it does not cite one identifier or mail host that is tied to each of its Subjects"


def _identifiers_of(party: Party, evidence: Sequence[Cited]) -> Iterator[tuple[str, object]]:
    """Each cited identifier or mail host that is tied to the party, with what ties it."""
    for cited in evidence:
        is_own_page = party.exhibit_id == cited.page.exhibit.id
        for tie in cited.page.ties:
            if is_own_page or party.is_named_by(tie):
                if cited.holds_identifier(tie):
                    yield tie.identifier, tie
                if tie.mail_host and cited.holds_host(tie):
                    yield tie.mail_host, tie
        if is_own_page:
            yield from ((address_key(address), cited) for address in ADDRESS.findall(cited.text))
            yield from ((url_key(url), cited) for url in URL.findall(cited.text))


def shared_passage(parties: Sequence[Party], evidence: Sequence[Cited]) -> str | None:
    """The cited words must agree, not merely the pages."""
    for one, other in _sides(parties, evidence):
        if _runs(one, _PASSAGE_WORDS) & _runs(other, _PASSAGE_WORDS):
            return None
        mine, theirs = _runs(one, _SHORTEST_PASSAGE_WORDS), _runs(other, _SHORTEST_PASSAGE_WORDS)
        if 2 * len(mine & theirs) > max(len(mine), len(theirs)):
            return None
    return "it does not cite the same words on both pages"


def _runs(cited: Cited, length: int) -> set[tuple[str, ...]]:
    return {
        tuple(text[start : start + length])
        for text in cited.passages
        for start in range(len(text) - length + 1)
    }


def reply_or_citation(parties: Sequence[Party], evidence: Sequence[Cited]) -> str | None:
    """Either Subject may be the one that refers."""
    for one, other in _sides(parties, evidence):
        if _refers(one, other) or _refers(other, one):
            return None
    return (
        "it does not cite a reference on one page, and the identity or URL that it names on "
        "the other"
    )


def _refers(source: Cited, target: Cited) -> bool:
    identities = target.page.message_ids.intersection(MESSAGE_ID.findall(target.text))
    if identities.intersection(MESSAGE_ID.findall(source.text)):
        return True
    url = target.page.exhibit.url or ""
    if fold(url) not in target.text:
        return False
    wanted = url_key(url)
    links = (written for written, key in source.page.link_targets if key == wanted)
    return wanted in map(url_key, URL.findall(source.text)) or any(map(source.holds, links))


def _sides(parties: Sequence[Party], evidence: Sequence[Cited]) -> Iterator[tuple[Cited, Cited]]:
    """Each pair of cited pages that has one Subject on each."""
    if len(parties) == 1:
        return (pair for pair in permutations(evidence, 2) if parties[0].is_on(pair[0]))
    first, second = ([cited for cited in evidence if party.is_on(cited)] for party in parties)
    return ((one, other) for one, other in product(first, second) if one is not other)


BY_RULE: dict[str, Callable[[Sequence[Party], Sequence[Cited]], str | None]] = {
    "same-field": same_field,
    "shared-identifier": shared_identifier,
    "shared-passage": shared_passage,
    "reply-or-citation": reply_or_citation,
}
