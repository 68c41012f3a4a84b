"""`engine-eval study`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.text import plural

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Compare arms on the same tasks, under a frozen plan.",
)
_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]


@app.command()
def init(
    folder: _Folder,
    engines: Annotated[
        str | None, typer.Option(metavar="A,B", help="Compare these installed engines instead.")
    ] = None,
    tasks: Annotated[
        int, typer.Option(min=2, max=1000, help="With --engines: how many generated variants.")
    ] = 8,
) -> None:
    """Write a working study into a new folder."""
    from engine_eval.common.folder import filled_whole

    with filled_whole(folder) as new, terminal.progress_bar() as progress:
        if engines is None:
            from engine_eval.study.sample import write_sample

            write_sample(new)
        else:
            from engine_eval.investigation.as_study.write import write_study

            write_study(new, engines.replace(",", " ").split(), tasks, progress)
    terminal.show([f"Wrote a study. Run it with: engine-eval study run {folder}"])


@app.command()
def validate(folder: _Folder) -> None:
    """Try each oracle on its seeded outputs."""
    from engine_eval.study import commands

    with terminal.progress_bar() as progress:
        lines, status = commands.validate(folder, progress).summary()
    terminal.show(lines)
    raise typer.Exit(status)


@app.command()
def run(
    folder: _Folder,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Run one split.")] = None,
    trial: Annotated[
        bool,
        typer.Option("--trial", help="Freeze nothing. The runs go to trial/ and do not count."),
    ] = False,
    scheduler: options.Scheduler = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Runs at once.  [default: one for each CPU]")
    ] = None,
    junit: options.Junit = None,
) -> None:
    """Freeze the plan and make the runs that are left."""
    from engine_eval.study import commands, report_page

    with terminal.progress_bar() as progress:
        done = commands.run(
            folder, split=split, trial=trial, scheduler=scheduler, jobs=jobs, progress=progress
        )
    terminal.show(report_page.summary_lines(done, folder))
    terminal.finish_report(done, junit)


@app.command()
def check() -> None:
    """Run the contract check, from inside an arm that the plan allows to."""
    from engine_eval.study.contract_check import check_from_inside

    checked, status = check_from_inside()
    print(checked.model_dump_json())
    raise typer.Exit(status)


@app.command()
def intervene(
    folder: _Folder,
    run: Annotated[str, typer.Option(metavar="ID", help="The run, such as RD0001.")],
    minutes: Annotated[float, typer.Option(help="The time that it took a person.")],
    note: Annotated[str, typer.Option(help="What was done.")] = "",
) -> None:
    """Log that a person stepped in. The run's Y becomes 0."""
    from engine_eval.study import commands

    commands.intervene(folder, run, minutes, note)
    terminal.show([f"Logged. Bring the report up to date with: engine-eval study report {folder}"])


@app.command()
def amend(
    folder: _Folder,
    reason: Annotated[str, typer.Option(help="Why; the report shows it.")],
    junit: options.Junit = None,
) -> None:
    """Record a change to what was frozen. An amended oracle judges its runs again."""
    from engine_eval.reports.junit import write_junit
    from engine_eval.study import commands

    with terminal.progress_bar() as progress:
        changed, replaced, restored, done = commands.amend(folder, reason, progress)
    terminal.show([f"Amended: {', '.join(changed)}"])
    if replaced:
        terminal.show(
            [f"That takes {plural(replaced, 'run')} out of the report. The ledger keeps them."]
        )
    if restored:
        terminal.show(
            [f"That brings back {plural(restored, 'run')} that an earlier amendment took out."]
        )
    if junit:
        write_junit(done.kind, done.junit_cases(), junit)


@app.command()
def report(folder: _Folder, junit: options.Junit = None) -> None:
    """Write the report from the ledger."""
    from engine_eval.study import commands, report_page

    done = commands.report(folder)
    terminal.show(report_page.summary_lines(done, folder))
    terminal.finish_report(done, junit)


@app.command()
def verify(folder: _Folder) -> None:
    """Hash the receipts and outputs again, and name whatever changed."""
    from engine_eval.study import commands

    verified = commands.verify(folder)
    terminal.show(verified.changes)
    terminal.finish(verified.verdict())
