"""One Trial in its folder: its Case is made, its questions are asked or its answers read, and it is scored."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.ask import answers_file, journal
from engine_eval.ask.asking import BREAKDOWNS_IN_A_ROW, ask_all
from engine_eval.ask.case.building import FOLDER, CaseChoice, QuestionCase, build_case, stored_world
from engine_eval.ask.gateway.exchanges import ModelSource
from engine_eval.ask.gateway.upstream import api_keys
from engine_eval.ask.journal import Event, Journal, Record, Settings, Started, Stopped, read_record
from engine_eval.ask.report.page import QuestionViews, write_report
from engine_eval.ask.report.verdict import TrialScore, report_of
from engine_eval.ask.scoring.score import score_trial
from engine_eval.cases.worlds.questions.folder import question_ids
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.host.system import System, SystemOptions
from engine_eval.trials.batch_plan import Slot

REPORT_FILES = ("report.json", "report.html", answers_file.NAME)
_CUT_SHORT = "the run was cut short"


@dataclass(frozen=True)
class TrialJob:
    """All that a Trial needs. It has an `agent`, or else a file of `answers`."""

    out: Path
    slot: Slot
    case: CaseChoice
    settings: Settings
    agent: SystemOptions | None = None
    answers: Path | None = None
    # What that file held. It is read first, as it may lie in the output folder.
    answered: Sequence[Event] = ()
    base_url: str | None = None
    # The journal to replay.
    recording: Path | None = None
    max_tokens: int | None = None
    # The output folder of the whole command, which the agent must not read.
    batch: Path | None = None
    # A user's suite, if it has been read already.
    suite: QuestionCase | None = None

    @property
    def journal_path(self) -> Path:
        """Where its journal is."""
        return self.out / journal.NAME


# Asks the questions that a job's journal lacks, here or elsewhere.
Asker = Callable[[TrialJob, QuestionCase, Progress], None]


def with_input(jobs: Sequence[TrialJob], progress: Progress = silent) -> list[TrialJob]:
    """The jobs, with their suite and their file of answers read. It changes nothing on disk."""
    first = jobs[0]
    suite = build_case(first.case, first.out / FOLDER, progress) if first.case.suite else None
    ids = (
        [each.id for each in suite.key.questions]
        if suite
        else question_ids(first.case.questions or 0)
    )
    answered = answers_file.read_answers(first.answers, ids) if first.answers else []
    return [replace(job, suite=suite, answered=answered) for job in jobs]


def ask_here(job: TrialJob, case: QuestionCase, progress: Progress = silent) -> None:
    """Runs the agent on this machine."""
    assert job.agent
    record = read_record(job.journal_path)
    assert record
    source = None
    if job.base_url or job.recording:
        source = ModelSource(job.base_url, _recording(job, case), job.max_tokens)
    secret = [Path(path) for path in (job.out, job.batch, job.case.suite, job.recording) if path]
    with Journal(job.journal_path, api_keys()) as written:
        ask_all(
            System("agent", job.agent, default="key"),
            case,
            source,
            written,
            record,
            secret,
            progress,
        )


def run_trial(job: TrialJob, progress: Progress = silent, asker: Asker = ask_here) -> TrialScore:
    """Goes on from the folder's journal, if it has one. The caller has claimed the folder."""
    case = open_trial(job, progress)
    if job.agent:
        asker(job, case, progress)
    return score_stored(job, case)


def open_trial(job: TrialJob, progress: Progress = silent) -> QuestionCase:
    """Makes the Case, and starts or resumes the journal."""
    earlier = read_record(job.journal_path)
    case = _resumed_case(job, earlier, progress) if earlier else _new_case(job, progress)
    started = Started(
        settings=job.settings, case=job.case, case_hash=case.content_hash, repeat=job.slot.repeat
    )
    started.is_replay = job.recording is not None
    for name in REPORT_FILES:
        (job.out / name).unlink(missing_ok=True)
    with Journal(job.journal_path, api_keys()) as written:
        for event in (started, *job.answered):
            written.write(event)
    return case


def give_up(job: TrialJob, cause: str) -> TrialScore:
    """Scores what a Trial had done before it failed, so that its other questions stay in the denominators."""
    case = open_trial(job)
    with Journal(job.journal_path, api_keys()) as written:
        written.write(Stopped(cause=cause))
    return score_stored(job, case)


def score_again(job: TrialJob) -> TrialScore:
    """Scores what is stored. A Trial that was never started stays in the denominators."""
    record = read_record(job.journal_path)
    return score_stored(job, stored_case(job, record)) if record else give_up(job, _CUT_SHORT)


def stored_case(job: TrialJob, record: Record, progress: Progress = silent) -> QuestionCase:
    """The Case that the journal's questions came from. A user's suite is read again, with today's key."""
    suite = job.case.suite
    case = _new_case(job, progress) if suite else stored_world(job.out / FOLDER)
    if case.content_hash == record.started.case_hash:
        return case
    if suite:
        raise EvalError(
            f"{suite}: its documents or questions are not those that were asked about in {job.out}"
        )
    raise UntrustedError(
        f"{job.out / FOLDER}: the evidence or the questions have changed since they were asked"
    )


def score_stored(job: TrialJob, case: QuestionCase) -> TrialScore:
    """Scores the folder's journal, and writes its report."""
    record = read_record(job.journal_path)
    assert record
    if not record.stopped and job.settings.code_hash and _was_cut_short(record, case):
        record.stopped = _CUT_SHORT
    scoring = score_trial(case, record, job.slot)
    answers_file.write_answers(job.out, record)
    questions = QuestionViews(scoring, case.evidence, record).worst_first()
    write_report(report_of(job.settings, [scoring.score]), job.out, questions)
    return scoring.score


def clear_trial(folder: Path) -> None:
    """Removes all that an earlier Trial stored."""
    for name in (*REPORT_FILES, journal.NAME):
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / FOLDER, ignore_errors=True)


def _new_case(job: TrialJob, progress: Progress) -> QuestionCase:
    return job.suite or build_case(job.case, job.out / FOLDER, progress)


def _resumed_case(job: TrialJob, record: Record, progress: Progress) -> QuestionCase:
    """A world's files are not synced to the disk. If a power cut damaged them, the world is drawn again."""
    try:
        return stored_case(job, record, progress)
    except EvalError:
        if job.case.suite:
            raise
        with private_folder(job.out) as new:
            if (
                build_case(job.case, new / FOLDER, progress).content_hash
                != record.started.case_hash
            ):
                raise
            shutil.rmtree(job.out / FOLDER, ignore_errors=True)
            (new / FOLDER).rename(job.out / FOLDER)
    return stored_case(job, record, progress)


def _was_cut_short(record: Record, case: QuestionCase) -> bool:
    """Whether questions are left for another reason than that the agent kept breaking down."""
    last = [attempt.replied for attempt in record.finished.values()][-BREAKDOWNS_IN_A_ROW:]
    gave_up = len(last) == BREAKDOWNS_IN_A_ROW and all(
        replied and replied.breakdown for replied in last
    )
    return len(record.finished) < len(case.key.questions) and not gave_up


def _recording(job: TrialJob, case: QuestionCase) -> Record | None:
    recording = read_record(job.recording) if job.recording else None
    if recording and recording.started.case_hash != case.content_hash:
        raise EvalError(
            f"{job.recording}: it was recorded on other questions; give the flags that it was made with"
        )
    return recording
