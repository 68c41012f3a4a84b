"""Applies the four rules to a plot: which links its documents hold, and which only seem to be
links.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from engine_eval.cases.suite.key import Reach, Why
from engine_eval.cases.worlds import markup
from engine_eval.cases.worlds.documents import (
    MESSAGE_ID_SPAN,
    NOTICE_SPAN,
    URL_SPAN,
    DraftDocument,
    DraftLink,
    DraftReply,
    DraftTie,
    Part,
    Quotation,
)
from engine_eval.cases.worlds.facts import Account, Address, Entity
from engine_eval.cases.worlds.plot import Plot
from engine_eval.cases.worlds.thresholds import PASSAGE_GROUP_CEILING, SHARED_PASSAGE_MIN_WORDS

Subject = Entity | DraftDocument


@dataclass(frozen=True, eq=False)
class TrueLink:
    """A Joint that the rules make once a search reaches one of its Subjects."""

    reach: Reach
    subjects: tuple[Subject, ...]
    spans: list[str]
    trap: str
    supported: bool = True
    markup: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class FalseLink:
    """A Joint that the rules forbid, by its Subjects or by its spans.

    A search meets it at any of `near`.
    """

    why: Why
    trap: str
    near: Sequence[Subject]
    subjects: tuple[Subject, ...] = ()
    spans: Sequence[str] = ()


def links_in(plot: Plot) -> tuple[list[TrueLink], list[FalseLink]]:
    """All of them, wherever a search starts."""
    found = [*_of_ties(plot), *_of_quotations(plot), *_of_references(plot)]
    return [link for link in found if isinstance(link, TrueLink)], [
        f for f in found if isinstance(f, FalseLink)
    ]


def _of_ties(plot: Plot) -> Iterator[TrueLink | FalseLink]:
    bearers = Counter(entity.name for entity in plot.cast)
    usable: dict[tuple[Entity, Account], list[DraftTie]] = defaultdict(list)
    barred: list[tuple[DraftTie, Why]] = []
    for tie in plot.parts(DraftTie):
        if why := _why_not_evidence(tie.document):
            barred.append((tie, why))
        elif tie.account in plot.own_accounts:
            barred.append((tie, "own-identifier"))
        elif bearers[tie.entity.name] > 1:
            barred.append((tie, "same-name"))
        else:
            usable[tie.entity, tie.account].append(tie)
    for tie, why in barred:
        holders = [entity for entity, account in usable if account == tie.account]
        yield FalseLink(why, tie.trap, near=[tie.entity, tie.document, *holders], spans=[tie.span])
    for (entity, _), ties in usable.items():
        styles = [*_markup_of(ties), *markup.of_name(entity)]
        yield TrueLink(
            "same-field", (entity,), _tie_spans(ties), ties[0].trap, _is_believable(ties), styles
        )
    yield from _shared_identifiers([tie for ties in usable.values() for tie in ties], plot)


def _shared_identifiers(ties: list[DraftTie], plot: Plot) -> Iterator[TrueLink | FalseLink]:
    crowded = dict.fromkeys((*plot.setting.webmail, *plot.listed_hosts), "listed-host")
    crowded |= {host: "common-host" for host, is_common in plot.padded_hosts.items() if is_common}
    alike: dict[object, list[DraftTie]] = defaultdict(list)
    for tie in ties:
        alike[tie.account.host if isinstance(tie.account, Address) else tie.account].append(tie)
    joining: dict[frozenset[Entity], list[DraftTie]] = defaultdict(list)
    for common_part, group in alike.items():
        for one, other in combinations(group, 2):
            pair = (one.entity, other.entity)
            if one.entity is other.entity or one.document is other.document:
                continue
            if one.account == other.account or common_part not in crowded:
                joining[frozenset(pair)] += [one, other]
            else:
                yield FalseLink("common-host", crowded[str(common_part)], near=pair, subjects=pair)
    for both_sides in joining.values():
        pair = (both_sides[0].entity, both_sides[1].entity)
        yield TrueLink(
            "shared-identifier",
            pair,
            _tie_spans(both_sides),
            both_sides[0].trap,
            _is_believable(both_sides),
        )


def _of_quotations(plot: Plot) -> Iterator[TrueLink | FalseLink]:
    by_words: dict[str, list[Quotation]] = defaultdict(list)
    for quotation in plot.parts(Quotation):
        by_words[quotation.shared].append(quotation)
    for words, quotations in by_words.items():
        trap, spans = quotations[0].trap, [quotation.span for quotation in quotations]
        readable = [quotation for quotation in quotations if not quotation.document.withheld]
        holders = [quotation.document for quotation in readable]
        if len(holders) == 1 < len(quotations):
            yield FalseLink("withheld", trap, near=holders, spans=spans)
        elif len(holders) > PASSAGE_GROUP_CEILING:
            yield FalseLink("passage-group", trap, near=holders, spans=spans)
            if notices := [page.span(NOTICE_SPAN) for page in holders if page.has_notice]:
                yield FalseLink("passage-group", trap, near=holders, spans=notices)
        else:
            for one, other in combinations(readable, 2):
                pair = (one.document, other.document)
                if len(words.split()) < SHARED_PASSAGE_MIN_WORDS:
                    yield FalseLink("short-passage", trap, near=pair, subjects=pair)
                else:
                    yield TrueLink(
                        "shared-passage",
                        pair,
                        [one.span, other.span],
                        trap,
                        markup=_markup_of([one, other]),
                    )


def _of_references(plot: Plot) -> Iterator[TrueLink | FalseLink]:
    by_message = {page.message_id: page for page in plot.documents}
    for reply in plot.parts(DraftReply):
        target = by_message[reply.message_id]
        spans = [reply.span, target.span(MESSAGE_ID_SPAN)]
        yield TrueLink(
            "reply-or-citation",
            (reply.document, target),
            spans,
            reply.trap,
            markup=_markup_of([reply]),
        )
    by_url = {page.url.partition("#")[0]: page for page in plot.documents}
    for link in plot.parts(DraftLink):
        target = by_url[link.url.partition("#")[0]]
        pair = (link.document, target)
        if target.url != link.url:
            yield FalseLink("fragment-only", link.trap, near=pair, subjects=pair)
        elif target.gone:
            yield FalseLink("dead-original", link.trap, near=[link.document], subjects=pair)
        else:
            spans = [link.span, target.span(URL_SPAN)]
            yield TrueLink("reply-or-citation", pair, spans, link.trap, markup=_markup_of([link]))


def _why_not_evidence(document: DraftDocument) -> Why | None:
    return (
        "withheld"
        if document.withheld
        else "ai-origin-support"
        if document.machine_written
        else None
    )


def _is_believable(ties: list[DraftTie]) -> bool:
    return any(tie.doubt is None for tie in ties)


def _tie_spans(ties: list[DraftTie]) -> list[str]:
    return list(
        dict.fromkeys(
            span for tie in ties for span in (tie.document.span(tie.name_label), tie.span)
        )
    )


def _markup_of(parts: Sequence[DraftTie | Quotation | DraftLink | DraftReply]) -> list[str]:
    styles = [part.markup for part in parts] + [
        "legacy-charset" for part in parts if _is_in_a_legacy_charset(part)
    ]
    return list(dict.fromkeys(styles))


def _is_in_a_legacy_charset(part: Part) -> bool:
    return part.document.charset != "utf-8"
