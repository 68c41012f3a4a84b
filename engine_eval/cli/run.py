from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits


def run(
    engine: options.Engine = None,
    engine_cmd: options.EngineCommand = None,
    eval_captures: Annotated[
        int | None, typer.Option(metavar="N", help="Captures in the Case, at least 200.  [default: 1000]")
    ] = None,
    variant: options.Variant = None,
    eval_phase: Annotated[
        str, typer.Option(metavar="build|score|all", help="Only build the Case, only score on it, or both.")
    ] = "all",
    out: options.Out = options.DEFAULT_OUT,
    filler_from: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add your own saved pages (.mhtml, .mht, .html).")
    ] = None,
    suite: options.Suite = None,
    junit: options.Junit = None,
    param: options.Params = None,
    require_bar: Annotated[bool, typer.Option("--require-bar", help="Exit 1 unless the bar is met.")] = False,
    disable_plugin: options.Disabled = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
) -> None:
    """Score an investigation engine on an invented Case. The default engine is key."""
    from engine_eval.investigation import evaluate
    from engine_eval.investigation.contender import EngineOptions
    from engine_eval.investigation.report.summary import build_lines, summary_lines

    where = evaluate.CaseOptions(out, eval_phase, eval_captures, variant, filler_from, suite)
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect)
    what = EngineOptions(
        engine, engine_cmd, options.parse_params(param), tuple(disable_plugin or ()), limits, require_bar
    )
    with terminal.progress_bar() as progress:
        report = evaluate.run(where, what, progress)
    if eval_phase == "build":
        terminal.show([*build_lines(report), f"The Case is in {out}"])
        return
    terminal.show(summary_lines(report, out))
    terminal.save_junit(report, junit)
    terminal.finish(report["verdict"], report["exitCode"])
