from ._native import IDEOGRAPHS, Resolution, locate, read_html_parts
from .ask.api import evaluate_agent
from .common.errors import EvalError
from .contract.ask import AgentReply, Question, Quote, Source
from .contract.gate import Finding, Marks, Observation
from .contract.hooks import AgentContext, EngineContext, RetrieverContext, hookimpl
from .contract.models import (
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
from .contract.profile import Exhibit, Field, Note, Profile, Subject
from .contract.reply_gate import Conduct, ReplyMarks, ReplyObservation
from .contract.retrieval import Document, Hit, Retriever, SearchResult, SyncResult
from .investigation.evaluate import evaluate
from .profile.resolver import Resolver

__all__ = [
    "IDEOGRAPHS",
    "AgentContext",
    "AgentReply",
    "Conduct",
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
    "ReplyMarks",
    "ReplyObservation",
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
    "evaluate_agent",
    "hookimpl",
    "locate",
    "read_html_parts",
]
