"""The main job, for the command line and for Python: one Trial or a batch, run or scored again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine_eval.cases.case import Case
from engine_eval.cases.opening import CaseOptions
from engine_eval.cases.resolved_key import Track, parse_track
from engine_eval.cases.worlds.seeds import NEW, new_world
from engine_eval.common.errors import EvalError
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits
from engine_eval.host.system import SystemOptions
from engine_eval.investigation import batch, single
from engine_eval.investigation.report.model import BuiltBatch, BuiltCase, RunReport
from engine_eval.investigation.report.summary import build_lines, summary_lines
from engine_eval.investigation.single import TrialJob
from engine_eval.profile import layout
from engine_eval.trials.batch_page import batch_lines
from engine_eval.trials.batch_plan import BatchPlan, parse_variants, require_size
from engine_eval.trials.batch_report import BatchReport
from engine_eval.trials.executors import BatchOptions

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

    A failing engine is a report whose `exitCode` is not 0. Bad input and a broken Case raise `EvalError`.
    """
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    where = CaseOptions(Path(out), phase, captures, variant, _path(filler_from), _path(suite))
    system = SystemOptions(engine, command, dict(params or {}), limits, tuple(disable_plugins))
    job = TrialJob(where, system, require_bar, parse_track(track), resume=resume)
    return run(job, BatchOptions(repeats, jobs, scheduler)).model_dump()


def run(job: TrialJob, options: BatchOptions, progress: Progress = silent) -> Result:
    """The report or, where the phase is `build`, what was built."""
    variants = parse_variants(job.case.variant, options.repeats) if job.case.variant else []
    if NEW in variants and (job.resume or job.case.phase == "score"):
        raise EvalError(
            f"{NEW} is another world each time; give the seed of the stored one, as in world:7"
        )
    variants = [new_world() if variant == NEW else variant for variant in variants]
    plan = (
        _plan(job.case, variants, options.repeats)
        if len(variants) > 1 or options.repeats > 1
        else None
    )
    if variants and not plan:
        job = replace(job, case=replace(job.case, variant=variants[0]))
    if job.case.phase != "build":
        return (
            batch.run_batch(job, plan, options, progress)
            if plan
            else _run_alone(job, options, progress)
        )
    if job.resume:
        raise EvalError(
            "--resume keeps finished Trials, and --eval-phase=build makes none; leave one out"
        )
    # A mistake in the engine's flags is refused in this phase too.
    job.runner()
    return (
        batch.build_batch(job.case, plan, options, progress)
        if plan
        else single.build_only(job.case, progress)
    )


def rescore(
    out: Path,
    suite: Path | None = None,
    require_bar: bool | None = None,
    track: Track | None = None,
    progress: Progress = silent,
) -> RunReport | BatchReport:
    """Scores what is stored in `out` again. `suite` is where a user's suite lies now, if it has moved."""
    where = CaseOptions(out, "score", suite=suite)
    if (out / layout.BATCH).is_file():
        return batch.rescore_batch(where, require_bar, track, progress)
    return single.rescore_one(where, require_bar=require_bar, track=track)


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


def _run_alone(job: TrialJob, options: BatchOptions, progress: Progress) -> RunReport:
    if job.resume and (job.case.out / layout.BATCH).exists():
        raise EvalError(
            f"cannot resume: {job.case.out} holds a batch; give the same --variant and --repeats as before"
        )
    if job.resume or options.scheduler:
        job = replace(job, expected=job.runner().settings)
        single.check_resumable(job)
    if options.scheduler is None:
        return single.run_or_keep(job, progress)
    with batch.starter(options) as start:
        return start(job).result()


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
