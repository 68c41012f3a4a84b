"""Commands that look at things: the installed plugins, the contract, and a result's spans."""

import json
from pathlib import Path
from typing import Annotated

import typer

from engine_eval.cli import options, terminal
from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import plural, table


def plugins() -> None:
    """List the installed plugins, without importing any."""
    from engine_eval.host.plugins import GROUPS, Catalogue, installed

    catalogue = Catalogue(installed())
    rows = [[p.kind, p.name, p.distribution, p.version] for group in GROUPS for p in catalogue.of(group)]
    terminal.show(table([["Kind", "Name", "Distribution", "Version"], *rows]))
    terminal.show(dict.fromkeys(f"Problem: {c}" for plugin in catalogue.enabled if (c := catalogue.clash(plugin))))


def schema(
    name: Annotated[str | None, typer.Argument(help="A model, such as InvestigationView.  [default: all]")] = None,
) -> None:
    """Print the contract as JSON Schema."""
    from engine_eval.contract.models import InvestigationView, RunRequest
    from engine_eval.contract.receipt import Judgement, Receipt
    from engine_eval.contract.retrieval import Document, SearchResult, SyncResult

    schemas = {
        model.__name__: {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
        for model in (RunRequest, InvestigationView, Document, SyncResult, SearchResult, Judgement, Receipt)
    }
    if name is not None and name not in schemas:
        raise EvalError(f"no schema is named '{name}'; available: {', '.join(schemas)}")
    print(json.dumps(schemas[name] if name else schemas, indent=2))


def resolve(
    file: Annotated[Path, typer.Argument(help="A result, such as results/I1.json, or a JSON list of spans.")],
    out: options.Out = options.DEFAULT_OUT,
) -> None:
    """Re-read a result's spans from the Case's stored files."""
    from engine_eval.common.files import read_json, validated
    from engine_eval.contract.models import InvestigationView, SpanView
    from engine_eval.investigation.measures.spans import SpanCheck, check_spans, unresolved
    from engine_eval.profile.resolver import Resolver

    data = read_json(file)
    resolver = Resolver(out)
    if isinstance(data, list):
        spans = validated(list[SpanView], data, file)
        check = SpanCheck(len(spans), unresolved(spans, resolver.resolve))
    elif isinstance(data, dict) and data and not {"joints", "subjects", "gaps"} & data.keys():
        raise EvalError(f"{file}: neither a result nor a list of spans")
    else:
        check = check_spans(validated(InvestigationView, data, file), resolver.resolve)
    terminal.show(f"span {span.id} of Exhibit {span.exhibit_id}: {reason}" for span, reason in check.unresolved)
    print(f"{check.checked - len(check.unresolved):,} of {plural(check.checked, 'span')} resolve")
    raise typer.Exit(Exit.FAILED if check.unresolved else Exit.PASSED)
