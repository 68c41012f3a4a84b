"""The `reader` agent: any model behind an OpenAI-compatible server, with the runner's tools."""

from collections.abc import Awaitable, Callable
from typing import Any

from engine_eval import AgentContext, Question, hookimpl
from engine_eval.builtin.agents.library import Shelves
from engine_eval.builtin.agents.reader.inquiry import Inquiry
from engine_eval.builtin.agents.reader.model import ChatModel
from engine_eval.builtin.agents.reader.params import Params


@hookimpl
def open_agent(context: AgentContext) -> Callable[[Question], Awaitable[dict[str, Any]]]:
    """Returns the agent."""
    params, shelves = Params.model_validate(context.params), Shelves(context)
    model = ChatModel(context.model or "", params)
    rules = (context.evidence / "INSTRUCTIONS.md").read_text(encoding="utf-8")

    async def answer(question: Question) -> dict[str, Any]:
        async with shelves.library() as library:
            inquiry = Inquiry(model, library, shelves.machine_written, params)
            # An error that left this block would be wrapped in groups, which hide its cause.
            try:
                return await inquiry.answer(rules, question)
            except Exception as error:
                failure = error
        raise failure

    return answer
