"""Commands for the daily work on an engine: start one, tune it, and see what a change did."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import plural
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits

init = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Write a starting point into a new folder.")
_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]
_MAX_VALUES = 1000


@init.command("engine")
def init_engine(folder: _Folder) -> None:
    """An installable engine, with a test."""
    from engine_eval.investigation.scaffold import write_engine

    name = write_engine(folder)
    terminal.show(
        ["Wrote an engine. Next:", f"  pip install -e {folder.resolve()}", f"  engine-eval run --engine={name}"]
    )


@init.command("suite")
def init_suite(folder: _Folder) -> None:
    """A small suite: pages, seed, questions and key."""
    from engine_eval.investigation.scaffold import write_suite

    write_suite(folder)
    terminal.show(["Wrote a suite. Next:", f"  engine-eval run --engine=real --suite {folder}"])


def compare(
    old: Annotated[Path, typer.Argument(help="A report.json, or its folder.")],
    new: Annotated[Path, typer.Argument(help="A later one.")],
) -> None:
    """Show what was gained and lost between two reports. Exits 1 on a regression."""
    from engine_eval.reports import compare as comparing

    changes = comparing.compare(old, new)
    terminal.show(f"{change.kind}: {change.what}" for change in changes)
    gained, lost = (sum(change.kind == kind for change in changes) for kind in (comparing.GAINED, comparing.LOST))
    terminal.finish(
        f"{plural(lost, 'regression') if lost else 'no regression'}, {gained} gained",
        Exit.FAILED if lost else Exit.PASSED,
    )


def sweep(
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A list, 1,2,4, or a range, FROM:TO:STEP. Repeatable. rules has a grid of its own.",
        ),
    ] = None,
    engine: options.Engine = None,
    engine_cmd: options.EngineCommand = None,
    eval_captures: Annotated[
        int | None, typer.Option(metavar="N", help="Captures in the Case.  [default: 200]")
    ] = None,
    variant: options.Variant = None,
    eval_phase: Annotated[
        str, typer.Option(metavar="score|all", help="Use the Case that is there, or build one.")
    ] = "all",
    suite: options.Suite = None,
    out: options.Out = Path("out/sweep"),
    param: options.Params = None,
    disable_plugin: options.Disabled = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
) -> None:
    """Find the values of an engine's parameters that meet the bar. The default engine is real."""
    from engine_eval.investigation import sweep as sweeping
    from engine_eval.investigation.contender import EngineOptions
    from engine_eval.investigation.evaluate import MIN_CAPTURES, CaseOptions

    axes = {name: sweeping.Axis(values=values) for name, values in map(_axis, vary or ())}
    params = options.parse_params(param)
    if len(axes) < len(vary or ()) or axes.keys() & params.keys():
        raise EvalError("give each parameter once, to either --vary or --param")
    if eval_phase == "build":
        raise EvalError("--eval-phase is score or all for a sweep")
    captures = MIN_CAPTURES if eval_captures is None and eval_phase != "score" else eval_captures
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect)
    what = EngineOptions(
        "real" if engine is None and engine_cmd is None else engine,
        engine_cmd,
        params,
        tuple(disable_plugin or ()),
        limits,
    )
    with terminal.progress_bar() as progress:
        report = sweeping.sweep(CaseOptions(out, eval_phase, captures, variant, suite=suite), what, axes, progress)
    terminal.show([*sweeping.summary_lines(report), f"Plot: {out / 'sweep.html'}"])
    terminal.finish(report["verdict"], report["exitCode"])


def _axis(given: str) -> tuple[str, list[Any]]:
    name, _, values = map(str.strip, given.partition("="))
    if not name or not values:
        raise EvalError(f"--vary takes NAME=1,2,4 or NAME=FROM:TO:STEP, not '{given}'")
    try:
        # Decimals, so that 0:0.3:0.1 ends at 0.3.
        first, last, step = map(Decimal, values.split(":"))
    except (ValueError, InvalidOperation):
        return name, [options.parse_value(value.strip()) for value in values.split(",")]
    if not all(n.is_finite() for n in (first, last, step)) or step <= 0 or not 0 <= (last - first) / step < _MAX_VALUES:
        raise EvalError(f"--vary {given}: a range rises from FROM to TO in at most {_MAX_VALUES:,} steps")
    return name, [options.parse_value(f"{first + n * step:f}") for n in range(int((last - first) / step) + 1)]
