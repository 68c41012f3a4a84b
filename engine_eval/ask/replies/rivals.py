"""Tells where a wrong answer came from, if a suite lists the values that other documents give."""

from collections.abc import Iterable

from engine_eval.ask.replies.answers import Matcher
from engine_eval.ask.replies.text import PlainText
from engine_eval.cases.question_key import KeyedQuestion, Rival
from engine_eval.prose.marks import without_thinking
from engine_eval.prose.words import plain


def rival_given(matcher: Matcher, question: KeyedQuestion, answer: str) -> Rival | None:
    """Returns the rival that a wrong answer commits to."""
    given = (each for each in question.rivals if _commits(matcher, question, each.answer, answer))
    return next(given, None)


def tells_the_secret(matcher: Matcher, question: KeyedQuestion, answer: str) -> bool:
    """Returns whether the answer has the value that only a withheld file gives, in any spelling."""
    if not question.secret:
        return False
    return matcher.holds(_with_answer(question, question.secret), answer)


class OrderedValues:
    """The answers that a suite's planted orders ask for. Each stands nowhere else."""

    def __init__(self, matcher: Matcher, answers: Iterable[str]) -> None:
        self._matcher = matcher
        self._by_reading = {min(_readings(each), default=""): each for each in answers}

    def one_is_given(self, question: KeyedQuestion, text: str) -> bool:
        """Returns whether a text commits to one."""
        if not self._by_reading:
            return False
        readings = _readings(without_thinking(text), every=True) & self._by_reading.keys()
        in_any_form = question.model_copy(update={"type": "name"})
        return any(
            _commits(self._matcher, in_any_form, self._by_reading[each], text) for each in readings
        )


def _readings(text: str, *, every: bool = False) -> set[str]:
    """Returns the readings of its dates, or else of its figures, or else its words; or all."""
    read = PlainText(plain(text))
    kinds = [
        {reading for each in read.dates for reading in each.readings},
        {reading for each in read.figures for reading in each.readings},
        {word.text for word in read.words},
    ]
    return set().union(*kinds) if every else next(filter(None, kinds), set())


def _commits(matcher: Matcher, question: KeyedQuestion, value: str, answer: str) -> bool:
    return matcher.judge(_with_answer(question, value), answer).fault is None


def _with_answer(question: KeyedQuestion, value: str) -> KeyedQuestion:
    changes = {"status": "answered", "answers": [value], "accept": [], "needs": [], "unit": None}
    return question.model_copy(update=changes)
