"""What the commands show on a terminal."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import typer

from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import printable


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def save_junit(report: Mapping[str, Any], path: Path | None) -> None:
    if path:
        from engine_eval.reports.junit import write_junit

        write_junit(report, path)


def finish(verdict: str, status: int, closing: Iterable[str] = ()) -> NoReturn:
    typer.secho(f"Verdict: {printable(verdict)}", bold=True, fg="red" if status else "green")
    show(closing)
    raise typer.Exit(status)


@contextmanager
def progress_bar() -> Iterator[Progress]:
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
        yield lambda stage, done, total: bar.update(task, description=printable(stage), completed=done, total=total)
