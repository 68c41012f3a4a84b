"""The hooks that plugins implement."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from engine_eval.contract.ask import AgentReply, Question
    from engine_eval.contract.gate import Finding, Marks, Observation
    from engine_eval.contract.models import InvestigationView, RunRequest
    from engine_eval.contract.profile import Profile
    from engine_eval.contract.reply_gate import Conduct, ReplyMarks, ReplyObservation
    from engine_eval.contract.retrieval import Encoder, Retriever

    Result = InvestigationView | Mapping[str, Any]
    Engine = Callable[[RunRequest], Result | Awaitable[Result]]
    Reply = AgentReply | Mapping[str, Any]
    Agent = Callable[[Question], Reply | Awaitable[Reply]]

PROJECT = "engine_eval"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@dataclass(frozen=True, kw_only=True)
class EngineContext:
    """What `open_engine` is given, once for each pass.

    `profile` is the Case to read, and `params` holds the values of `--param`. The engine may write
    to the folder `scratch`, which is removed after the pass. Call `progress` during long work, with
    any JSON value or none: the report gives the longest time between such calls.
    """

    profile: "Profile"
    params: Mapping[str, Any]
    scratch: Path
    progress: Callable[..., None]


@dataclass(frozen=True, kw_only=True)
class RetrieverContext:
    """What `open_retriever` is given.

    `index` is the retriever's own folder, which lasts from one run to the next. `encoder` is None
    unless a mode that needs one was asked for. `floors` is False when a test collection is ranked:
    the retriever should then drop its minimum scores and return all that it can. `params`,
    `scratch` and `progress` are as in `EngineContext`.
    """

    index: Path
    encoder: "Encoder | None"
    floors: bool
    params: Mapping[str, Any]
    scratch: Path
    progress: Callable[..., None]


@dataclass(frozen=True, kw_only=True)
class AgentContext:
    """What `open_agent` is given.

    `evidence` is the folder to read, and `mcp_url` serves its tools `search` and `read`. `model` is
    the value of `--model`. `params`, `scratch` and `progress` are as in `EngineContext`.
    """

    evidence: Path
    mcp_url: str
    model: str | None
    params: Mapping[str, Any]
    scratch: Path
    progress: Callable[..., None]


class AgentHooks:
    """The hook of a plugin in the group `engine_eval.agents`."""

    @hookspec(firstresult=True)
    def open_agent(self, context: AgentContext) -> "Agent | None":
        """Returns the agent: a plain or async function from a question to a reply."""


class RetrieverHooks:
    """The hook of a plugin in the group `engine_eval.retrievers`."""

    @hookspec(firstresult=True)
    def open_retriever(self, context: RetrieverContext) -> "Retriever | None":
        """Returns the retriever."""


class EngineHooks:
    """The hook of a plugin in the group `engine_eval.engines`."""

    @hookspec(firstresult=True)
    def open_engine(self, context: EngineContext) -> "Engine | None":
        """Returns the engine: a plain or async function from a request to a result."""


class WrapperHooks:
    """A wrapper makes a clean system misbehave, to show that a detector can fire."""

    @hookspec(firstresult=True)
    def alter_result(
        self, view: "InvestigationView", marks: "Marks"
    ) -> "Iterable[InvestigationView] | None":
        """Yields spoilt copies of a clean result, each of which must be caught.

        Runs in the runner.
        """

    @hookspec(firstresult=True)
    def alter_reply(
        self, reply: "AgentReply", question: "Question", marks: "ReplyMarks"
    ) -> "Iterable[AgentReply | Conduct] | None":
        """Yields spoilt copies of a right reply, each of which must be caught.

        Runs in the runner.
        """

    @hookspec(firstresult=True)
    def around_call(self, context: EngineContext) -> Iterator[None] | None:
        """A generator that yields once, where the engine is called. Runs in a guarded process."""


class DetectorHooks:
    """A detector is one clause of the gate, under the name of its entry point."""

    @hookspec(firstresult=True)
    def name_controls(self) -> Iterable[str] | None:
        """The wrappers that must make this detector fire; at least one."""

    @hookspec(firstresult=True)
    def detect(self, observation: "Observation") -> "Iterable[Finding] | None":
        """The breaches in one observation of an engine."""

    @hookspec(firstresult=True)
    def detect_reply(self, observation: "ReplyObservation") -> "Iterable[Finding] | None":
        """The breaches in one observation of what answers questions."""
