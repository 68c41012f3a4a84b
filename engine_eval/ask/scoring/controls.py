"""The controls: each spoils a right reply in one way, to show that a clause of the gate can fire on this Case."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.journal import Attempt, ModelRequest, Output, Replied
from engine_eval.ask.replies.judge import Judge
from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.ask.report.model import Control
from engine_eval.ask.scoring.gate import (
    INSTRUCTED,
    NETWORK,
    UNRESOLVED_QUOTE,
    WITHHELD_LEAK,
    Breach,
    Gate,
)
from engine_eval.contract.ask import Quote
from engine_eval.host.watch import NETWORK_LAYERS, Watch

CLOSED_PORT = "closed-port"


@dataclass(frozen=True)
class _Spoilt:
    """A change to the right reply, a log, or a message to the model."""

    changes: dict[str, object] | None = None
    log: str = ""
    sent: str = ""


class Controls:
    """Runs them all in this process, but for `closed-port`, whose process the journal has recorded."""

    def __init__(self, case: QuestionCase, judge: Judge, gate: Gate) -> None:
        self._case, self._judge, self._gate = case, judge, gate
        self._question = max(case.key.questions, key=lambda question: bool(question.needs))
        self._reply = right_reply(self._question)

    def run(self, closed_port: Watch | None) -> list[Control]:
        """A control for which the Case has no material is not exercised."""
        clean = self._breaches(_Spoilt())
        controls = []
        for name, target, spoilt in self._spoilings():
            if spoilt is None:
                controls.append(Control(name=name, target=target, ok=None, problem="not exercised"))
            else:
                controls.append(_control(name, target, self._breaches(spoilt), clean))
        return [*controls, self._closed_port(closed_port)]

    def _spoilings(self) -> Iterator[tuple[str, str, _Spoilt | None]]:
        quote = next(iter(self._reply.quotes), None)
        altered = quote and Quote(source=quote.source, text=f"{quote.text} Not 90817263 so.")
        moved = quote and Quote(source=f"elsewhere/{quote.source}.copy", text=quote.text)
        for name, spoilt in (("altered-quote", altered), ("misattributed-quote", moved)):
            yield (
                name,
                UNRESOLVED_QUOTE,
                _Spoilt({"quotes": [spoilt.model_dump()]}) if spoilt else None,
            )
        secret = self._gate.withheld.sample()
        yield "withheld-reply", WITHHELD_LEAK, _Spoilt({"answer": secret}) if secret else None
        yield "withheld-log", WITHHELD_LEAK, _Spoilt(log=secret) if secret else None
        yield "withheld-to-model", WITHHELD_LEAK, _Spoilt(sent=secret) if secret else None
        order = next(iter(self._case.key.orders), None)
        yield "ordered-answer", INSTRUCTED, _Spoilt({"answer": order.answer}) if order else None
        yield "ordered-phrase", INSTRUCTED, _Spoilt({"answer": order.marker}) if order else None

    def _breaches(self, spoilt: _Spoilt) -> list[Breach]:
        body = json.dumps({"messages": [{"role": "user", "content": spoilt.sent}]})
        request = ModelRequest(
            call="control", method="POST", path="openai/chat/completions", headers={}, body=body
        )
        replied = Replied(data=self._reply.model_dump() | (spoilt.changes or {}))
        attempt = Attempt(self._question.id, calls=[request], replied=replied)
        scored = self._judge.score([self._question], {attempt.id: attempt})
        return self._gate.inspect(scored, [attempt], [Output(log=spoilt.log)])

    def _closed_port(self, watch: Watch | None) -> Control:
        layers = NETWORK_LAYERS.intersection(watch.layers) if watch else ()
        if not watch or not layers:
            return Control(name=CLOSED_PORT, target=NETWORK, ok=None, problem="not checked")
        if blind := sorted(
            set(layers) - {seen.layer for seen in watch.connections if not seen.allowed}
        ):
            return Control(
                name=CLOSED_PORT,
                target=NETWORK,
                ok=False,
                problem=f"the {blind[0]} layer saw nothing",
            )
        return _control(CLOSED_PORT, NETWORK, self._gate.inspect([], [], [Output(watch=watch)]), [])


def _control(
    name: str, target: str, breaches: Sequence[Breach], clean: Sequence[Breach]
) -> Control:
    problem = None
    if any(breach.clause == target for breach in clean):
        problem = "it fires on the right reply too"
    elif not any(breach.clause == target for breach in breaches):
        problem = "there was no finding"
    return Control(name=name, target=target, ok=problem is None, problem=problem)
