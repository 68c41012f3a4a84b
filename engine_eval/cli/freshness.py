"""`engine-eval freshness`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.cli.retrieval import (
    TIMEOUT,
    AllowWrite,
    Command,
    ModelCache,
    Modes,
    Out,
    Retriever,
    ScratchStore,
    Url,
)
from engine_eval.host.limits import Limits
from engine_eval.retrieval.dependencies import require_retrieval
from engine_eval.retrieval.modes import parse_modes


def freshness(
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A workspace that `retrieval` made.")
    ] = None,
    case: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="JSON: scopeId, documentId, query, maybe contains.  [default: an invented one]",
        ),
    ] = None,
    out: Out = None,
    retriever: Retriever = None,
    retriever_cmd: Command = None,
    retriever_url: Url = None,
    service: options.Service = None,
    scratch_store: ScratchStore = False,
    modes: Modes = None,
    model_cache: ModelCache = None,
    junit: options.Junit = None,
    param: options.Params = None,
    timeout: options.Timeout = TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_write: AllowWrite = None,
    allow_connect: options.AllowConnect = None,
    env: options.Env = None,
) -> None:
    """Check a retriever through one document's lifecycle."""
    require_retrieval()
    from engine_eval.retrieval import freshness, summary
    from engine_eval.retrieval.choice import choose

    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    chosen = choose(
        options.system(retriever, retriever_cmd, param, limits),
        retriever_url,
        allow_write,
        scratch_store,
        service,
    )
    asked = freshness.FreshnessOptions(workspace, case, parse_modes(modes), out, model_cache, junit)
    with terminal.progress_bar() as progress:
        report = freshness.run(asked, chosen, progress)
    terminal.show(summary.freshness_lines(report))
    terminal.finish_report(report, junit, summary.closing_lines(report))
