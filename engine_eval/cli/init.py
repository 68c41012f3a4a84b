"""`engine-eval init`"""

from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import terminal

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Write a starting point.")
_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]


@app.command()
def engine(folder: _Folder) -> None:
    """An installable engine, with a test."""
    from engine_eval.host.scaffold import write_plugin

    name = write_plugin("engine", folder)
    terminal.show(
        [
            "Wrote an engine. Next:",
            f"  pip install -e {folder.resolve()}",
            f"  engine-eval run --engine={name}",
        ]
    )


@app.command()
def agent(folder: _Folder) -> None:
    """An installable agent, with a test."""
    from engine_eval.host.scaffold import write_plugin

    name = write_plugin("agent", folder)
    terminal.show(
        [
            "Wrote an agent. Next:",
            f"  pip install -e {folder.resolve()}",
            f"  engine-eval ask --agent={name}",
        ]
    )


@app.command()
def service(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", help="A new TOML file, or a folder for service.toml.")
    ] = Path("service.toml"),
    like: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from hayhooks or lightrag.")
    ] = None,
) -> None:
    """A description of an HTTP service, for --service."""
    from engine_eval.services.description import write_description

    path = write_description(path, like)
    terminal.show([f"Wrote {path}. Edit it, and then:", f"  engine-eval ask --service {path}"])


@app.command()
def suite(
    folder: _Folder,
    world: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=10**18 - 1, help="Write world:N in place of the small suite."
        ),
    ] = None,
) -> None:
    """A suite: pages, seed, questions and key."""
    from engine_eval.investigation.scaffold import write_suite

    write_suite(folder, world)
    terminal.show(["Wrote a suite. Next:", f"  engine-eval run --engine=real --suite {folder}"])
