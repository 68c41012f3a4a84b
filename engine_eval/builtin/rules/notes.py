"""Notes can raise a claim, and never support one."""

import re
from collections.abc import Iterator

from engine_eval import Note, Producer, RunRequest, SpanView
from engine_eval.builtin.rules.citing import phrase_pattern, quoted_phrases, utf16
from engine_eval.builtin.rules.identifiers import urls_in
from engine_eval.builtin.rules.result import Link, Result


def answer_note_claim(request: RunRequest, result: Result) -> None:
    note = next((note for note in _open_notes(result) if note.id == request.note_id), None)
    if note is None or request.passage is None or not result.starting:
        return
    start, end = request.passage.start, request.passage.end
    claim = utf16(note.text)[2 * start : 2 * end].decode("utf-16-le", "replace")
    link = Link(
        "note", tuple(result.starting[:2]), claim, [], list(found_by(claim, result)), f"{note.id} {start} {end}"
    )
    joint = result.propose(link, Producer(kind="operator", note_id=note.id))
    result.gap("claim-without-support", kind="joint", joint_id=joint.id)


def found_by(text: str, result: Result) -> Iterator[SpanView]:
    """Where the Exhibits hold the identifiers and quoted phrases of a question or claim."""
    corpus = result.corpus
    for identifier in corpus.accounts.in_prose(text):
        if identifier not in corpus.own:
            yield from result.cite.occurrences(identifier)
    urls = [url for url in urls_in(text) if corpus.own.isdisjoint([corpus.link(url), *corpus.accounts.in_prose(url)])]
    if phrases := quoted_phrases(text) + urls:
        yield from (span for _, span in result.cite.mentions(phrases, re.IGNORECASE))


def check_notes(result: Result) -> None:
    """Reports each Note that names a starting Subject and quotes what its anchor lacks."""
    for note in _open_notes(result):
        anchor = note.anchor_exhibit_id
        named = [subject for subject in result.starting if phrase_pattern(result.name_of(subject)).search(note.text)]
        if not named or anchor is None or anchor not in result.corpus.read:
            continue
        text = result.cite.text(anchor)
        if not all(phrase_pattern(quote, re.IGNORECASE).search(text) for quote in quoted_phrases(note.text)):
            result.gap("claim-without-support", kind="subjects", subject_ids=list(map(result.id_of, named)))
            result.gap("claim-without-support", kind="exhibit", exhibit_id=anchor)


def _open_notes(result: Result) -> list[Note]:
    withheld = {exhibit.id for exhibit in result.corpus.withheld}
    return [note for note in result.corpus.profile.notes() if note.anchor_exhibit_id not in withheld]
