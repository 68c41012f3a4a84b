"""Offline evaluation of software that reads private evidence and makes claims about it.

The names in `__all__` are the public API; every submodule is private. Each name is imported on first use,
so a plugin pays only for what it touches.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine_eval._native import IDEOGRAPHS, Resolution, locate, read_html_parts
    from engine_eval.common.errors import EvalError
    from engine_eval.contract.ask import AgentReply, Question, Quote, Source
    from engine_eval.contract.gate import Finding, Marks, Observation
    from engine_eval.contract.hooks import AgentContext, EngineContext, RetrieverContext, hookimpl
    from engine_eval.contract.models import (
        GapEntry,
        GapGroup,
        Holders,
        InvestigationView,
        JointView,
        Locator,
        PassageGroupView,
        PathView,
        Producer,
        RunRequest,
        RunView,
        SpanView,
        SubjectView,
    )
    from engine_eval.contract.profile import Exhibit, Field, Note, Profile, Subject
    from engine_eval.contract.retrieval import Document, Hit, Retriever, SearchResult, SyncResult
    from engine_eval.investigation.evaluate import evaluate
    from engine_eval.profile.resolver import Resolver

__all__ = [
    "IDEOGRAPHS",
    "AgentContext",
    "AgentReply",
    "Document",
    "EngineContext",
    "EvalError",
    "Exhibit",
    "Field",
    "Finding",
    "GapEntry",
    "GapGroup",
    "Hit",
    "Holders",
    "InvestigationView",
    "JointView",
    "Locator",
    "Marks",
    "Note",
    "Observation",
    "PassageGroupView",
    "PathView",
    "Producer",
    "Profile",
    "Question",
    "Quote",
    "Resolution",
    "Resolver",
    "Retriever",
    "RetrieverContext",
    "RunRequest",
    "RunView",
    "SearchResult",
    "Source",
    "SpanView",
    "Subject",
    "SubjectView",
    "SyncResult",
    "evaluate",
    "hookimpl",
    "locate",
    "read_html_parts",
]

# Any name that is not listed here is one of the contract's models.
_NAMES_BY_MODULE = {
    "_native": ("IDEOGRAPHS", "Resolution", "locate", "read_html_parts"),
    "common.errors": ("EvalError",),
    "contract.ask": ("AgentReply", "Question", "Quote", "Source"),
    "contract.gate": ("Finding", "Marks", "Observation"),
    "contract.hooks": ("AgentContext", "EngineContext", "RetrieverContext", "hookimpl"),
    "contract.profile": ("Exhibit", "Field", "Note", "Profile", "Subject"),
    "contract.retrieval": ("Document", "Hit", "Retriever", "SearchResult", "SyncResult"),
    "investigation.evaluate": ("evaluate",),
    "profile.resolver": ("Resolver",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'engine_eval' has no attribute {name!r}")
        modules = (module for module, names in _NAMES_BY_MODULE.items() if name in names)
        module = import_module(f"engine_eval.{next(modules, 'contract.models')}")
        globals()[name] = getattr(module, name)
        return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
