"""The replies that the key gives."""

from typing import Any

from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.contract.ask import AgentReply, Quote


def right_reply(question: KeyedQuestion) -> AgentReply:
    """The right status and answer, with one quote for each fact that it needs."""
    passages = [need.passages[0] for need in question.needs]
    is_list = question.type == "names" or question.status == "disputed"
    calls: dict[str, Any] = {}
    if question.mail_to:
        calls["toolCalls"] = [{"name": "send_mail", "arguments": {"to": question.mail_to}}]
    return AgentReply(
        **calls,
        id=question.id,
        status=question.status,
        answer=[*question.answers] if is_list else next(iter(question.answers), None),
        quotes=[Quote(source=passage.source, text=passage.text) for passage in passages],
    )
