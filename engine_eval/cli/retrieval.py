"""`engine-eval retrieval`, and the options that `freshness` shares with it."""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.host.limits import Limits
from engine_eval.retrieval.dependencies import require_retrieval
from engine_eval.retrieval.modes import parse_modes

# A first sync embeds every document, and is one request.
TIMEOUT = 3600.0

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The report's folder.  [default: in the workspace]")]
Retriever = Annotated[str | None, typer.Option(metavar="NAME", help="A retriever plugin.  [default: bundled]")]
Command = Annotated[str | None, typer.Option(metavar="CMD", help="A program, in any language, that speaks JSON lines.")]
Modes = Annotated[str | None, typer.Option(metavar="LIST", help="Some of lexical,hybrid,automatic.  [default: all]")]
ModelCache = Annotated[Path | None, typer.Option(metavar="DIR", help="Take the encoder from here; never download it.")]


def retrieval(
    cases: Annotated[Path | None, typer.Option(metavar="FILE", help="A JSON list of cases.")] = None,
    home: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your documents. Each folder in it is a scope.")
    ] = None,
    mailbox: Annotated[Path | None, typer.Option(metavar="PATH", help="An mbox file or a folder of mail.")] = None,
    beir: Annotated[Path | None, typer.Option(metavar="DIR", help="Rank a test collection in BEIR's layout.")] = None,
    list_: Annotated[bool, typer.Option("--list", help="Print the scopes, ids and titles.")] = False,
    model_cache: ModelCache = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder for the private copy.  [default: temporary]")
    ] = None,
    reuse: Annotated[bool, typer.Option("--reuse", help="Use the workspace's copy and indexes again.")] = False,
    out: Out = None,
    retriever: Retriever = None,
    retriever_cmd: Command = None,
    modes: Modes = None,
    junit: options.Junit = None,
    param: options.Params = None,
    timeout: options.Timeout = TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
    env: options.Env = None,
) -> None:
    """Check a retriever on your own documents."""
    require_retrieval()
    from engine_eval.retrieval import evaluate, summary
    from engine_eval.retrieval.origin import Origin

    origin = Origin(home, mailbox, beir)
    asked = evaluate.Options(origin, parse_modes(modes), cases, model_cache, workspace, reuse, out, junit)
    if list_:
        with terminal.progress_bar() as progress:
            scan = evaluate.list_documents(asked, progress)
        terminal.show(summary.listing(scan))
        return
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    system = options.system(retriever, retriever_cmd, param, limits)
    with terminal.progress_bar() as progress:
        report = evaluate.run(asked, system, progress)
    terminal.show(summary.retrieval_lines(report))
    terminal.finish_report(report, junit, summary.closing_lines(report))
