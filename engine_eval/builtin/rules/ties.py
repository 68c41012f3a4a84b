"""The rules `same-field` and `shared-identifier`."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from engine_eval import SpanView
from engine_eval.builtin.rules.corpus import Corpus, Tie
from engine_eval.builtin.rules.identifiers import host_of, shown
from engine_eval.builtin.rules.result import Link, Result


def links_by_identifier(subject: str, result: Result) -> Iterator[Link]:
    corpus = result.corpus
    mine: dict[str, list[Tie]] = defaultdict(list)
    for tie in corpus.ties:
        if subject in tie.subject_ids and _is_usable(tie, corpus):
            mine[tie.identifier].append(tie)
        elif subject in tie.subject_ids:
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
    followed = {tie.identifier for tie in corpus.ties if any(subject in reached for subject in tie.subject_ids)}
    for tie in corpus.ties:
        if _is_ambiguous(tie, corpus) and (tie.identifier in followed or tie.exhibit_id in reached):
            for subject in tie.subject_ids:
                result.wait(subject, _spans(tie, result))
            result.gap("same-name-unjoined", kind="subjects", subject_ids=list(map(result.id_of, tie.subject_ids)))


def _shared(subject: str, mine: list[Tie], result: Result) -> Iterator[Link]:
    corpus = result.corpus
    pairs: dict[str, list[tuple[str, Tie, Tie]]] = defaultdict(list)
    for theirs in corpus.ties:
        if subject in theirs.subject_ids or not _is_usable(theirs, corpus):
            continue
        for tie in mine:
            if tie.exhibit_id != theirs.exhibit_id and (value := _in_common(tie, theirs, corpus)):
                for other in theirs.subject_ids:
                    pairs[other].append((value, tie, theirs))
    for other, found in pairs.items():
        pair = tuple(sorted((subject, other)))
        values = " and the ".join(sorted({shown(value) for value, _, _ in found}))
        yield Link(
            "shared-identifier",
            pair,
            f"{' and '.join(map(result.name_of, pair))} each stand with the {values}.",
            [span for _, *sides in found for tie in sides for span in _spans(tie, result)],
        )


def _in_common(one: Tie, other: Tie, corpus: Corpus) -> str | None:
    if one.identifier == other.identifier:
        return one.identifier
    # Addresses that differ only in letter case are a near match, which proposes nothing, by host either.
    host = host_of(one.identifier)
    if host and host == host_of(other.identifier) and one.identifier.lower() != other.identifier.lower():
        return None if corpus.is_common(host) else host
    return None


def _spellings(identifier: str, corpus: Corpus) -> list[str]:
    """The identifier, and those that differ from it only in letter case."""
    return [identifier, *(other for other in corpus.respelt.get(identifier.lower(), ()) if other != identifier)]


def _is_ambiguous(tie: Tie, corpus: Corpus) -> bool:
    return corpus.params.guard_same_name and len(tie.subject_ids) > 1


def _is_usable(tie: Tie, corpus: Corpus) -> bool:
    return corpus.may_support(tie.exhibit_id) and not (_is_ambiguous(tie, corpus) or corpus.is_common(tie.identifier))


def _spans(tie: Tie, result: Result) -> list[SpanView]:
    name = [result.cite.field(tie.name)] if tie.name else []
    return [*name, result.cite.field(tie.value, tie.identifier)]
