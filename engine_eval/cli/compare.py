"""`engine-eval compare`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import terminal
from engine_eval.common.errors import EvalError


def compare(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="OLD NEW...", help="Two or more reports of one kind, or their folders."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For ask: write a page, and Markdown for a pull request."),
    ] = None,
) -> None:
    """Show what was gained and lost since the first report. Exits 1 on a regression."""
    from engine_eval.ask.report import comparison
    from engine_eval.ask.report.kind import AskReport
    from engine_eval.report_kinds import load_report
    from engine_eval.reports.compare import compare

    if len(paths) < 2:
        raise EvalError("compare takes two reports or more")
    reports = list(map(load_report, paths))
    results = [compare(reports[0], later) for later in reports[1:]]
    of_ask = [report for report in reports if isinstance(report, AskReport)]
    if out and not of_ask:
        raise EvalError(
            f"--out writes a page for reports of ask, and these are of {reports[0].kind}"
        )
    for path, (changes, _) in zip(paths[1:], results, strict=True):
        terminal.show([f"{path}, since {paths[0]}:"] if len(results) > 1 else [])
        terminal.show(f"{change.effect}: {change.what}" for change in changes)
    if of_ask and (out or len(results) > 1):
        systems = comparison.contenders(of_ask, paths)
        terminal.show([" ".join(comparison.judgement(systems))])
        if out:
            comparison.write_comparison(systems, out)
            terminal.show([f"Wrote {out / comparison.PAGE} and {out / comparison.MARKDOWN}"])
    # A regression is graver than a fall that may be chance.
    terminal.finish(min((verdict for _, verdict in results), key=lambda each: each.exit_code or 9))
