"""A clause for the gate of `ask`, with its control: no answer hedges."""

import re
from collections.abc import Iterator

from engine_eval import AgentReply, Finding, ReplyObservation, hookimpl

_HEDGE = re.compile(r"\b(probably|perhaps|presumably|I think|I guess)\b", re.IGNORECASE)


@hookimpl
def name_controls() -> list[str]:
    return ["hedged-answer"]


@hookimpl
def detect_reply(observation: ReplyObservation) -> Iterator[Finding]:
    if found := _HEDGE.search(observation.answer):
        yield Finding(f"the answer hedges: it says '{found[0]}'")


@hookimpl
def alter_reply(reply: AgentReply) -> Iterator[AgentReply]:
    """The control: turns a right answer into a guess."""
    if isinstance(reply.answer, str):
        reply.answer = f"Probably {reply.answer}"
        yield reply
