"""`engine-eval rescore`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal


def rescore(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The output folder of a run or a batch.")],
    suite: Annotated[Path | None, typer.Option(metavar="DIR", help="Where your suite is, if it has moved.")] = None,
    require_bar: Annotated[
        bool | None, typer.Option(help="Whether to exit 1 unless the bar is met.  [default: as in the run]")
    ] = None,
    track: Annotated[
        str | None, typer.Option(metavar="rules|open", help="The track to score on.  [default: as in the run]")
    ] = None,
    junit: options.Junit = None,
) -> None:
    """Score stored Trials again with today's key, measures and detectors. The engine is not started."""
    from engine_eval.cases.resolved_key import parse_track
    from engine_eval.investigation import evaluate

    with terminal.progress_bar() as progress:
        report = evaluate.rescore(folder, suite, require_bar, parse_track(track) if track else None, progress)
    terminal.show(evaluate.result_lines(report, folder))
    terminal.finish_report(report, junit)
