"""An inquiry: apply the rules outward from the starting Subjects, as far as the follow depth."""

from collections.abc import Iterator

from engine_eval import GapEntry
from engine_eval.builtin.rules.dates import lacks_a_date
from engine_eval.builtin.rules.notes import check_notes, spans_named_in
from engine_eval.builtin.rules.passages import Passages
from engine_eval.builtin.rules.paths import add_paths
from engine_eval.builtin.rules.replies_and_links import RepliesAndLinks
from engine_eval.builtin.rules.result import CandidateJoint, ResultBuilder
from engine_eval.builtin.rules.shared_identifiers import (
    identifier_candidates,
    report_mentions,
    report_namesakes,
)


def answer_inquiry(question: str, passages: Passages, result: ResultBuilder) -> None:
    """Adds the Joints, paths and gaps for one question to `result`.

    The search is breadth-first. It starts from the starting Subjects, and from each page that names
    one of them or holds something that the question quotes. Each round applies the rules to the
    Subjects that are new.
    """
    mentions = {
        subject: list(result.cite.mentions(result.name_of(subject))) for subject in result.starting
    }
    found = [span for spans in mentions.values() for span in spans]
    found += spans_named_in(question, result)
    replies = RepliesAndLinks(result)
    frontier = {*result.starting, *(span.exhibit_id for span in found)}
    reached: set[str] = set()
    for _ in range(result.corpus.params.follow_depth):
        reached |= frontier
        candidates = list(_candidates(sorted(frontier), passages, replies, result))
        for candidate in candidates:
            result.propose(candidate)
        frontier = {subject for candidate in candidates for subject in candidate.subjects} - reached
    joined = {subject_id for joint in result.joints.values() for subject_id in joint.subject_ids}
    for subject, spans in mentions.items():
        if result.id_of(subject) not in joined:
            report_mentions(subject, spans, result)
    report_namesakes(reached, result)
    check_notes(result)
    add_paths(result)
    cited = {span.exhibit_id for joint in result.joints.values() for span in joint.support}
    for exhibit_id in sorted(cited):
        if lacks_a_date(result.cite.html(exhibit_id)):
            result.add_gap("missing-date", GapEntry(kind="exhibit", exhibit_id=exhibit_id))


def _candidates(
    frontier: list[str], passages: Passages, replies: RepliesAndLinks, result: ResultBuilder
) -> Iterator[CandidateJoint]:
    """What the four rules find for these Subjects.

    Two rules apply to documents, and two to the others.
    """
    documents = [subject for subject in frontier if subject in result.corpus.read]
    for subject in frontier:
        if subject in result.corpus.read:
            yield from replies.candidates(subject)
        else:
            yield from identifier_candidates(subject, result)
    yield from passages.candidates(documents, result)
