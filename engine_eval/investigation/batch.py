"""Several Trials as one batch: run them side by side, resume them, or score them again."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine_eval.cases.opening import CaseOptions
from engine_eval.cases.resolved_key import Track
from engine_eval.cases.suite.key import KeyFile
from engine_eval.cases.worlds.as_suite import world_suite
from engine_eval.cases.worlds.seeds import seed_of
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.folder import claimed, wait_until_free
from engine_eval.common.progress import Progress, silent
from engine_eval.investigation import remote, single
from engine_eval.investigation.batch_entries import batch_report, scored_entry, unscored_entry
from engine_eval.investigation.report.model import BuiltBatch, RunReport
from engine_eval.investigation.single import TrialJob
from engine_eval.profile import layout
from engine_eval.trials import executors
from engine_eval.trials.batch_page import write_batch_report
from engine_eval.trials.batch_plan import BatchPlan, Slot
from engine_eval.trials.batch_report import BatchReport, TrialEntry
from engine_eval.trials.executors import BatchOptions
from engine_eval.trials.trial import is_stored, load_trial

# Starts one Trial's work, and gives its report later.
_Start = Callable[[TrialJob], Future[RunReport]]


def run_batch(
    job: TrialJob, plan: BatchPlan, options: BatchOptions, progress: Progress = silent
) -> BatchReport:
    """`job` says what every Trial has in common; its folder is the batch's."""
    out, settings = job.case.out, job.runner().settings
    jobs = {
        slot: replace(job, case=_case_of(slot, job.case), expected=settings)
        for slot in plan.slots()
    }
    unscored = partial(_unscored, _checked_key(job.case, plan), job.track)
    with claimed(out), starter(options) as start:
        _await_earlier_workers(out)
        if job.resume:
            _check_nothing_is_dropped(out, plan)
            for own in jobs.values():
                single.check_resumable(own)
        _prepare_folders(job.case, plan, keep_trials=job.resume)
        entries = _collect({start(own): slot for slot, own in jobs.items()}, unscored, progress)
        report = batch_report(settings.system, job.track, [entries[slot] for slot in jobs])
        write_batch_report(report, out)
    return report


def build_batch(
    where: CaseOptions, plan: BatchPlan, options: BatchOptions, progress: Progress = silent
) -> BuiltBatch:
    """Builds each Trial's Case, and scores nothing."""
    _checked_key(where, plan)
    with claimed(where.out), executors.processes(options.jobs or 1) as workers:
        _await_earlier_workers(where.out)
        _prepare_folders(where, plan, keep_trials=False)
        builds = [workers.submit(single.build_only, _case_of(slot, where)) for slot in plan.slots()]
        for number, build in enumerate(builds):
            progress("Building the Cases", number, len(builds))
            build.result()
    return BuiltBatch(cases=[build.result() for build in builds])


def rescore_batch(
    where: CaseOptions, require_bar: bool | None, track: Track | None, progress: Progress = silent
) -> BatchReport:
    """Scores each stored Trial again. One that is missing stays in the denominators."""
    plan = BatchPlan.load(where.out)
    cases = {slot: _case_of(slot, where) for slot in plan.slots()}
    stored = [slot for slot, case in cases.items() if is_stored(case.out)]
    if not stored:
        raise EvalError(f"the batch in {where.out} has no finished Trial; run it with --resume")
    settings = load_trial(cases[stored[0]].out).settings
    track = track or settings.track
    unscored = partial(_unscored, _checked_key(where, plan), track)
    rescore = partial(single.rescore_one, require_bar=require_bar, track=track)
    with claimed(where.out), executors.processes(executors.CPUS) as workers:
        _await_earlier_workers(where.out)
        entries = _collect(
            {workers.submit(rescore, cases[slot]): slot for slot in stored}, unscored, progress
        )
        trials = [
            entries.get(slot) or unscored(slot, "it has not been run; use run --resume")
            for slot in cases
        ]
        report = batch_report(settings.system, track, trials)
        write_batch_report(report, where.out)
    return report


@contextmanager
def starter(options: BatchOptions) -> Iterator[_Start]:
    """How to start a Trial: here, or with its passes on a cluster. A finished Trial is only read."""
    if options.scheduler is None:
        with executors.processes(options.jobs or 1) as local:
            yield partial(local.submit, single.run_or_keep)
        return

    def run_on_cluster(job: TrialJob) -> RunReport:
        if not job.is_finished:
            packed = local.submit(remote.pack, job).result()
            cluster.submit(remote.run_packed, packed).result().store(job.case.out)
        return local.submit(single.kept_report, job).result()

    with (
        executors.cluster(options.scheduler, options.jobs) as cluster,
        executors.threads(cluster.slots) as drivers,
        executors.processes(executors.CPUS) as local,
    ):
        yield partial(drivers.submit, run_on_cluster)


def _case_of(slot: Slot, batch: CaseOptions) -> CaseOptions:
    return replace(batch, out=batch.out / slot.folder, variant=slot.variant, batch=batch.out)


def _checked_key(where: CaseOptions, plan: BatchPlan) -> KeyFile | None:
    """The suite's key, or None if all the Cases are worlds.

    Loading it shows a mistake in the suite or in the list before anything is removed.
    """
    if plan.suite and not where.suite:
        where = replace(where, suite=Path(plan.suite))
    where.user_pages()
    others = [variant for variant in plan.variants if where.suite or seed_of(variant) is None]
    one_of_each_family = {variant.partition(":")[0]: variant for variant in others}.values()
    keys = [replace(where, variant=variant).load_suite().key for variant in one_of_each_family]
    return keys[0] if keys else None


def _unscored(key: KeyFile | None, track: Track, slot: Slot, cause: str) -> TrialEntry:
    seed = seed_of(slot.variant)
    return unscored_entry(
        key if key and seed is None else world_suite(seed or 0).key, track, slot, cause
    )


def _collect(
    started: dict[Future[RunReport], Slot],
    unscored: Callable[[Slot, str], TrialEntry],
    progress: Progress,
) -> dict[Slot, TrialEntry]:
    """A failure of ours costs only its own Trial, unless it would fail them all."""
    entries: dict[Slot, TrialEntry] = {}
    total = len(started)
    progress("Trials", 0, total)
    for future in as_completed(started):
        # Dropping the future frees its report, of which the batch keeps only the entry.
        slot, error = started.pop(future), future.exception()
        if error is None:
            entries[slot] = scored_entry(slot, future.result())
        elif executors.stops_all_jobs(error) and not isinstance(error, UntrustedError):
            raise error
        else:
            entries[slot] = unscored(slot, str(error) or type(error).__name__)
        progress("Trials", len(entries), total)
    return entries


def _trial_folders(out: Path) -> list[Path]:
    return sorted((out / layout.TRIALS).glob("*/"))


def _await_earlier_workers(out: Path) -> None:
    """The workers of a batch that was just killed may still be cleaning up."""
    for folder in _trial_folders(out):
        wait_until_free(folder)


def _check_nothing_is_dropped(out: Path, plan: BatchPlan) -> None:
    planned = {out / slot.folder for slot in plan.slots()}
    for folder in (out, *_trial_folders(out)):
        if folder not in planned and is_stored(folder):
            raise EvalError(
                f"cannot resume: the Cases or repeats asked for leave out the finished Trial in {folder}. "
                "Name it too, or leave out --resume to start again"
            )


def _prepare_folders(where: CaseOptions, plan: BatchPlan, *, keep_trials: bool) -> None:
    """Removes what this batch replaces, and records its plan."""
    out, planned = where.out, [where.out / slot.folder for slot in plan.slots()]
    if where.phase == "score":
        _require_cases(out, planned)
    layout.clear_scores(out, keep_batch=True)
    for folder in set(_trial_folders(out)).difference(planned):
        shutil.rmtree(folder)
    for folder in planned:
        if not (keep_trials and is_stored(folder)):
            layout.clear_scores(folder)
    plan.store(out)


def _require_cases(out: Path, folders: list[Path]) -> None:
    """With --eval-phase=score, Trials use the Case in the batch's own folder if there is one, or else their own."""
    has_own_case = layout.record_path(out).exists()
    for folder in folders:
        if has_own_case and not layout.record_path(folder).exists():
            with claimed(folder):
                layout.copy_case(out, folder)
        layout.require_case(folder)
