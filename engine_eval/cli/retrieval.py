"""`engine-eval retrieval`, and the options that `freshness` shares with it."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.errors import EvalError
from engine_eval.common.text import table
from engine_eval.host.limits import Limits
from engine_eval.retrieval.dependencies import require_retrieval
from engine_eval.retrieval.modes import parse_modes

# A first sync embeds every document, and is one request.
TIMEOUT = 3600.0

Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The report's folder.  [default: in --workspace, or out/retrieval]"
    ),
]
Retriever = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A plugin, or module:object in this folder.  [default: bundled]"
    ),
]
Command = Annotated[
    str | None,
    typer.Option(metavar="CMD", help="A program, in any language, that speaks JSON lines."),
]
Url = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A search endpoint, which is sent the query as JSON."),
]
AllowWrite = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="Let it write here, such as its store's folder. Repeatable."),
]
ScratchStore = Annotated[
    bool,
    typer.Option(
        "--scratch-store", help="Let us fill a framework's store that no count proves empty."
    ),
]
Modes = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Some of lexical,hybrid,automatic.  [default: all]"),
]
ModelCache = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Take the encoder from here; never download it.")
]


def retrieval(
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The cases, as JSON or CSV.")
    ] = None,
    draft_cases: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Only write so many cases, to --cases or drafted-cases.csv."
        ),
    ] = None,
    home: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your documents. Each folder in it is a scope."),
    ] = None,
    mailbox: Annotated[
        Path | None, typer.Option(metavar="PATH", help="An mbox file or a folder of mail.")
    ] = None,
    beir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Rank a test collection in BEIR's layout.")
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(metavar="WORLD", help="Rank world:N's documents for its questions."),
    ] = None,
    level: Annotated[
        str | None, typer.Option(metavar="N", help="How large and hard that world is, from 1 to 4.")
    ] = None,
    suite: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Search for the facts of a suite, as from plant."),
    ] = None,
    run: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only score this TREC run.")
    ] = None,
    qrels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The judgements for --run or --beir.")
    ] = None,
    list_: Annotated[
        bool, typer.Option("--list", help="Print the scopes, ids and titles.")
    ] = False,
    model_cache: ModelCache = None,
    workspace: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A new folder for the private copy.  [default: temporary]"
        ),
    ] = None,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Use the workspace's copy and indexes again.")
    ] = False,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Reuse it, and copy changed originals again.")
    ] = False,
    out: Out = None,
    retriever: Retriever = None,
    retriever_cmd: Command = None,
    retriever_url: Url = None,
    service: options.Service = None,
    scratch_store: ScratchStore = False,
    modes: Modes = None,
    junit: options.Junit = None,
    param: options.Params = None,
    timeout: options.Timeout = TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_write: AllowWrite = None,
    allow_connect: options.AllowConnect = None,
    env: options.Env = None,
) -> None:
    """Check a retriever on your own documents."""
    require_retrieval()
    from engine_eval.retrieval import evaluate, summary
    from engine_eval.retrieval.choice import choose
    from engine_eval.retrieval.origin import Origin
    from engine_eval.retrieval.sources.suite import read_suite_corpus
    from engine_eval.retrieval.sources.world import draw_world

    if level is not None and variant is None:
        variant = "world:1"
    if run:
        if (
            cases
            or variant
            or suite
            or retriever
            or retriever_cmd
            or retriever_url
            or service
            or not (qrels or beir)
        ):
            raise EvalError(
                "--run scores a finished ranking: give it --qrels FILE or --beir DIR, "
                "and no retriever"
            )
        _score_run(run, qrels, beir, out or Path("out/ranking"), junit)
    if suite and variant is not None:
        raise EvalError("give one of --suite and --variant; --level shapes a world")
    with terminal.progress_bar() as progress:
        world = None if variant is None else draw_world(variant, level, progress)
        origin = Origin(home, mailbox, beir, read_suite_corpus(suite, progress) if suite else world)
    asked = evaluate.RetrievalOptions(
        origin,
        parse_modes(modes),
        cases,
        model_cache,
        workspace,
        reuse or refresh,
        out,
        junit,
        refresh,
        qrels,
    )
    if draft_cases is not None:
        path = cases or Path("drafted-cases.csv")
        with terminal.progress_bar() as progress:
            drafted = evaluate.write_drafts(asked, draft_cases, path, progress)
        terminal.show(summary.draft_lines(len(drafted), draft_cases, path))
        return
    if list_:
        with terminal.progress_bar() as progress:
            scan = evaluate.list_documents(asked, progress)
        terminal.show(summary.listing(scan))
        return
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    chosen = choose(
        options.system(retriever, retriever_cmd, param, limits),
        retriever_url,
        allow_write,
        scratch_store,
        service,
    )
    with terminal.progress_bar() as progress:
        report = evaluate.run(asked, chosen, progress)
    terminal.show(summary.retrieval_lines(report))
    terminal.finish_report(report, junit, summary.closing_lines(report))


def _score_run(
    run: Path, qrels: Path | None, beir: Path | None, out: Path, junit: Path | None
) -> NoReturn:
    from engine_eval.retrieval.ranking.run_file import ranking_rows, score_run
    from engine_eval.retrieval.sources.beir import JUDGEMENTS

    report = score_run(run, qrels or Path(beir or ".", JUDGEMENTS), out, as_beir=beir is not None)
    terminal.show([*table(list(ranking_rows({run.name: report.ranking}))), *report.notes])
    terminal.finish_report(report, junit, [f"Report: {out / 'report.json'}"])
