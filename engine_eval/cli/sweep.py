"""`engine-eval sweep`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.errors import EvalError
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits


def sweep(
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A list, 1,2,4, or a range, FROM:TO:STEP. Repeatable. "
            "rules has a grid of its own.",
        ),
    ] = None,
    engine: options.Engine = None,
    engine_cmd: options.EngineCommand = None,
    eval_captures: Annotated[
        int | None, typer.Option(metavar="N", help="Captures in the Case.  [default: 200]")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="a|b|gen:N", help="The Case.  [default: a]")
    ] = None,
    eval_phase: Annotated[
        str, typer.Option(metavar="score|all", help="Use the Case that is there, or build one.")
    ] = "all",
    suite: options.Suite = None,
    out: options.Out = Path("out/sweep"),
    junit: options.Junit = None,
    param: options.Params = None,
    disable_plugin: options.Disabled = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
    env: options.Env = None,
) -> None:
    """Find the values of an engine's parameters that meet the bar. The default engine is real."""
    from engine_eval.cases.opening import MIN_CAPTURES, CaseOptions
    from engine_eval.investigation.sweep import Axis, sweep

    if engine is None and engine_cmd is None:
        engine = "real"
    if eval_captures is None and eval_phase != "score":
        eval_captures = MIN_CAPTURES
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    system = options.system(engine, engine_cmd, param, limits, disable_plugin)
    axes = {name: Axis(values=values) for name, values in map(options.parse_axis, vary or ())}
    if len(axes) < len(vary or ()) or axes.keys() & system.params.keys():
        raise EvalError("give each parameter once, to either --vary or --param")
    if eval_phase == "build":
        raise EvalError("--eval-phase is score or all for a sweep")
    with terminal.progress_bar() as progress:
        report = sweep(
            CaseOptions(out, eval_phase, eval_captures, variant, suite=suite),
            system,
            axes,
            progress,
        )
    terminal.show([*report.lines(), f"Plot: {out / 'sweep.html'}"])
    terminal.finish_report(report, junit)
