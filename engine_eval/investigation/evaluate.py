"""The main job, for the command line and for Python: one Trial or a batch, run or scored again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from engine_eval.cases.case import Case
from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.cases.resolved_key import Track, parse_track
from engine_eval.cases.suite.key import KeyFile
from engine_eval.cases.worlds.as_suite import world_suite
from engine_eval.cases.worlds.seeds import NEW, new_world, seed_of
from engine_eval.common.errors import EvalError
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits
from engine_eval.host.system import SystemOptions
from engine_eval.investigation.batch_entries import batch_report, scored_entry, unscored_entry
from engine_eval.investigation.job import EngineJob
from engine_eval.investigation.report.document import build_section
from engine_eval.investigation.report.kind import RunReport
from engine_eval.investigation.report.model import BuiltBatch, BuiltCase
from engine_eval.investigation.report.summary import build_lines, summary_lines
from engine_eval.investigation.running import Runner
from engine_eval.profile import earlier_runs, layout
from engine_eval.trials import executors, runner
from engine_eval.trials.batch_page import batch_lines, write_batch_report
from engine_eval.trials.batch_plan import BatchPlan, Slot, parse_variants, require_size
from engine_eval.trials.batch_report import BatchReport, TrialEntry
from engine_eval.trials.executors import BatchOptions
from engine_eval.trials.job import Settings
from engine_eval.trials.trial import load_trial

StrPath = str | os.PathLike[str]
Result = RunReport | BatchReport | BuiltCase | BuiltBatch
DEFAULT_OUT = "out/engine-eval"


def evaluate(
    engine: str | None = None,
    *,
    command: str | Sequence[str] | None = None,
    out: StrPath = DEFAULT_OUT,
    phase: str = "all",
    captures: int | None = None,
    variant: str | None = None,
    filler_from: StrPath | None = None,
    suite: StrPath | None = None,
    params: Mapping[str, Any] | None = None,
    require_bar: bool = False,
    disable_plugins: Iterable[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    max_memory: int | str | None = None,
    allow_read: Iterable[StrPath] = (),
    allow_connect: Iterable[str] = (),
    repeats: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    track: str = "rules",
    env: Iterable[str] = (),
) -> dict[str, Any]:
    """Does what `engine-eval run` does, and returns what `report.json` holds.

    A failing engine is a report whose `exitCode` is not 0. Bad input and a broken Case raise
    `EvalError`.
    """
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    where = CaseOptions(Path(out), phase, captures, variant, _path(filler_from), _path(suite))
    system = SystemOptions(engine, command, dict(params or {}), limits, tuple(disable_plugins))
    batch = BatchOptions(repeats, jobs, scheduler, resume)
    return run(where, system, batch, require_bar=require_bar, track=parse_track(track)).model_dump()


def run(
    where: CaseOptions,
    system: SystemOptions,
    options: BatchOptions,
    *,
    require_bar: bool,
    track: Track,
    progress: Progress = silent,
) -> Result:
    """Returns the report or, where the phase is `build`, what was built."""
    variants = parse_variants(where.variant, options.repeats) if where.variant else []
    if NEW in variants and (options.resume or where.phase == "score"):
        raise EvalError(
            f"{NEW} is another world each time; give the seed of the stored one, as in world:7"
        )
    variants = [new_world() if variant == NEW else variant for variant in variants]
    plan = (
        _plan(where, variants, options.repeats)
        if len(variants) > 1 or options.repeats > 1
        else None
    )
    if variants and not plan:
        where = replace(where, variant=variants[0])
    # A mistake in the engine's flags is refused in every phase.
    engine = Runner(system, where.secret_paths(), require_bar=require_bar, track=track)
    _check_bar(engine.settings)
    if where.phase == "build":
        if options.resume:
            raise EvalError(
                "--resume keeps finished Trials, and --eval-phase=build makes none; leave one out"
            )
        return _build_batch(where, plan, options, progress) if plan else _build(where, progress)
    job = _job(where, engine.settings, system, resume=options.resume)
    if plan is None:
        is_plain = not (options.resume or options.scheduler)
        return (
            job.run_with(engine, progress) if is_plain else runner.run_alone(job, options, progress)
        )
    jobs, enter = _jobs(job, plan), partial(_entry, _checked_key(where, plan))
    with runner.batch_folder(where.out):
        keep_cases = where.phase == "score"
        if keep_cases and not layout.record_path(where.out).exists():
            for each in jobs:
                layout.require_case(each.out)
        prepare = partial(_prepare, where, plan)
        return _pooled(
            job, runner.run_batch(jobs, options, prepare, enter, progress, keep_cases=keep_cases)
        )


def rescore(
    out: Path,
    suite: Path | None = None,
    require_bar: bool | None = None,
    track: Track | None = None,
    progress: Progress = silent,
) -> RunReport | BatchReport:
    """Scores what is stored in `out` again.

    `suite` is where a user's suite lies now, if it has moved.
    """
    where = CaseOptions(out, "score", suite=suite)
    plan = BatchPlan.load(out) if (out / layout.BATCH).is_file() else None
    folders = [out / slot.folder for slot in plan.slots()] if plan else [out]
    stored = [folder for folder in folders if (folder / layout.TRIAL).is_file()]
    if plan and not stored:
        raise EvalError(f"the batch in {out} has no finished Trial; run it with --resume")
    settings = load_trial(stored[0] if stored else out).settings
    settings.track = track or settings.track
    if require_bar is not None:
        settings.require_bar = require_bar
        _check_bar(settings)
    job = _job(where, settings, SystemOptions())
    if plan is None:
        return job.rescore()
    enter = partial(_entry, _checked_key(where, plan))
    with runner.batch_folder(out):
        return _pooled(job, runner.rescore_batch(_jobs(job, plan), enter, progress))


def result_lines(result: Result, out: Path) -> Iterable[str]:
    """What a terminal shows, the verdict aside."""
    match result:
        case RunReport():
            return summary_lines(result, out)
        case BatchReport():
            return batch_lines(result, out)
        case BuiltCase():
            return [*build_lines(result.variant, result.build), f"The Case is in {out}"]
        case BuiltBatch():
            return [f"Built {plural(len(result.cases), 'Case')} in {out / layout.TRIALS}"]


def _check_bar(settings: Settings) -> None:
    if settings.require_bar and settings.names_no_system:
        raise EvalError(
            "--require-bar needs an engine to hold to it: give --engine=real, "
            "--engine=NAME or --engine-cmd"
        )


def _job(
    where: CaseOptions, settings: Settings, system: SystemOptions, *, resume: bool = False
) -> EngineJob:
    slot = Slot(where.variant or "a", 1)
    return EngineJob(
        out=where.out, slot=slot, settings=settings, system=system, resume=resume, case=where
    )


def _jobs(model: EngineJob, plan: BatchPlan) -> list[EngineJob]:
    """Returns a job like `model` for each Trial of the plan."""
    cases = {slot: _case_of(slot, model.case) for slot in plan.slots()}
    return [
        replace(model, out=case.out, slot=slot, batch=model.out, case=case)
        for slot, case in cases.items()
    ]


def _case_of(slot: Slot, batch: CaseOptions) -> CaseOptions:
    return replace(batch, out=batch.out / slot.folder, variant=slot.variant, batch=batch.out)


def _entry(
    key: KeyFile | None, job: EngineJob, report: RunReport | None, failure: str | None
) -> TrialEntry:
    if report:
        return scored_entry(job.slot, report)
    seed = seed_of(job.slot.variant)
    key = key if key and seed is None else world_suite(seed or 0).key
    return unscored_entry(key, job.settings.track, job.slot, str(failure))


def _pooled(job: EngineJob, entries: list[TrialEntry]) -> BatchReport:
    report = batch_report(job.settings.system, job.settings.track, entries)
    write_batch_report(report, job.out)
    return report


def _prepare(where: CaseOptions, plan: BatchPlan) -> None:
    """Stores the plan. With --eval-phase=score, a Trial that has no Case gets the one in the
    batch's folder.
    """
    for folder in (where.out / slot.folder for slot in plan.slots()):
        if where.phase == "score" and not layout.record_path(folder).exists():
            with claimed(folder):
                layout.copy_case(where.out, folder)
    plan.store(where.out)


def _build(where: CaseOptions, progress: Progress = silent) -> BuiltCase:
    with opened_case(where, progress) as (case, _):
        return BuiltCase(variant=case.record.variant, build=build_section(case))


def _build_batch(
    where: CaseOptions, plan: BatchPlan, options: BatchOptions, progress: Progress
) -> BuiltBatch:
    _checked_key(where, plan)
    with runner.batch_folder(where.out), executors.processes(options.jobs or 1) as workers:
        earlier_runs.make_room(where.out)
        plan.store(where.out)
        builds = [workers.submit(_build, _case_of(slot, where)) for slot in plan.slots()]
        for number, build in enumerate(builds):
            progress("Building the Cases", number, len(builds))
            build.result()
    return BuiltBatch(cases=[build.result() for build in builds])


def _checked_key(where: CaseOptions, plan: BatchPlan) -> KeyFile | None:
    """Returns the suite's key, or None if all the Cases are worlds.

    Loading it shows a mistake in the suite or in the list before anything is removed.
    """
    if plan.suite and not where.suite:
        where = replace(where, suite=Path(plan.suite))
    where.user_pages()
    others = [variant for variant in plan.variants if where.suite or seed_of(variant) is None]
    one_of_each_family = {variant.partition(":")[0]: variant for variant in others}.values()
    keys = [replace(where, variant=variant).load_suite().key for variant in one_of_each_family]
    return keys[0] if keys else None


def _plan(where: CaseOptions, variants: list[str], repeats: int) -> BatchPlan:
    """With --eval-phase=score, what is not given is taken from the Case that is there."""
    suite = str(where.suite.resolve()) if where.suite else None
    if where.phase == "score" and layout.record_path(where.out).exists():
        record = Case(where.out).record
        variants, suite = variants or [record.variant], suite or record.suite
    require_size(len(variants) or 1, repeats)
    return BatchPlan(variants=variants or ["a"], repeats=repeats, suite=suite)


def _path(given: StrPath | None) -> Path | None:
    return Path(given) if given else None
