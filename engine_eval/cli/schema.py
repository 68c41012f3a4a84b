"""`engine-eval schema`"""

import json
from typing import Annotated

import typer


def schema(
    name: Annotated[
        str | None,
        typer.Argument(
            help="A model, such as InvestigationView, or a kind of report, such as batch. "
            " [default: all]"
        ),
    ] = None,
) -> None:
    """Print the contract and the reports as JSON Schema."""
    from engine_eval import schemas

    print(
        json.dumps(schemas.all_schemas() if name is None else schemas.schema_named(name), indent=2)
    )
