"""Options that several commands share, and how their values are read."""

import json
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine_eval.common.errors import EvalError
from engine_eval.host.limits import Limits

if TYPE_CHECKING:
    from engine_eval.host.system import SystemOptions

DEFAULT_OUT = Path("out/engine-eval")
_MAX_VALUES = 1000


def _without_old_junit(path: Path | None) -> Path | None:
    if path:
        from engine_eval.reports.junit import remove_junit

        remove_junit(path)
    return path


Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the Case and its report.")]
Engine = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="key (a self-test), real (the engine you installed), or a plugin's name.",
    ),
]
EngineCommand = Annotated[
    str | None,
    typer.Option(metavar="CMD", help="Score a program, in any language, that speaks JSON lines."),
]
Repeats = Annotated[
    int, typer.Option(metavar="N", help="Trials on each Case. More than one make a batch.")
]
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", help="Trials at once.  [default: 1, or all of a cluster's threads]"),
]
RequireGrounded = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="Exit 1 unless this share of the replies is grounded, such as 0.8."
    ),
]
Service = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A TOML file that describes a service. See init service."),
]
Price = Annotated[
    str | None,
    typer.Option(
        metavar="IN,OUT", help="Dollars for a million tokens.  [default: the model's list price]"
    ),
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Suite = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Your own pages, questions and key.")
]
Junit = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", callback=_without_old_junit, help="Also write the outcome as JUnit XML."
    ),
]
Params = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="A parameter for the plugin: JSON, else a string. Repeatable."
    ),
]
Disabled = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave a plugin out. Repeatable.")
]
Timeout = Annotated[
    float, typer.Option(metavar="S", help="Seconds that the plugin may take over one request.")
]
MaxMemory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Memory that it may use, such as 512M or 2G.")
]
AllowRead = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="Let it read this too, such as a model folder. Repeatable."),
]
AllowConnect = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST:PORT", help="Let it reach this server. Repeatable."),
]
Env = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Pass on this variable, though it is a secret. Repeatable."),
]


def system(
    name: str | None,
    command: str | None,
    params: Iterable[str] | None,
    limits: Limits,
    disabled: list[str] | None = None,
) -> "SystemOptions":
    """The engine, agent or retriever that these flags describe."""
    from engine_eval.host.system import SystemOptions

    values = {}
    for item in params or ():
        parameter, equals, value = item.partition("=")
        if not parameter.strip() or not equals:
            raise EvalError(f"--param takes NAME=VALUE, not '{item}'")
        values[parameter.strip()] = _parse_value(value)
    return SystemOptions(name, command, values, limits, tuple(disabled or ()))


def parse_axis(given: str) -> tuple[str, list[object]]:
    """The name and the values in `NAME=1,2,4` or `NAME=FROM:TO:STEP`."""
    name, _, values = map(str.strip, given.partition("="))
    if not name or not values:
        raise EvalError(f"--vary takes NAME=1,2,4 or NAME=FROM:TO:STEP, not '{given}'")
    try:
        # Decimals, so that 0:0.3:0.1 ends at 0.3.
        first, last, step = numbers = list(map(Decimal, values.split(":")))
    except (ValueError, InvalidOperation):
        return name, [_parse_value(value.strip()) for value in values.split(",")]
    if (
        not all(map(Decimal.is_finite, numbers))
        or step <= 0
        or not 0 <= (last - first) / step < _MAX_VALUES
    ):
        raise EvalError(
            f"--vary {given}: a range rises from FROM to TO in at most {_MAX_VALUES:,} steps"
        )
    steps = int((last - first) / step)
    return name, [_parse_value(f"{first + number * step:f}") for number in range(steps + 1)]


def _parse_value(text: str) -> object:
    try:
        # NaN and Infinity are not JSON, so they stay strings.
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
