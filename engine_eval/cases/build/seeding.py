"""Puts the investigator's declarations into a profile, and words the runs' requests."""

from engine_eval.cases.build.ids import Ids
from engine_eval.cases.suite.files import Seed
from engine_eval.cases.suite.load import Suite
from engine_eval.common.errors import EvalError
from engine_eval.common.text import utf16_length
from engine_eval.contract.models import RunRequest
from engine_eval.profile.ingest import ProfileWriter


def write_seed(writer: ProfileWriter, seed: Seed, ids: Ids) -> None:
    def exhibit(page: str | None) -> str | None:
        return page and ids("page", page)

    # Sorted by id, so that the order of the rows tells nothing.
    subjects = [(ids("subject", key), s.name, s.kind, s.detail, exhibit(s.page)) for key, s in seed.subjects.items()]
    writer.insert("subjects", sorted(subjects))
    writer.insert("notes", sorted((ids("note", key), n.text, exhibit(n.anchor)) for key, n in seed.notes.items()))
    writer.insert("own_identifiers", [(value,) for value in seed.own_identifiers])
    writer.insert("shared_hosts", [(host,) for host in seed.shared_hosts])
    writer.insert("profile_rules", [(rule.platform, rule.prefix) for rule in seed.profile_rules])
    for ref in seed.wayback:
        stamp = ref.timestamp
        archived = f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}T{stamp[8:10]}:{stamp[10:12]}:{stamp[12:]}Z"
        writer.insert("wayback_refs", [(ref.url, f"https://web.archive.org/web/{stamp}/{ref.url}", archived)])


def requests(suite: Suite, case_id: str, ids: Ids) -> dict[str, RunRequest]:
    worded = {}
    for name, run in suite.questions.runs.items():
        subjects = [ids("subject", subject) for subject in run.subjects]
        request: dict[str, object] = {"from": "inquiry", "inquiry": run.question, "startingSubjectIds": subjects}
        if run.note is not None:
            text = suite.seed.notes[run.note].text
            before, passage, _ = text.partition(run.passage or text)
            if not passage:
                raise EvalError(
                    f"{suite.folder / 'questions.toml'}: runs.{name}.passage: the Note does not hold these words"
                )
            request = {
                "from": "note-claim",
                "noteId": ids("note", run.note),
                "passage": {"start": utf16_length(before), "end": utf16_length(before + passage)},
                "subjectIds": subjects,
            }
        worded[name] = RunRequest.model_validate({"caseId": case_id, **request})
    return worded
