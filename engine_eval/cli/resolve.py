"""`engine-eval resolve`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural


def resolve(
    file: Annotated[
        Path, typer.Argument(help="A result, such as results/I1.json, or a JSON list of spans.")
    ],
    out: options.Out = options.DEFAULT_OUT,
) -> None:
    """Re-read a result's spans from the Case's stored files."""
    from engine_eval.investigation.span_file import check_span_file

    check = check_span_file(file, out)
    terminal.show(
        f"span {span.id} of Exhibit {span.exhibit_id}: {reason}"
        for span, reason in check.unresolved
    )
    print(f"{check.checked - len(check.unresolved):,} of {plural(check.checked, 'span')} resolve")
    raise typer.Exit(Exit.FAILED if check.unresolved else Exit.PASSED)
