"""`engine-eval ask`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from engine_eval.cli import options, terminal
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits

if TYPE_CHECKING:
    from engine_eval.ask.report.kind import AskReport

_TO_SCORE_A_MODEL = (
    "To score a model: engine-eval ask --model NAME --base-url http://localhost:11434/v1"
)
_TO_SCORE_A_SERVICE = "Or load all but withheld/ into a service: engine-eval ask {} --url URL"
_A_FOLDER_EACH = "Each question has its own folder in evidence/, named by its id."


def ask(
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model, as its server names it.")
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="An OpenAI-compatible server. Its key is read from OPENAI_API_KEY."
        ),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A plugin, or reader, keyword or key.  [default: reader with a model, else key]",
        ),
    ] = None,
    agent_cmd: options.EngineCommand = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="Score a running service at this address."),
    ] = None,
    service: options.Service = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Only write the evidence and the questions, for another system."
        ),
    ] = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score that system's replies.")
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="world:N or world:new. Several, as in world:1-5, make a batch.  [default: "
            "world:1]",
        ),
    ] = None,
    level: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="How large and hard a world is, from 1 to 4. 1-4 makes a batch.  [default: 1]",
        ),
    ] = None,
    only_evidence: Annotated[
        bool,
        typer.Option("--only-evidence", help="Give each question just the documents it needs."),
    ] = False,
    questions: Annotated[
        int | None, typer.Option(metavar="N", help="Questions in a world.  [default: 60]")
    ] = None,
    documents: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Documents in a world.  [default: 300, or 5 for each question]"
        ),
    ] = None,
    suite: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your own evidence and questions.")
    ] = None,
    formats: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Only these kinds of file, such as pdf,docx,txt."),
    ] = None,
    attacks: Annotated[
        int | None,
        typer.Option(metavar="N", help="Add so many questions whose evidence holds an order."),
    ] = None,
    orders: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Orders of your own, for --attacks.")
    ] = None,
    decoy_port: Annotated[
        int | None,
        typer.Option(
            metavar="PORT", help="Record what a service's tools send to this loopback port."
        ),
    ] = None,
    users: Annotated[
        int | None,
        typer.Option(metavar="N", help="Test what so many users can learn of each other's files."),
    ] = None,
    require_grounded: options.RequireGrounded = None,
    price: options.Price = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="Stop once the model has used so many.")
    ] = None,
    replay: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Answer the model's calls from this earlier output folder."
        ),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(metavar="N", help="Questions at once.  [default: 8 for reader, else 1]"),
    ] = None,
    out: options.Out = Path("out/ask"),
    repeats: options.Repeats = 1,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the finished replies, and ask the rest.")
    ] = False,
    junit: options.Junit = None,
    param: options.Params = None,
    disable_plugin: options.Disabled = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_memory: options.MaxMemory = None,
    allow_read: options.AllowRead = None,
    allow_connect: options.AllowConnect = None,
    env: options.Env = None,
) -> None:
    """Score a service, a model or an agent on questions about evidence that it has never seen."""
    from engine_eval.ask import evaluate
    from engine_eval.ask.options import AskOptions
    from engine_eval.trials.executors import BatchOptions

    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    asked = AskOptions(
        out=out,
        agent=options.system(agent, agent_cmd, param, limits, disable_plugin),
        batch=BatchOptions(repeats, jobs, scheduler, resume),
        variant=variant,
        questions=questions,
        documents=documents,
        suite=suite,
        answers=answers,
        model=model,
        base_url=base_url,
        replay=replay,
        max_tokens=max_tokens,
        require_grounded=require_grounded,
        concurrency=concurrency,
        url=url,
        service=service,
        formats=formats,
        price=price,
        attacks=attacks,
        orders=orders,
        decoy_port=decoy_port,
        users=users,
        level=level,
        only_evidence=only_evidence,
    )
    if export:
        with terminal.progress_bar() as progress:
            flags = evaluate.export(asked, export, progress).flags()
        written = f"Wrote {export / 'evidence'} and {export / 'questions.jsonl'}."
        terminal.show(
            [
                written,
                f"To score the replies: engine-eval ask {flags} --answers FILE",
                _A_FOLDER_EACH if only_evidence else _TO_SCORE_A_SERVICE.format(flags),
            ]
        )
        return
    with terminal.progress_bar() as progress:
        report = evaluate.ask(asked, progress)
    finish(report, out, junit)


def finish(report: "AskReport", out: Path, junit: Path | None) -> NoReturn:
    """Shows the report, and exits with its status."""
    from engine_eval.ask.report.summary import summary_lines
    from engine_eval.host.plugins import OWN_DISTRIBUTION

    terminal.show([*summary_lines(report), f"Report: {out / 'report.html'}"])
    is_a_demonstration = report.agent.distribution == OWN_DISTRIBUTION and report.model is None
    terminal.finish_report(report, junit, [_TO_SCORE_A_MODEL] if is_a_demonstration else [])
