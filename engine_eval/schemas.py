"""The JSON Schemas that we publish: the contract, the Trial and each kind of report."""

from pydantic import BaseModel

from engine_eval.common.errors import EvalError
from engine_eval.contract.ask import AgentReply, Question
from engine_eval.contract.models import InvestigationView, RunRequest
from engine_eval.contract.receipt import Judgement, Receipt
from engine_eval.contract.retrieval import Document, SearchResult, SyncResult
from engine_eval.investigation.report.kind import RunReport
from engine_eval.report_kinds import KINDS
from engine_eval.trials.trial import Trial

_MODELS: tuple[type[BaseModel], ...] = (
    *(RunRequest, InvestigationView, Document, SyncResult, SearchResult, Judgement, Receipt, Trial),
    *(Question, AgentReply),
    *KINDS,
)


def all_schemas() -> dict[str, object]:
    """Every schema, by its model's name."""
    return {model.__name__: _schema(model) for model in _MODELS}


def schema_named(name: str) -> dict[str, object]:
    """One schema. A report's also goes by its `kind`, or by the command that writes it."""
    models = {model.__name__: model for model in _MODELS}
    models |= {report.model_fields["kind"].default: report for report in KINDS}
    models["run"] = RunReport
    if name not in models:
        raise EvalError(f"no schema is named '{name}'; available: {', '.join(models)}")
    return _schema(models[name])


def _schema(model: type[BaseModel]) -> dict[str, object]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
