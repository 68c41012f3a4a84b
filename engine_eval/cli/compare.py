"""`engine-eval compare`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import terminal


def compare(
    old: Annotated[Path, typer.Argument(help="A report.json, or its folder.")],
    new: Annotated[Path, typer.Argument(help="A later one, of the same kind.")],
) -> None:
    """Show what was gained and lost between two reports. Exits 1 on a regression."""
    from engine_eval.report_kinds import load_report
    from engine_eval.reports.compare import compare

    changes, verdict = compare(load_report(old), load_report(new))
    terminal.show(f"{change.effect}: {change.what}" for change in changes)
    terminal.finish(verdict)
