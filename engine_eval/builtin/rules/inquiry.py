"""An inquiry: apply the rules outward from the starting Subjects, as far as the follow depth."""

from collections.abc import Iterator

from engine_eval.builtin.rules.dates import lacks_a_date
from engine_eval.builtin.rules.notes import check_notes, found_by
from engine_eval.builtin.rules.passages import Passages
from engine_eval.builtin.rules.paths import add_paths
from engine_eval.builtin.rules.references import References
from engine_eval.builtin.rules.result import Link, Result
from engine_eval.builtin.rules.ties import links_by_identifier, surface_mentions, surface_namesakes


def answer_inquiry(question: str, passages: Passages, result: Result) -> None:
    mentions = {subject: list(result.cite.mentions(result.name_of(subject))) for subject in result.starting}
    found = [*(span for spans in mentions.values() for span in spans), *found_by(question, result)]
    references = References(result)
    frontier = {*result.starting, *(span.exhibit_id for span in found)}
    reached: set[str] = set()
    for _ in range(result.corpus.params.follow_depth):
        reached |= frontier
        links = list(_links(sorted(frontier), passages, references, result))
        for link in links:
            result.propose(link)
        frontier = {subject for link in links for subject in link.subjects} - reached
    joined = {subject_id for joint in result.joints.values() for subject_id in joint.subject_ids}
    for subject, spans in mentions.items():
        if result.id_of(subject) not in joined:
            surface_mentions(subject, spans, result)
    surface_namesakes(reached, result)
    check_notes(result)
    add_paths(result)
    for exhibit_id in sorted({span.exhibit_id for joint in result.joints.values() for span in joint.support}):
        if lacks_a_date(result.cite.html(exhibit_id)):
            result.gap("missing-date", kind="exhibit", exhibit_id=exhibit_id)


def _links(frontier: list[str], passages: Passages, references: References, result: Result) -> Iterator[Link]:
    documents = [subject for subject in frontier if subject in result.corpus.read]
    for subject in frontier:
        yield from references.links(subject) if subject in result.corpus.read else links_by_identifier(subject, result)
    yield from passages.links(documents, result)
