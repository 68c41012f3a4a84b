"""The rules `same-field` and `shared-identifier`, which both rest on a `Tie` between a name and an
account.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from engine_eval import GapEntry, SpanView
from engine_eval.builtin.rules.corpus import Corpus, Tie
from engine_eval.builtin.rules.identifiers import describe, fold_spaces, host_of
from engine_eval.builtin.rules.result import CandidateJoint, ResultBuilder


def identifier_candidates(subject: str, result: ResultBuilder) -> Iterator[CandidateJoint]:
    """A Joint for each address or handle of this Subject, and one for each Subject that shares any
    of them.
    """
    corpus = result.corpus
    mine: dict[str, list[Tie]] = defaultdict(list)
    for tie in corpus.ties_by_subject.get(subject, ()):
        if _is_usable(tie, corpus):
            mine[tie.identifier].append(tie)
        else:
            result.add_waiting(subject, _spans(tie, result))
    for identifier, ties in mine.items():
        yield CandidateJoint(
            "same-field",
            (subject,),
            f"{result.name_of(subject)} stands with the {describe(identifier)}.",
            [span for tie in ties for span in _spans(tie, result)],
            [
                span
                for spelling in _spellings(identifier, corpus)
                for span in result.cite.occurrences(spelling)
            ],
            about=identifier,
        )
    yield from _shared_with_others(subject, [tie for ties in mine.values() for tie in ties], result)


def report_namesakes(reached: Collection[str], result: ResultBuilder) -> None:
    """Reports each reached tie whose name fits several Subjects. Its spans wait on all of them."""
    corpus = result.corpus
    reached_ties = (tie for subject in reached for tie in corpus.ties_by_subject.get(subject, ()))
    followed = {corpus.match_key(tie.identifier) for tie in reached_ties}
    for tie in corpus.ties:
        if _is_ambiguous(tie, corpus) and (
            corpus.match_key(tie.identifier) in followed or tie.exhibit_id in reached
        ):
            _wait_on_each(tie.subject_ids, _spans(tie, result), result)


def report_mentions(subject: str, spans: list[SpanView], result: ResultBuilder) -> None:
    """Lists where a Subject is named.

    A name alone makes no Joint, so the spans wait on all who bear it.
    """
    corpus = result.corpus
    bearers = corpus.subjects_by_name.get(fold_spaces(result.name_of(subject)), [])
    if spans and corpus.params.guard_same_name and subject in bearers and len(bearers) > 1:
        _wait_on_each(bearers, spans, result)
    else:
        result.add_waiting(subject, spans)


def _wait_on_each(namesakes: list[str], spans: list[SpanView], result: ResultBuilder) -> None:
    for subject in namesakes:
        result.add_waiting(subject, spans)
    result.add_gap(
        "same-name-unjoined",
        GapEntry(kind="subjects", subject_ids=list(map(result.id_of, namesakes))),
    )


def _shared_with_others(
    subject: str, mine: list[Tie], result: ResultBuilder
) -> Iterator[CandidateJoint]:
    """The rule `shared-identifier`. `mine` has the Subject's usable ties."""
    corpus = result.corpus
    by_key: dict[str, list[Tie]] = defaultdict(list)
    for tie in mine:
        by_key[corpus.match_key(tie.identifier)].append(tie)
    # By the other Subject: the ties of both sides, each with the identifier or host that they
    # share.
    evidence: dict[str, list[tuple[str, Tie]]] = defaultdict(list)
    for key, ties in by_key.items():
        others: dict[str, list[Tie]] = defaultdict(list)
        for tie in corpus.ties_by_match_key[key]:
            if subject not in tie.subject_ids and _is_usable(tie, corpus):
                for other in tie.subject_ids:
                    others[other].append(tie)
        for other, theirs in others.items():
            evidence[other] += [*_in_common(ties, theirs), *_in_common(theirs, ties)]
    for other, found in evidence.items():
        if found:
            pair = tuple(sorted((subject, other)))
            values = " and the ".join(sorted({describe(value) for value, _ in found}))
            yield CandidateJoint(
                "shared-identifier",
                pair,
                f"{' and '.join(map(result.name_of, pair))} each stand with the {values}.",
                [span for _, tie in found for span in _spans(tie, result)],
            )


def _in_common(ties: list[Tie], theirs: list[Tie]) -> Iterator[tuple[str, Tie]]:
    """Each of `ties` that one of `theirs` matches from another Exhibit, with the identifier or host
    shared.

    All the ties have the same match key.
    """
    exhibits: dict[str, set[str]] = defaultdict(set)
    for tie in theirs:
        exhibits[tie.identifier].add(tie.exhibit_id)
    for tie in ties:
        here, lowered = {tie.exhibit_id}, tie.identifier.lower()
        if tie.identifier in exhibits and exhibits[tie.identifier] != here:
            yield tie.identifier, tie
        # Addresses that differ only in letter case are a near match, which proposes nothing, by
        # host either.
        elif any(other.lower() != lowered and held != here for other, held in exhibits.items()):
            yield host_of(tie.identifier) or tie.identifier, tie


def _spellings(identifier: str, corpus: Corpus) -> list[str]:
    """The identifier, and those that differ from it only in letter case."""
    return [
        identifier,
        *(other for other in corpus.spellings.get(identifier.lower(), ()) if other != identifier),
    ]


def _is_ambiguous(tie: Tie, corpus: Corpus) -> bool:
    return corpus.params.guard_same_name and len(tie.subject_ids) > 1


def _is_usable(tie: Tie, corpus: Corpus) -> bool:
    return corpus.may_support(tie.exhibit_id) and not (
        _is_ambiguous(tie, corpus) or corpus.is_common(tie.identifier)
    )


def _spans(tie: Tie, result: ResultBuilder) -> list[SpanView]:
    name = (
        [result.cite.field(tie.name, f"name:{fold_spaces(tie.name.reading)}")] if tie.name else []
    )
    return [*name, result.cite.field(tie.value, tie.identifier)]
