from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from engine_eval.cli import options, terminal
from engine_eval.host.limits import Limits

# A first sync embeds every document, and is one request.
_TIMEOUT = 3600.0

_Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The report's folder.  [default: in the workspace]")]
_Retriever = Annotated[str | None, typer.Option(metavar="NAME", help="A retriever plugin.  [default: bundled]")]
_Command = Annotated[
    str | None, typer.Option(metavar="CMD", help="A program, in any language, that speaks JSON lines.")
]
_Modes = Annotated[str | None, typer.Option(metavar="LIST", help="Some of lexical,hybrid,automatic.  [default: all]")]
_ModelCache = Annotated[Path | None, typer.Option(metavar="DIR", help="Take the encoder from here; never download it.")]


def retrieval(
    cases: Annotated[Path | None, typer.Option(metavar="FILE", help="A JSON list of cases.")] = None,
    home: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your documents. Each folder in it is a scope.")
    ] = None,
    mailbox: Annotated[Path | None, typer.Option(metavar="PATH", help="An mbox file or a Maildir.")] = None,
    beir: Annotated[Path | None, typer.Option(metavar="DIR", help="Rank a test collection in BEIR's layout.")] = None,
    list_: Annotated[bool, typer.Option("--list", help="Print the scopes, ids and titles.")] = False,
    model_cache: _ModelCache = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder for the private copy.  [default: temporary]")
    ] = None,
    reuse: Annotated[bool, typer.Option("--reuse", help="Use the workspace's copy and indexes again.")] = False,
    out: _Out = None,
    retriever: _Retriever = None,
    retriever_cmd: _Command = None,
    modes: _Modes = None,
    junit: options.Junit = None,
    param: options.Params = None,
    timeout: options.Timeout = _TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
) -> None:
    """Check a retriever on your own documents."""
    from engine_eval.retrieval.extra import require_retrieval

    require_retrieval()
    from engine_eval.retrieval import evaluate, summary
    from engine_eval.retrieval.candidate import RetrieverOptions
    from engine_eval.retrieval.modes import parse_modes
    from engine_eval.retrieval.origin import Origin

    what = evaluate.Options(
        Origin(home, mailbox, beir), parse_modes(modes), cases, model_cache, workspace, reuse, out, junit
    )
    if list_:
        terminal.show(summary.listing(*evaluate.list_documents(what)))
        return
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect)
    who = RetrieverOptions(retriever, retriever_cmd, options.parse_params(param), limits)
    with terminal.progress_bar() as progress:
        report = evaluate.run(what, who, progress)
    _finish(summary.retrieval_lines(report), report, junit)


def freshness(
    workspace: Annotated[Path, typer.Option(metavar="DIR", help="A workspace that `retrieval` made.")],
    case: Annotated[Path, typer.Option(metavar="FILE", help="JSON: scopeId, documentId, query, and maybe contains.")],
    out: _Out = None,
    retriever: _Retriever = None,
    retriever_cmd: _Command = None,
    modes: _Modes = None,
    model_cache: _ModelCache = None,
    junit: options.Junit = None,
    param: options.Params = None,
    timeout: options.Timeout = _TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
) -> None:
    """Check a retriever through one document's lifecycle."""
    from engine_eval.retrieval.extra import require_retrieval

    require_retrieval()
    from engine_eval.retrieval import freshness, summary
    from engine_eval.retrieval.candidate import RetrieverOptions
    from engine_eval.retrieval.modes import parse_modes

    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect)
    who = RetrieverOptions(retriever, retriever_cmd, options.parse_params(param), limits)
    with terminal.progress_bar() as progress:
        report = freshness.run(
            freshness.Options(workspace, case, parse_modes(modes), out, model_cache, junit), who, progress
        )
    _finish(summary.freshness_lines(report), report, junit)


def _finish(lines: Iterable[str], report: Mapping[str, Any], junit: Path | None) -> NoReturn:
    from engine_eval.retrieval.summary import closing_lines

    terminal.show([*lines, ""])
    terminal.save_junit(report, junit)
    terminal.finish(report["verdict"], report["exitCode"], closing_lines(report))
