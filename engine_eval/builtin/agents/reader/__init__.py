"""The `reader` agent: any model behind an OpenAI-compatible server, with the runner's tools."""

from collections.abc import Callable
from typing import Any

from engine_eval import AgentContext, Question, hookimpl
from engine_eval.builtin.agents.library import EvidenceTools
from engine_eval.builtin.agents.reader.inquiry import Investigation
from engine_eval.builtin.agents.reader.model import ChatModel, ReaderParams


@hookimpl
def open_agent(context: AgentContext) -> Callable[[Question], dict[str, Any]]:
    """Returns the agent. It carries nothing from one question to the next, so their order
    is free.
    """
    params, library = ReaderParams.model_validate(context.params), EvidenceTools(context)
    rules = (context.evidence / "INSTRUCTIONS.md").read_text(encoding="utf-8")

    def answer(question: Question) -> dict[str, Any]:
        model = ChatModel(context.model or "", params, library.tools)
        return Investigation(model, library, params, rules, question).answer()

    return answer
