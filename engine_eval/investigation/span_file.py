"""Checks the spans in a file of the user's against a stored Case."""

from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated
from engine_eval.contract.models import InvestigationView, SpanView
from engine_eval.investigation.measures.spans import SpanCheck, check_spans, unresolved
from engine_eval.profile.resolver import Resolver


def check_span_file(file: Path, out: Path) -> SpanCheck:
    """`file` holds a result or a list of spans, and `out` the Case."""
    data = read_json(file)
    resolver = Resolver(out)
    if isinstance(data, list):
        spans = validated(list[SpanView], data, file)
        return SpanCheck(len(spans), unresolved(spans, resolver.resolve))
    if isinstance(data, dict) and data and not {"joints", "subjects", "gaps"} & data.keys():
        raise EvalError(f"{file}: neither a result nor a list of spans")
    return check_spans(validated(InvestigationView, data, file), resolver.resolve)
