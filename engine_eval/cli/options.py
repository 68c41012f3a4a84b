"""Options that several commands share, and how their values are read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from engine_eval.common.errors import EvalError

DEFAULT_OUT = Path("out/engine-eval")


def _without_old_junit(path: Path | None) -> Path | None:
    if path:
        from engine_eval.reports.junit import remove_junit

        remove_junit(path)
    return path


Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the Case and its report.")]
Engine = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="key (a self-test), real (the engine you installed), or a plugin's name."),
]
EngineCommand = Annotated[
    str | None, typer.Option(metavar="CMD", help="Score a program, in any language, that speaks JSON lines.")
]
Variant = Annotated[str | None, typer.Option(metavar="a|b|gen:N", help="The Case's wording.  [default: a]")]
Suite = Annotated[Path | None, typer.Option(metavar="DIR", help="Your own pages, questions and key.")]
Junit = Annotated[
    Path | None, typer.Option(metavar="FILE", callback=_without_old_junit, help="Also write the outcome as JUnit XML.")
]
Params = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="A parameter for the plugin: JSON, else a string. Repeatable."),
]
Disabled = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Leave a plugin out. Repeatable.")]
Timeout = Annotated[float, typer.Option(metavar="S", help="Seconds that the plugin may take over one request.")]
MaxMemory = Annotated[str | None, typer.Option(metavar="SIZE", help="Memory that it may use, such as 512M or 2G.")]
AllowRead = Annotated[
    list[Path] | None, typer.Option(metavar="PATH", help="Let it read this too, such as a model folder. Repeatable.")
]
AllowConnect = Annotated[
    list[str] | None, typer.Option(metavar="HOST:PORT", help="Let it reach this server. Repeatable.")
]


def parse_value(text: str) -> Any:
    try:
        # NaN and Infinity are not JSON, so they stay strings.
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def parse_params(given: Iterable[str] | None) -> dict[str, Any]:
    params = {}
    for item in given or ():
        name, equals, value = item.partition("=")
        if not name.strip() or not equals:
            raise EvalError(f"--param takes NAME=VALUE, not '{item}'")
        params[name.strip()] = parse_value(value)
    return params
