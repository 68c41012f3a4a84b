"""`engine-eval plant`"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine_eval.cli import terminal
from engine_eval.common.text import plural

if TYPE_CHECKING:
    from engine_eval.planting.suite import Planted

QUESTIONS = 120
_UNREAD_SHOWN = 5


def plant(
    documents: Annotated[
        Path,
        typer.Argument(metavar="DOCUMENTS", help="A folder of your documents. It is only read."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="SUITE", help="A new or empty folder for the suite.")
    ],
    questions: Annotated[
        int, typer.Option(metavar="N", help="How many questions to make.")
    ] = QUESTIONS,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another suite.")] = 1,
) -> None:
    """Make a keyed test from your own documents, with no labels and no model."""
    from engine_eval.planting import suite

    with terminal.progress_bar() as progress:
        planted = suite.plant(documents, out, questions, seed, progress)
    terminal.show(_summary(planted, out, questions))


def _summary(planted: "Planted", out: Path, wanted: int) -> Iterator[str]:
    made, suite = sum(planted.kinds.values()), shlex.quote(str(out))
    fewer = ", which is all that the documents gave" if made < wanted else ""
    yield (
        f"Made {plural(made, 'question')} from {planted.originals:,} of "
        f"{plural(planted.documents, 'document')}{fewer}."
    )
    yield "  " + ", ".join(f"{count} {kind}" for kind, count in planted.kinds.items() if count)
    if lacking := [kind for kind, count in planted.kinds.items() if not count]:
        yield f"  None of these kinds: {', '.join(lacking)}"
    for unread in planted.unread[:_UNREAD_SHOWN]:
        where = ", ".join(filter(None, (unread.file, unread.part)))
        yield f"Could not read {where}: {unread.cause}"
    if len(planted.unread) > _UNREAD_SHOWN:
        yield f"  and {len(planted.unread) - _UNREAD_SHOWN:,} more"
    yield f"Added {plural(planted.added, 'invented file')} in {out / 'evidence' / 'planted'}."
    yield "They look real and state false values. Load them into a test index, never a live one."
    if planted.kinds["withheld"]:
        yield "Leave out its 'withheld' folder, or load that as files that the asker may not read."
    yield "The suite holds copies of your documents, so keep it as private as they are."
    yield f"Next: engine-eval ask --suite {suite} --url URL"
    yield f"  or: engine-eval retrieval --suite {suite} --retriever NAME"
