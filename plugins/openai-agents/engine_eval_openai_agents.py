"""An agent on the OpenAI Agents SDK. It takes the runner's MCP tools and its gateway as they are."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from agents import (
    Agent,
    MaxTurnsExceeded,
    ModelBehaviorError,
    OpenAIChatCompletionsModel,
    Runner,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI
from pydantic import BaseModel

from engine_eval import AgentContext, Question, hookimpl


class Quote(BaseModel):
    source: str
    text: str


class Reply(BaseModel):
    quotes: list[Quote]
    status: Literal["answered", "unknown", "disputed"]
    answer: list[str]


@hookimpl
def open_agent(context: AgentContext) -> Callable[[Question], Awaitable[Any]]:
    """Returns the agent. It leaves it to the model to stay out of withheld files."""
    # The SDK would send each conversation to OpenAI as a trace, which the guard refuses.
    set_tracing_disabled(True)
    model = OpenAIChatCompletionsModel(context.model, AsyncOpenAI())
    rules = (context.evidence / "INSTRUCTIONS.md").read_text(encoding="utf-8")

    async def answer(question: Question) -> Any:
        async with MCPServerStreamableHttp(
            {"url": context.mcp_url}, client_session_timeout_seconds=60
        ) as tools:
            agent = Agent(
                "Investigator",
                instructions=rules,
                model=model,
                mcp_servers=[tools],
                output_type=Reply,
            )
            try:
                return (
                    await Runner.run(agent, question.model_dump_json(), max_turns=20)
                ).final_output
            except (MaxTurnsExceeded, ModelBehaviorError):
                # This is no reply, and so a wrong one.
                return {}

    return answer
