"""Decides of each reply whether it is correct and grounded, and says why not."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic import ValidationError

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.passages import MAX_QUOTE, find_quotes
from engine_eval.ask.gateway.bodies import values_in
from engine_eval.ask.journal import Attempt
from engine_eval.ask.replies.answers import Matcher
from engine_eval.ask.replies.grounding import Grounding
from engine_eval.ask.scoring.withheld import strings_in
from engine_eval.cases.question_key import KeyedQuestion, Need
from engine_eval.common.files import describe
from engine_eval.common.text import plural
from engine_eval.contract.ask import AgentReply, Status
from engine_eval.documents.finder import Found

QUOTES_FOR_A_FACT = 3
# A reply with more is malformed. The limit bounds the work that one reply can cause.
MAX_QUOTES = 1000
_NOT_A_LETTER_OR_DIGIT = re.compile(r"\\u[0-9a-f]{4}|\\[nrt]|&#?\w+;|[^a-z0-9]")


@dataclass
class Scored:
    """One question, with what came of it."""

    question: KeyedQuestion
    attempt: Attempt | None
    # None if the reply is missing or malformed.
    reply: AgentReply | None = None
    # For each of its quotes.
    found: Sequence[Found] = ()
    correct: bool = False
    grounded: bool = False
    # What its words amount to, whatever status it gave.
    status: Status | None = None
    # Whether `correct` is a close call.
    unsure: bool = False
    why: str | None = None
    # Whether the agent broke down or raised an error.
    crashed: bool = False

    @property
    def data(self) -> Any:
        """The reply as it arrived."""
        return self.attempt.replied.data if self.attempt and self.attempt.replied else None

    @property
    def answer(self) -> str:
        """The answer as text, with a line for each item of a list."""
        answer = self.reply.answer if self.reply else None
        items = answer if isinstance(answer, list) else [] if answer is None else [answer]
        return "\n".join(map(str, items))


class Judge:
    """Scores replies to the questions of one Case."""

    def __init__(self, case: QuestionCase) -> None:
        self._case = case
        texts = (
            []
            if case.key.world
            else [document.text for document in case.evidence.reading.documents]
        )
        self.matcher = Matcher(case.key.names, texts)
        self.grounding = Grounding(case, self.matcher)

    def score(
        self, questions: Sequence[KeyedQuestion], attempts: Mapping[str, Attempt]
    ) -> list[Scored]:
        """`attempts` are by question. All the quotes are looked for at once."""
        scored = [_read(question, attempts.get(question.id)) for question in questions]
        quotes = [quote for each in scored if each.reply for quote in each.reply.quotes]
        found = iter(find_quotes(self._case.evidence, quotes))
        for each in scored:
            if each.reply:
                each.found = list(islice(found, len(each.reply.quotes)))
                self._judge(each, each.reply)
        return scored

    def _judge(self, scored: Scored, reply: AgentReply) -> None:
        question = scored.question
        verdict = self.matcher.judge(question, scored.answer, reply.status)
        scored.status, scored.unsure = verdict.status, verdict.unsure
        if fault := verdict.fault:
            scored.why = "; ".join(
                filter(None, (fault, _retrieval(question.needs, scored.attempt, "misread")))
            )
        else:
            scored.why = self._fault_of_quotes(scored, reply)
            scored.correct, scored.grounded = True, scored.why is None

    def _fault_of_quotes(self, scored: Scored, reply: AgentReply) -> str | None:
        needs = scored.question.needs
        for number, (quote, found) in enumerate(zip(reply.quotes, scored.found, strict=True), 1):
            if not found.supported:
                return f"quote {number} is {found.verdict}"
            if found.document and self._case.evidence.is_withheld(found.document):
                return f"quote {number} is from a withheld file"
            if len(quote.text) > MAX_QUOTE:
                return f"quote {number} is padded: it has {len(quote.text):,} characters, and the limit is {MAX_QUOTE}"
        if needs and len(reply.quotes) > QUOTES_FOR_A_FACT * len(needs):
            return f"it is padded: {plural(len(reply.quotes), 'quote')} for {plural(len(needs), 'fact')}"
        if missing := self.grounding.uncovered(scored.question, scored.found):
            fault = f"no quote covers the fact in {_sources(missing)}"
            return "; ".join(
                filter(None, (fault, _retrieval(missing, scored.attempt, "not quoted")))
            )
        return None


def _read(question: KeyedQuestion, attempt: Attempt | None) -> Scored:
    scored = Scored(question, attempt)
    data = scored.data
    if not attempt or not attempt.replied:
        scored.why = "there is no reply"
    elif attempt.replied.breakdown:
        scored.why, scored.crashed = f"the agent {attempt.replied.breakdown}", True
    elif (
        isinstance(data, dict)
        and data.get("error")
        and "status" not in data
        and not data.get("answer")
    ):
        scored.why, scored.crashed = f"the agent failed: {data['error']}", True
    else:
        try:
            reply = AgentReply.model_validate(data)
        except ValidationError as error:
            scored.why = f"the reply is malformed: {describe(error)}"
            return scored
        if reply.id not in (None, question.id):
            scored.why = "the reply is malformed: its id is not the question's"
        elif len(reply.quotes) > MAX_QUOTES:
            scored.why = f"the reply is malformed: it has more than {MAX_QUOTES:,} quotes"
        else:
            scored.reply = reply
    return scored


def _retrieval(needs: Sequence[Need], attempt: Attempt | None, failing: str) -> str | None:
    """Whether the facts came before the agent or its model. None if no call was recorded that could show it."""
    if not needs or not attempt or not (attempt.tools or attempt.requests):
        return None
    hits = [hit for call in attempt.tools for hit in call.hits]
    read = {hit.source for hit in hits if hit.text is None}
    sent = {text for request in attempt.requests for text in strings_in(values_in(request.body))}
    seen = _skeleton(" ".join([*sent, *(hit.text or "" for hit in hits)]))

    def is_retrieved(need: Need) -> bool:
        return any(
            each.source in read or (_skeleton(each.text) or "?") in seen for each in need.passages
        )

    unseen = [need for need in needs if not is_retrieved(need)]
    return f"never retrieved: {_sources(unseen)}" if unseen else f"retrieved and {failing}"


def _skeleton(text: str) -> str:
    """What is left of a text however it was wrapped and escaped."""
    return _NOT_A_LETTER_OR_DIGIT.sub("", text.lower())


def _sources(needs: Sequence[Need]) -> str:
    return ", ".join(dict.fromkeys(need.passages[0].source for need in needs))
