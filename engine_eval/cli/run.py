"""`engine-eval run`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits


def run(
    engine: options.Engine = None,
    engine_cmd: options.EngineCommand = None,
    eval_captures: Annotated[
        int | None,
        typer.Option(metavar="N", help="Captures in the Case, at least 200.  [default: 1000]"),
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="The Case: a, b, gen:N, world:N or world:new. Several, as in world:1-20, "
            "make a batch.  [default: a]",
        ),
    ] = None,
    repeats: options.Repeats = 1,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the finished Trials, and run the rest.")
    ] = False,
    eval_phase: Annotated[
        str,
        typer.Option(
            metavar="build|score|all", help="Only build the Case, only score on it, or both."
        ),
    ] = "all",
    out: options.Out = options.DEFAULT_OUT,
    filler_from: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Add your own saved pages (.mhtml, .mht, .html)."),
    ] = None,
    suite: options.Suite = None,
    junit: options.Junit = None,
    param: options.Params = None,
    require_bar: Annotated[
        bool, typer.Option("--require-bar", help="Exit 1 unless the bar is met.")
    ] = False,
    track: Annotated[
        str, typer.Option(metavar="rules|open", help="open is for an engine that uses a model.")
    ] = "rules",
    disable_plugin: options.Disabled = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
    env: options.Env = None,
) -> None:
    """Score an investigation engine on an invented Case. The default engine is key."""
    from engine_eval.cases.opening import CaseOptions
    from engine_eval.cases.resolved_key import parse_track
    from engine_eval.investigation import evaluate
    from engine_eval.reports.report import Report
    from engine_eval.trials.executors import BatchOptions

    where = CaseOptions(out, eval_phase, eval_captures, variant, filler_from, suite)
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    system = options.system(engine, engine_cmd, param, limits, disable_plugin)
    batch = BatchOptions(repeats, jobs, scheduler, resume)
    with terminal.progress_bar() as progress:
        result = evaluate.run(
            where,
            system,
            batch,
            require_bar=require_bar,
            track=parse_track(track),
            progress=progress,
        )
    terminal.show(evaluate.result_lines(result, out))
    if isinstance(result, Report):
        terminal.finish_report(result, junit)
