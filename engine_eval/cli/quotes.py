"""`engine-eval quotes`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal


def quotes(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A report, a list of quotes (text, source), or replies (answer, sources).",
        ),
    ],
    folder: Annotated[
        Path, typer.Option("--in", metavar="DIR", help="The documents, in and below this folder.")
    ],
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail a quote that leaves words out.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")] = Path(
        "out/quotes"
    ),
    junit: options.Junit = None,
) -> None:
    """Check that each quotation and citation in a file is really in your documents."""
    from engine_eval.quotes.check import QuotesOptions, check_quotes, summary_lines

    with terminal.progress_bar() as progress:
        report = check_quotes(QuotesOptions(file, folder, out, strict), progress)
    terminal.show(summary_lines(report))
    terminal.finish_report(report, junit, [f"Report: {out / 'report.html'}"])
