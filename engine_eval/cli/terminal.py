"""What the commands show on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import printable

if TYPE_CHECKING:
    from engine_eval.reports.report import Report
    from engine_eval.reports.verdict import Verdict


def show(lines: Iterable[str]) -> None:
    """Prints lines, with anything that could act on a terminal escaped."""
    for line in lines:
        print(printable(line))


def finish(verdict: "Verdict", closing: Iterable[str] = ()) -> NoReturn:
    """Prints the verdict and any closing lines, and exits with its status."""
    typer.secho(
        f"Verdict: {printable(verdict.line)}", bold=True, fg="red" if verdict.exit_code else "green"
    )
    show(closing)
    raise typer.Exit(verdict.exit_code)


def finish_report(report: "Report", junit: Path | None, closing: Iterable[str] = ()) -> NoReturn:
    """Writes the JUnit file if one was asked for, and finishes with the report's verdict."""
    from engine_eval.reports.junit import write_junit
    from engine_eval.reports.verdict import Verdict

    if junit:
        write_junit(report.kind, report.junit_cases(), junit)
    finish(Verdict(report.verdict, report.exit_code), closing)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error while the block runs, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=printable(stage), completed=done, total=total
        )
