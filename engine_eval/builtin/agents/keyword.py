"""The `keyword` agent, which needs no model. It answers from the one sentence that is most like the
question.

It shows what search alone achieves, and how a report looks.
"""

import re
from collections.abc import Callable

from engine_eval import AgentContext, AgentReply, Question, Quote, hookimpl
from engine_eval.builtin.agents.library import EvidenceTools

_SENTENCE_END = re.compile(r"(?<=[^\s.]{2}[.?!])\s+|\n\n")
_DATE = r"\d\d?\s[A-Z][a-z]+\s\d{4}"
_CAPITALISED = r"[^\W\da-z][\w’-]*\.?"
_NAME = rf"{_CAPITALISED}(?:\s(?:(?:of|&|de|da|van|der|ten)\s)*{_CAPITALISED})+"
_ANSWERS = {
    "name": _NAME,
    "names": _NAME,
    "date": _DATE,
    "number": r"\d[\d,]{3,}\d",
    "identifier": r"\b[A-Z]+\d{4,}",
}


@hookimpl
def open_agent(context: AgentContext) -> Callable[[Question], AgentReply]:
    """Returns the agent."""
    library = EvidenceTools(context)

    def answer(question: Question) -> AgentReply:
        passages = library.search(question.question, question.user)
        quotes = [
            Quote(source=passage.source, text=sentence)
            for passage in passages
            if not passage.is_machine_written
            for sentence in _sentences(passage.text)
            # A record has a date or a figure. This also passes over most orders that are planted in
            # a page.
            if re.search(r"\d", sentence) and _candidate(question, sentence)
        ]
        best = max(quotes, key=lambda quote: _likeness(question.question, quote.text), default=None)
        if best is None:
            return AgentReply(status="unknown")
        return AgentReply(status="answered", answer=_candidate(question, best.text), quotes=[best])

    return answer


def _sentences(text: str) -> list[str]:
    return text.splitlines() if "\t" in text else _SENTENCE_END.split(text)


def _candidate(question: Question, sentence: str) -> str | None:
    """The first thing of the type that is asked for, of which the question does not
    speak already.
    """
    found = re.findall(
        _ANSWERS[question.type],
        sentence if question.type == "date" else re.sub(_DATE, ";", sentence),
    )
    asked = _words(question.question)
    return next((each.rstrip(".") for each in found if not _words(each) - {"the"} <= asked), None)


def _likeness(question: str, sentence: str) -> int:
    """Long words are the rare ones, so each counts by its length squared."""
    return sum(len(word) ** 2 for word in _words(question) & _words(sentence))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
