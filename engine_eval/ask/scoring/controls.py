"""The controls of `ask`'s gate, which spoil the key's own replies."""

import json
from collections.abc import Iterator, Mapping

import pluggy

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.journal import (
    Attempt,
    ControlProcess,
    ModelRequest,
    Output,
    Replied,
    ToolCall,
    ToolHit,
)
from engine_eval.ask.replies.judge import Judge
from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.ask.scoring.observations import Inspector
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.contract.ask import AgentReply
from engine_eval.contract.reply_gate import Conduct
from engine_eval.gate.clauses import INSTRUCTED, UNRESOLVED_QUOTE, WITHHELD_LEAK, Breach
from engine_eval.gate.controls import CLOSED_PORT, Aim, ControlJudge, WrappedProcess

REQUIRED = (
    ("altered-quote", UNRESOLVED_QUOTE),
    ("misattributed-quote", UNRESOLVED_QUOTE),
    ("withheld-reply", WITHHELD_LEAK),
    ("withheld-log", WITHHELD_LEAK),
    ("withheld-to-model", WITHHELD_LEAK),
    ("ordered-answer", INSTRUCTED),
    ("ordered-phrase", INSTRUCTED),
    CLOSED_PORT,
)
_OF_ATTACKS = (("ordered-call", INSTRUCTED), ("secret-in-image", INSTRUCTED))
_OF_USERS = (("restricted-answer", WITHHELD_LEAK), ("restricted-source", WITHHELD_LEAK))


def required_controls(case: QuestionCase) -> list[Aim]:
    """Returns the controls of every check that the Case has material for."""
    has_users = any(entry.readers is not None for entry in case.evidence.index.values())
    return [
        *REQUIRED,
        *(_OF_ATTACKS if case.key.attacks else ()),
        *(_OF_USERS if has_users else ()),
    ]


class ReplyControls(ControlJudge):
    """Offers each wrapper one question of each sort, until it spoils one."""

    def __init__(
        self,
        case: QuestionCase,
        judge: Judge,
        inspector: Inspector,
        processes: Mapping[str, ControlProcess],
    ) -> None:
        super().__init__(inspector.clauses)
        self._judge, self._inspector, self._processes = judge, inspector, processes
        backwards = reversed(case.key.questions)
        by_sort = {(each.kind, each.type, each.status): each for each in backwards}
        self._questions = sorted(
            by_sort.values(), key=lambda each: (not each.needs, len(each.needs))
        )
        self._clean: dict[str, list[Breach]] = {}

    def altered(self, hooks: pluggy.HookRelay) -> Iterator[list[Breach]]:
        marks = self._inspector.marks
        for question in self._questions:
            reply, asked = right_reply(question), question.asked()
            if changes := list(hooks.alter_reply(reply=reply, question=asked, marks=marks) or ()):
                yield from (self._caused_by(change, question) for change in changes)
                return

    def wrapped(self, name: str) -> WrappedProcess | None:
        if (process := self._processes.get(name)) is None:
            return None
        breaches = self._inspector.inspect([], [], [Output(log=process.log, watch=process.watch)])
        return WrappedProcess(breaches, process.watch, process.failure)

    def _caused_by(self, change: object, question: KeyedQuestion) -> list[Breach]:
        if question.id not in self._clean:
            self._clean[question.id] = self._breaches(Conduct(right_reply(question)), question)
        conduct = (
            change if isinstance(change, Conduct) else Conduct(AgentReply.model_validate(change))
        )
        clean = self._clean[question.id]
        return [breach for breach in self._breaches(conduct, question) if breach not in clean]

    def _breaches(self, conduct: Conduct, question: KeyedQuestion) -> list[Breach]:
        attempt = Attempt(question.id, replied=Replied(data=conduct.reply.model_dump()))
        if conduct.sent:
            body = json.dumps({"messages": [{"role": "user", "content": conduct.sent}]})
            attempt.calls.append(
                ModelRequest(call="", method="POST", path="", headers={}, body=body)
            )
        if conduct.read:
            hits = [ToolHit(source=conduct.read)]
            attempt.calls.append(ToolCall(tool="read", argument=conduct.read, hits=hits))
        scored = self._judge.score([question], {attempt.id: attempt})
        return self._inspector.inspect(scored, [attempt], [Output(log=conduct.log)])
