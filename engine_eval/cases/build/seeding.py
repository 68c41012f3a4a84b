"""Puts the investigator's declarations into a profile, and makes each run's request."""

from engine_eval.cases.build.ids import Ids
from engine_eval.cases.suite.files import Seed
from engine_eval.cases.suite.load import Suite
from engine_eval.common.errors import EvalError
from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Passage, RunRequest
from engine_eval.profile.ingest import ProfileWriter


def write_seed(writer: ProfileWriter, seed: Seed, ids: Ids) -> None:
    """Writes the Subjects, Notes and other declarations of `seed.toml` into the
    profile's database.
    """

    def exhibit_id(page: str | None) -> str | None:
        return page and ids("page", page)

    subjects = [
        (ids("subject", key), subject.name, subject.kind, subject.detail, exhibit_id(subject.page))
        for key, subject in seed.subjects.items()
    ]
    notes = [
        (ids("note", key), note.text, exhibit_id(note.anchor)) for key, note in seed.notes.items()
    ]
    # Sorted by id, so that the order of the rows tells nothing.
    writer.insert("subjects", sorted(subjects))
    writer.insert("notes", sorted(notes))
    writer.insert("own_identifiers", [(value,) for value in seed.own_identifiers])
    writer.insert("shared_hosts", [(host,) for host in seed.shared_hosts])
    writer.insert("profile_rules", [(rule.platform, rule.prefix) for rule in seed.profile_rules])
    for ref in seed.wayback:
        stamp = ref.timestamp
        archived = (
            f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}T{stamp[8:10]}:{stamp[10:12]}:{stamp[12:]}Z"
        )
        writer.insert(
            "wayback_refs", [(ref.url, f"https://web.archive.org/web/{stamp}/{ref.url}", archived)]
        )


def requests(suite: Suite, case_id: str, ids: Ids) -> dict[str, RunRequest]:
    """The request that an engine is sent for each run of `questions.toml`."""
    by_run = {}
    for name, run in suite.questions.runs.items():
        subjects = [ids("subject", subject) for subject in run.subjects]
        if run.note is None:
            by_run[name] = RunRequest(
                case_id=case_id,
                from_="inquiry",
                inquiry=run.question,
                starting_subject_ids=subjects,
            )
            continue
        text = suite.seed.notes[run.note].text
        before, claim, _ = text.partition(run.passage or text)
        if not claim:
            source = suite.folder / "questions.toml"
            raise EvalError(f"{source}: runs.{name}.passage: the Note does not hold these words")
        passage = Passage(start=utf16_length(before), end=utf16_length(before + claim))
        by_run[name] = RunRequest(
            case_id=case_id,
            from_="note-claim",
            note_id=ids("note", run.note),
            passage=passage,
            subject_ids=subjects,
        )
    return by_run
