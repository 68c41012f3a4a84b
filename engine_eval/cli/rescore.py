"""`engine-eval rescore`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import ask, options, terminal
from engine_eval.common.errors import EvalError


def rescore(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The output folder of run or ask.")],
    suite: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where your suite is, if it has moved.")
    ] = None,
    require_bar: Annotated[
        bool | None,
        typer.Option(help="Whether to exit 1 unless the bar is met.  [default: as in the run]"),
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(metavar="rules|open", help="The track to score on.  [default: as in the run]"),
    ] = None,
    require_grounded: options.RequireGrounded = None,
    price: options.Price = None,
    junit: options.Junit = None,
) -> None:
    """Score stored Trials again with today's key, measures and detectors.

    No engine or agent is started.
    """
    from engine_eval.ask import evaluate as asked
    from engine_eval.cases.resolved_key import parse_track
    from engine_eval.investigation import evaluate

    if asked.holds_replies(folder):
        if require_bar is not None or track:
            raise EvalError(
                "--require-bar and --track are for an engine, "
                f"and {folder} holds an agent's replies"
            )
        with terminal.progress_bar() as progress:
            replies = asked.rescore(folder, suite, require_grounded, price, progress)
        ask.finish(replies, folder, junit)
    if require_grounded is not None or price:
        raise EvalError(
            f"--require-grounded and --price are for an agent's replies, and {folder} holds none"
        )
    with terminal.progress_bar() as progress:
        report = evaluate.rescore(
            folder, suite, require_bar, parse_track(track) if track else None, progress
        )
    terminal.show(evaluate.result_lines(report, folder))
    terminal.finish_report(report, junit)
