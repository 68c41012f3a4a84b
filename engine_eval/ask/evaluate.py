"""The jobs of `engine-eval ask`: one Trial or a batch, run or scored again, and an export."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine_eval.ask import journal, keeping, remote, trial
from engine_eval.ask.case.building import FOLDER, CaseChoice, build_case
from engine_eval.ask.journal import Settings, read_record
from engine_eval.ask.options import AskOptions, check_share
from engine_eval.ask.report.model import AskReport
from engine_eval.ask.report.page import write_report
from engine_eval.ask.report.verdict import TrialScore, report_of
from engine_eval.ask.trial import TrialJob
from engine_eval.cases.worlds.seeds import hide_seeds
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.files import read_json, require_version, validated, write_json
from engine_eval.common.folder import claimed, wait_until_free
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.contract.base import Model
from engine_eval.profile import layout
from engine_eval.trials import executors
from engine_eval.trials.batch_plan import BatchPlan, Slot
from engine_eval.trials.executors import BatchOptions

PLAN = "ask-batch.json"
_Start = Callable[[TrialJob], Future[TrialScore]]


class Plan(Model):
    """A batch's Trials. It is written before the first, so that a missing one is known to be missing."""

    format_version: int = journal.FORMAT_VERSION
    settings: Settings
    cases: list[CaseChoice]
    repeats: int


def ask(options: AskOptions, progress: Progress = silent) -> AskReport:
    """Does all that the flags ask for, and writes the report."""
    hide_seeds()
    _require_readers(options)
    jobs, out = options.jobs(), options.out
    with claimed(out):
        # Whatever is wrong with a suite or a file of answers must show before an earlier run is removed.
        jobs = _prepared(trial.with_input(jobs, progress), options)
        if len(jobs) == 1 and options.batch.scheduler is None:
            return report_of(jobs[0].settings, [trial.run_trial(jobs[0], progress)])
        with _starter(options.batch, is_batch=len(jobs) > 1) as start:
            return _pooled(jobs, start, out, progress)


def export(options: AskOptions, folder: Path, progress: Progress = silent) -> CaseChoice:
    """Writes the evidence and the questions into a new or empty folder. Returns which Case they are."""
    _require_readers(options)
    choice, *others = options.cases()
    if others or options.batch.repeats > 1:
        raise EvalError("--export writes one Case; name one world, with no repeats")
    if (
        options.names_an_agent
        or options.answers
        or options.model
        or options.require_grounded is not None
    ):
        raise EvalError(
            "--export only writes the questions, so it takes no flag for an agent or for scoring"
        )
    with private_folder() as scratch:
        build_case(choice, scratch / "case", progress).export(folder)
    return choice


def holds_replies(out: Path) -> bool:
    """Whether `ask` was the last command to store anything in this folder."""
    stored = {
        name for name in (journal.NAME, PLAN, layout.TRIAL, layout.BATCH) if (out / name).is_file()
    }
    return bool(stored) and stored <= {journal.NAME, PLAN}


def rescore(
    out: Path, suite: Path | None, share: float | None, progress: Progress = silent
) -> AskReport:
    """Scores the stored replies again. `suite` is where a user's suite lies now, and `share` a new requirement."""
    check_share(share)
    jobs = _stored_jobs(out)
    if suite and not jobs[0].case.suite:
        raise EvalError(f"--suite: the questions in {out} are a world's")
    settings = (
        jobs[0].settings
        if share is None
        else jobs[0].settings.model_copy(update={"require_grounded": share})
    )
    moved = {"suite": str(suite.resolve())} if suite else {}
    jobs = [replace(job, settings=settings, case=job.case.model_copy(update=moved)) for job in jobs]
    with claimed(out):
        if len(jobs) == 1:
            return report_of(settings, [trial.score_again(jobs[0])])
        with executors.processes(executors.CPUS) as workers:
            return _pooled(
                jobs,
                partial(workers.submit, partial(_in_its_folder, trial.score_again)),
                out,
                progress,
            )


def _require_readers(options: AskOptions) -> None:
    if not options.suite:
        require("ask", "pypdfium2", "python_calamine")


def _stored_jobs(out: Path) -> list[TrialJob]:
    if not (out / PLAN).is_file():
        record = read_record(out / journal.NAME)
        if record is None:
            raise EvalError(f"{out / journal.NAME} is empty; run the command again")
        started = record.started
        return [
            TrialJob(
                out, Slot(started.case.variant, started.repeat), started.case, started.settings
            )
        ]
    data = read_json(out / PLAN)
    require_version(data, journal.FORMAT_VERSION, out / PLAN)
    plan = validated(Plan, data, out / PLAN)
    cases = {case.variant: case for case in plan.cases}
    slots = validated(
        BatchPlan, {"variants": list(cases), "repeats": plan.repeats}, out / PLAN
    ).slots()
    return [TrialJob(out / slot.folder, slot, cases[slot.variant], plan.settings) for slot in slots]


def _prepared(jobs: list[TrialJob], options: AskOptions) -> list[TrialJob]:
    """Removes what this run replaces or sets it aside, and records a batch's plan."""
    out, planned = options.out, {job.out for job in jobs}
    trial_folders = sorted((out / layout.TRIALS).glob("*/"))
    for folder in trial_folders:
        wait_until_free(folder)
    if options.resume:
        _check_resumable(
            jobs, [folder for folder in (out, *trial_folders) if folder not in planned]
        )
    else:
        jobs = _keeping_recordings(jobs, out)
        trial.clear_trial(out)
        shutil.rmtree(out / layout.TRIALS, ignore_errors=True)
    layout.clear_scores(out)
    (out / PLAN).unlink(missing_ok=True)
    if len(jobs) > 1:
        cases = list({job.case.variant: job.case for job in jobs}.values())
        write_json(
            out / PLAN,
            Plan(
                settings=jobs[0].settings, cases=cases, repeats=options.batch.repeats
            ).model_dump(),
        )
    return jobs


def _check_resumable(jobs: Sequence[TrialJob], other_folders: Sequence[Path]) -> None:
    advice = "Give the same flags as before, or leave out --resume to start again"
    for folder in other_folders:
        if (folder / journal.NAME).exists():
            raise EvalError(
                f"cannot resume: the Cases or repeats asked for leave out the Trial in {folder}. {advice}"
            )
    for job in jobs:
        if record := read_record(job.journal_path):
            differences = job.settings.differences(record.started.settings)
            if job.case.model_dump(exclude={"suite"}) != record.started.case.model_dump(
                exclude={"suite"}
            ):
                differences.append("the Case")
            if differences:
                raise EvalError(
                    f"cannot resume: {job.out} differs in {' and '.join(differences)}. {advice}"
                )


def _keeping_recordings(jobs: list[TrialJob], out: Path) -> list[TrialJob]:
    """Sets the folder's run aside if it called a model, or if it is to be replayed."""
    out = out.resolve()
    recordings = [job.recording.resolve() for job in jobs if job.recording]
    is_previous = any(path.is_relative_to(out / keeping.PREVIOUS) for path in recordings)
    is_here = not is_previous and any(path.is_relative_to(out) for path in recordings)
    if not (is_here or keeping.has_called_a_model(out)):
        return jobs
    if is_previous:
        raise EvalError(
            f"--replay: the run in {out} would take the recording's place; give another --out"
        )
    keeping.set_aside(out, (journal.NAME, PLAN, FOLDER, layout.TRIALS, *trial.REPORT_FILES))
    if not is_here:
        return jobs
    moved = (out / keeping.PREVIOUS / path.relative_to(out) for path in recordings)
    return [replace(job, recording=path) for job, path in zip(jobs, moved, strict=True)]


@contextmanager
def _starter(options: BatchOptions, *, is_batch: bool) -> Iterator[_Start]:
    """How to start a Trial: in a process of its own, or with its questions on a cluster."""
    if options.scheduler is None:
        with executors.processes(options.jobs or 1) as local:
            yield partial(local.submit, partial(_in_its_folder, trial.run_trial))
        return
    with (
        executors.cluster(options.scheduler, options.jobs) as cluster,
        executors.threads(cluster.slots) as drivers,
    ):
        run = partial(trial.run_trial, asker=partial(remote.ask_on, cluster))
        yield partial(drivers.submit, partial(_in_its_folder, run) if is_batch else run)


def _in_its_folder(work: Callable[[TrialJob], TrialScore], job: TrialJob) -> TrialScore:
    with claimed(job.out):
        return work(job)


def _pooled(jobs: Sequence[TrialJob], start: _Start, out: Path, progress: Progress) -> AskReport:
    """A failure of ours costs only what its Trial had left to ask, unless it would fail them all."""
    started = {start(job): job for job in jobs}
    scores: dict[Slot, TrialScore] = {}
    progress("Trials", 0, len(jobs))
    for future in as_completed(started):
        job, error = started[future], future.exception()
        if error and executors.stops_all_jobs(error):
            raise error
        scores[job.slot] = (
            trial.give_up(job, str(error) or type(error).__name__) if error else future.result()
        )
        progress("Trials", len(scores), len(jobs))
    report = report_of(jobs[0].settings, [scores[job.slot] for job in jobs])
    if len(jobs) > 1:
        write_report(report, out)
    return report
