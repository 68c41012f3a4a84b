from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, NoReturn

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural, table

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Compare arms on the same tasks, under a frozen plan."
)
_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]


def _commands() -> ModuleType:
    from engine_eval.common.extras import require

    require("study", "jsonschema", "matplotlib", "scipy")
    from engine_eval.study import commands

    return commands


@app.command()
def init(
    folder: _Folder,
    engines: Annotated[str | None, typer.Option(metavar="A,B", help="Compare these installed engines instead.")] = None,
    tasks: Annotated[int, typer.Option(min=2, max=1000, help="With --engines: how many generated variants.")] = 8,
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
    commands = _commands()
    from engine_eval.study.validation import page

    with terminal.progress_bar() as progress:
        [section] = page(commands.validate(folder, progress)).sections
    terminal.show([*table([list(map(str, row)) for row in section.table]), *section.notes])
    raise typer.Exit(Exit.UNTRUSTED if section.notes else Exit.PASSED)


@app.command()
def run(
    folder: _Folder,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Run one split.")] = None,
    trial: Annotated[
        bool, typer.Option("--trial", help="Freeze nothing. The runs go to trial/ and do not count.")
    ] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Runs at once.  [default: one for each CPU]")] = None,
    junit: options.Junit = None,
) -> None:
    """Freeze the plan and make the runs that are left."""
    commands = _commands()
    from engine_eval.study.folder import Study

    with terminal.progress_bar() as progress:
        done = commands.run(Study(folder, trial=trial), split, scheduler, jobs, progress)
    _summarise(done, folder / "trial" if trial else folder, junit)


@app.command()
def check() -> None:
    """Run the contract check, from inside an arm that the plan allows to."""
    from engine_eval.study.contract_check import check_from_inside

    checked = check_from_inside()
    print(checked.model_dump_json())
    raise typer.Exit(Exit.FAILED if checked.missing_files or checked.reproduced is False else Exit.PASSED)


@app.command()
def intervene(
    folder: _Folder,
    run: Annotated[str, typer.Option(metavar="ID", help="The run, such as RD0001.")],
    minutes: Annotated[float, typer.Option(help="The time that it took a person.")],
    note: Annotated[str, typer.Option(help="What was done.")] = "",
) -> None:
    """Log that a person stepped in. The run's Y becomes 0."""
    _commands().intervene(folder, run, minutes, note)
    terminal.show([f"Logged. Bring the report up to date with: engine-eval study report {folder}"])


@app.command()
def amend(folder: _Folder, reason: Annotated[str, typer.Option(help="Why; the report shows it.")]) -> None:
    """Record a change to what was frozen. An amended oracle judges its runs again."""
    with terminal.progress_bar() as progress:
        changed, replaced = _commands().amend(folder, reason, progress)
    terminal.show([f"Amended: {', '.join(changed)}"])
    if replaced:
        terminal.show([f"That takes {plural(replaced, 'run')} out of the report. The ledger keeps them."])


@app.command()
def report(folder: _Folder, junit: options.Junit = None) -> None:
    """Write the report from the ledger."""
    _summarise(_commands().report(folder), folder, junit)


@app.command()
def verify(folder: _Folder) -> None:
    """Hash the receipts and outputs again, and name whatever changed."""
    receipts, changes = _commands().verify(folder)
    terminal.show(changes)
    outcome = f"{plural(len(changes), 'change')} found" if changes else "nothing has changed"
    terminal.finish(f"{plural(receipts, 'receipt')} checked; {outcome}", Exit.UNTRUSTED if changes else Exit.PASSED)


def _summarise(report: Mapping[str, Any], folder: Path, junit: Path | None) -> NoReturn:
    from engine_eval.study import pages

    for name, split in report["splits"].items():
        terminal.show([f"Split {name}, {plural(split['tasks'], 'task')}", "", *table(pages.primary_table(split)), ""])
        terminal.show([*table(pages.comparison_table(split)), ""] if split["comparisons"] else [])
    errors = [
        f"{run['run']}: the oracle of {run['task']} failed: {run['evaluatorError']}"
        for run in report["runs"]
        if run["evaluatorError"]
    ]
    lost = [run for run in report["runs"] if run["status"] == "infrastructure_error"]
    errors += [
        f"{run['run']}: {run['arm']} ran out of attempts: {run['cause']}. Its logs are in runs/." for run in lost
    ]
    terminal.show([*errors[:5], *report["notes"], f"Report: {folder / 'reports' / 'report.html'}"])
    terminal.save_junit(report, junit)
    line, sound = pages.headline(report)
    terminal.finish(line, Exit.PASSED if sound else Exit.UNTRUSTED)
