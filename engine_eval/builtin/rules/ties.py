"""The rules `same-field` and `shared-identifier`."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from engine_eval import SpanView
from engine_eval.builtin.rules.corpus import Corpus, Tie
from engine_eval.builtin.rules.identifiers import folded, host_of, shown
from engine_eval.builtin.rules.result import Link, Result


def links_by_identifier(subject: str, result: Result) -> Iterator[Link]:
    corpus = result.corpus
    mine: dict[str, list[Tie]] = defaultdict(list)
    for tie in corpus.ties_of.get(subject, ()):
        if _is_usable(tie, corpus):
            mine[tie.identifier].append(tie)
        else:
            result.wait(subject, _spans(tie, result))
    for identifier, ties in mine.items():
        yield Link(
            "same-field",
            (subject,),
            f"{result.name_of(subject)} stands with the {shown(identifier)}.",
            [span for tie in ties for span in _spans(tie, result)],
            [span for spelling in _spellings(identifier, corpus) for span in result.cite.occurrences(spelling)],
            about=identifier,
        )
    yield from _shared(subject, [tie for ties in mine.values() for tie in ties], result)


def surface_namesakes(reached: Collection[str], result: Result) -> None:
    """A span that could be about either of two Subjects waits on both."""
    corpus = result.corpus
    followed = {corpus.meeting_point(tie.identifier) for s in reached for tie in corpus.ties_of.get(s, ())}
    for tie in corpus.ties:
        if _is_ambiguous(tie, corpus) and (
            corpus.meeting_point(tie.identifier) in followed or tie.exhibit_id in reached
        ):
            _wait_on_each(tie.subject_ids, _spans(tie, result), result)


def surface_mentions(subject: str, spans: list[SpanView], result: Result) -> None:
    """A name alone makes no Joint. It waits on everyone who bears it."""
    corpus = result.corpus
    bearers = corpus.named.get(folded(result.name_of(subject)), ())
    if spans and corpus.params.guard_same_name and subject in bearers and len(bearers) > 1:
        _wait_on_each(bearers, spans, result)
    else:
        result.wait(subject, spans)


def _wait_on_each(namesakes: tuple[str, ...], spans: list[SpanView], result: Result) -> None:
    for subject in namesakes:
        result.wait(subject, spans)
    result.gap("same-name-unjoined", kind="subjects", subject_ids=list(map(result.id_of, namesakes)))


def _shared(subject: str, mine: list[Tie], result: Result) -> Iterator[Link]:
    corpus = result.corpus
    at: dict[str, list[Tie]] = defaultdict(list)
    for tie in mine:
        at[corpus.meeting_point(tie.identifier)].append(tie)
    pairs: dict[str, list[tuple[str, Tie]]] = defaultdict(list)
    for point, ties in at.items():
        others: dict[str, list[Tie]] = defaultdict(list)
        for tie in corpus.ties_at[point]:
            if subject not in tie.subject_ids and _is_usable(tie, corpus):
                for other in tie.subject_ids:
                    others[other].append(tie)
        for other, theirs in others.items():
            pairs[other] += [*_in_common(ties, theirs), *_in_common(theirs, ties)]
    for other, found in pairs.items():
        if found:
            pair = tuple(sorted((subject, other)))
            values = " and the ".join(sorted({shown(value) for value, _ in found}))
            yield Link(
                "shared-identifier",
                pair,
                f"{' and '.join(map(result.name_of, pair))} each stand with the {values}.",
                [span for _, tie in found for span in _spans(tie, result)],
            )


def _in_common(ties: list[Tie], theirs: list[Tie]) -> Iterator[tuple[str, Tie]]:
    """Each tie that one of `theirs` answers from another Exhibit, with what they share. All have one meeting point."""
    exhibits: dict[str, set[str]] = defaultdict(set)
    for tie in theirs:
        exhibits[tie.identifier].add(tie.exhibit_id)
    for tie in ties:
        here, lowered = {tie.exhibit_id}, tie.identifier.lower()
        if exhibits.get(tie.identifier, here) != here:
            yield tie.identifier, tie
        # Addresses that differ only in letter case are a near match, which proposes nothing, by host either.
        elif any(other.lower() != lowered and held != here for other, held in exhibits.items()):
            yield host_of(tie.identifier) or tie.identifier, tie


def _spellings(identifier: str, corpus: Corpus) -> list[str]:
    """The identifier, and those that differ from it only in letter case."""
    return [identifier, *(other for other in corpus.respelt.get(identifier.lower(), ()) if other != identifier)]


def _is_ambiguous(tie: Tie, corpus: Corpus) -> bool:
    return corpus.params.guard_same_name and len(tie.subject_ids) > 1


def _is_usable(tie: Tie, corpus: Corpus) -> bool:
    return corpus.may_support(tie.exhibit_id) and not (_is_ambiguous(tie, corpus) or corpus.is_common(tie.identifier))


def _spans(tie: Tie, result: Result) -> list[SpanView]:
    name = [result.cite.field(tie.name, f"name:{folded(tie.name.reading)}")] if tie.name else []
    return [*name, result.cite.field(tie.value, tie.identifier)]
