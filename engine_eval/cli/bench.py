"""`engine-eval bench`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal


def bench(
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="DIR",
            help="A built Case, or your own saved pages (.mhtml, .mht, .html).",
        ),
    ] = None,
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="The Case to use without --from. If none is there, a temporary one."
        ),
    ] = options.DEFAULT_OUT,
) -> None:
    """Time the resolver beside reading and hashing the same files."""
    from engine_eval.investigation.resolver_bench import run

    with terminal.progress_bar() as progress:
        lines = run(source, out, progress)
    terminal.show(lines)
