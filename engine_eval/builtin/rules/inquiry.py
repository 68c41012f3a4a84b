"""An inquiry: apply the rules outward from the starting Subjects, as far as the follow depth."""

from collections.abc import Iterator

from engine_eval.builtin.rules.dates import lacks_a_date
from engine_eval.builtin.rules.notes import check_notes, found_by
from engine_eval.builtin.rules.passages import Passages
from engine_eval.builtin.rules.paths import add_paths
from engine_eval.builtin.rules.references import links_by_reference
from engine_eval.builtin.rules.result import Link, Result
from engine_eval.builtin.rules.ties import links_by_identifier, surface_namesakes


def answer_inquiry(question: str, passages: Passages, result: Result) -> None:
    names = {subject: result.name_of(subject) for subject in result.starting}
    mentions = list(result.cite.mentions(sorted(set(names.values()))))
    found = [span for _, span in mentions] + list(found_by(question, result))
    frontier = {*result.starting, *(span.exhibit_id for span in found)}
    reached: set[str] = set()
    for _ in range(result.corpus.params.follow_depth):
        reached |= frontier
        links = list(_links(sorted(frontier), passages, result))
        for link in links:
            result.propose(link)
        frontier = {subject for link in links for subject in link.subjects} - reached
    joined = {subject_id for joint in result.joints.values() for subject_id in joint.subject_ids}
    for subject, name in names.items():
        if result.id_of(subject) not in joined:
            result.wait(subject, (span for mentioned, span in mentions if mentioned == name))
    surface_namesakes(reached, result)
    check_notes(result)
    add_paths(result)
    for exhibit_id in sorted({span.exhibit_id for joint in result.joints.values() for span in joint.support}):
        if lacks_a_date(result.cite.html(exhibit_id)):
            result.gap("missing-date", kind="exhibit", exhibit_id=exhibit_id)


def _links(frontier: list[str], passages: Passages, result: Result) -> Iterator[Link]:
    documents = [subject for subject in frontier if subject in result.corpus.read]
    for subject in frontier:
        rule = links_by_reference if subject in result.corpus.read else links_by_identifier
        yield from rule(subject, result)
    yield from passages.links(documents, result)
