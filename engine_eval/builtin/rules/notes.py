"""Notes can raise a claim, and never support one."""

import re
from collections.abc import Iterator

from engine_eval import GapEntry, Note, Producer, RunRequest, SpanView
from engine_eval.builtin.rules.citing import utf16, utf16_length
from engine_eval.builtin.rules.identifiers import MESSAGE_ID, is_identifier, link_target, urls_in
from engine_eval.builtin.rules.phrases import find_phrase, quoted_phrases
from engine_eval.builtin.rules.result import CandidateJoint, ResultBuilder


def answer_note_claim(request: RunRequest, result: ResultBuilder) -> None:
    """Proposes the Note's passage as a Joint with no support, and attaches related spans as
    unreviewed.
    """
    if all(note.id != request.note_id for note in result.corpus.profile.notes()):
        raise ValueError(f"the Case has no Note with the id {request.note_id}")
    note = next((note for note in _open_notes(result) if note.id == request.note_id), None)
    if note is None or request.passage is None or not result.starting:
        return
    start, end = request.passage.start, request.passage.end
    if not 0 <= start < end <= utf16_length(note.text):
        raise ValueError(f"Note {note.id} has no passage from {start} to {end}")
    claim = utf16(note.text)[2 * start : 2 * end].decode("utf-16-le", "replace")
    related = list(spans_named_in(claim, result))
    subjects = tuple(result.starting[:2])
    candidate = CandidateJoint(
        "note", subjects, claim, support=[], unreviewed=related, about=f"{note.id} {start} {end}"
    )
    joint = result.propose(candidate, Producer(kind="operator", note_id=note.id))
    result.add_gap("claim-without-support", GapEntry(kind="joint", joint_id=joint.id))


def spans_named_in(text: str, result: ResultBuilder) -> Iterator[SpanView]:
    """Where the Exhibits hold the identifiers and quoted phrases of a question or claim."""
    corpus = result.corpus
    urls = [corpus.link_identifier(link_target(url)) for url in urls_in(text)]
    messages = [f"message:{message}" for message in MESSAGE_ID.findall(text)]
    for identifier in dict.fromkeys([*corpus.accounts.in_prose(text), *urls, *messages]):
        if not corpus.is_own(identifier):
            yield from result.cite.occurrences(identifier)
    # An identifier in quotation marks is still an identifier, and may be the investigator's own.
    yield from result.cite.quotations(
        [phrase for phrase in quoted_phrases(text) if not is_identifier(phrase)]
    )


def check_notes(result: ResultBuilder) -> None:
    """Reports each Note that names a starting Subject and quotes what its anchor lacks."""
    for note in _open_notes(result):
        anchor = note.anchor_exhibit_id
        named = [
            subject
            for subject in result.starting
            if find_phrase(result.name_of(subject), note.text)
        ]
        if not named or anchor is None or anchor not in result.corpus.read:
            continue
        text = result.cite.text(anchor)
        if not all(find_phrase(quote, text, re.IGNORECASE) for quote in quoted_phrases(note.text)):
            result.add_gap(
                "claim-without-support",
                GapEntry(kind="subjects", subject_ids=list(map(result.id_of, named))),
            )
            result.add_gap("claim-without-support", GapEntry(kind="exhibit", exhibit_id=anchor))


def _open_notes(result: ResultBuilder) -> list[Note]:
    """The Notes that are not anchored to a withheld Exhibit."""
    withheld = {exhibit.id for exhibit in result.corpus.withheld}
    return [
        note for note in result.corpus.profile.notes() if note.anchor_exhibit_id not in withheld
    ]
