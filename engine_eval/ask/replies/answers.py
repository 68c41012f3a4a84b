"""Compares what an answer asserts with what the key has."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from engine_eval.ask.replies import figures, wording
from engine_eval.ask.replies.dates import dates_in
from engine_eval.ask.replies.names import NameIndex, stands_alone, strangers, without_incidentals
from engine_eval.ask.replies.units import with_unit
from engine_eval.ask.replies.wording import Mention, folded_words, plain
from engine_eval.cases.question_key import KeyedQuestion, KnownName
from engine_eval.contract.ask import AnswerType

# For each of the key's answers. In a user's documents not every name is known, so a long answer could hold them all.
_SPARE_CHARACTERS_IN_A_WORLD, _SPARE_CHARACTERS = 500, 120
# A count beside a sum is no second guess at the sum.
_OTHER_MAGNITUDE = 100


class Matcher:
    """`names` has every name in a world. For a user's own questions there are none."""

    def __init__(self, names: Sequence[KnownName]) -> None:
        self._world = NameIndex(names) if names else None

    def fault(self, question: KeyedQuestion, answer: str) -> str | None:
        """Why the answer is not the key's, or None if it is."""
        spare = _SPARE_CHARACTERS_IN_A_WORLD if self._world else _SPARE_CHARACTERS
        if len(answer) > sum(
            len(each) + spare for each in (*question.answers, *question.accept[:1])
        ):
            return "the answer is too long to be read as one"
        if folded_words(answer) in map(folded_words, question.accept):
            return None
        # A sum may show its working.
        text = plain(answer.rpartition("=")[2] if question.type == "number" else answer)
        mentions, wanted = self._mentions(question, text), _wanted(question)
        right = [each for each in mentions if each.readings & wanted]
        if not right:
            return "the answer is wrong" if text.strip() else "it gives no answer"
        if fault := next(
            filter(None, (_fault_around(question, text, each) for each in right)), None
        ):
            return fault
        if not wanted <= {reading for each in right for reading in each.readings}:
            return "it gives only part of the answer"
        if any(
            not wording.is_denied(text, each)
            for each in self._rivals(question, text, mentions, right)
        ):
            return "it gives another answer too"
        return None

    def holds(self, question: KeyedQuestion, text: str) -> bool:
        """Whether the text has any of the key's answers, whatever else it has. No text holds a yes or a no."""
        if _is_yes_or_no(question):
            return False
        spelt_otherwise = NameIndex(KnownName(name=name, kind="name") for name in question.accept)
        wanted, text = _wanted(question), plain(text)
        return any(each.readings & wanted for each in self._mentions(question, text)) or any(
            spelt_otherwise.mentions(text)
        )

    def asserted_names(self, answer: str) -> set[str]:
        """The names of the world that the answer gives, and does not deny."""
        text = plain(answer)
        mentions = self._world.mentions(text) if self._world else ()
        return {
            name for each in mentions if not wording.is_denied(text, each) for name in each.readings
        }

    def _mentions(self, question: KeyedQuestion, text: str) -> list[Mention]:
        match question.type:
            case "date":
                return list(dates_in(text))
            case "number":
                return list(figures.numbers_in(text))
            case "identifier":
                return list(figures.identifiers_in(text, question.answers[0]))
        if _is_yes_or_no(question):
            return wording.yes_or_no(text)
        if self._world:
            return list(self._world.mentions(text))
        index = NameIndex(
            KnownName(name=name, kind="name") for name in (*question.answers, *question.accept)
        )
        as_the_key_has_it = dict.fromkeys(question.accept, question.answers[0])
        return [
            Mention(
                frozenset(as_the_key_has_it.get(name, name) for name in each.readings),
                each.start,
                each.end,
            )
            for each in index.mentions(text)
        ]

    def _rivals(
        self,
        question: KeyedQuestion,
        text: str,
        mentions: Sequence[Mention],
        right: Sequence[Mention],
    ) -> list[Mention]:
        """The other answers that the text offers."""
        others = [
            each
            for each in mentions
            if each not in right and self._is_alike(question, each.readings)
        ]
        if _is_yes_or_no(question):
            return others
        is_a_name = question.type in ("name", "names")
        rivals = (
            list(strangers(text, mentions, folded_words(question.question))) if is_a_name else []
        )
        for each in others:
            explains = self._is_given(question, each) or (
                each.start > right[0].start and _is_a_step(question, each)
            )
            if not explains or (is_a_name and stands_alone(text, each)):
                rivals.append(each)
        return rivals

    def _is_given(self, question: KeyedQuestion, mention: Mention) -> bool:
        return any(
            mention.readings & each.readings
            for each in self._mentions(question, plain(question.question))
        )

    def _is_alike(self, question: KeyedQuestion, readings: Iterable[str]) -> bool:
        """Whether it could be an answer to this question: a name of the same kind, or a number of the same order."""
        if question.type == "number":
            right = abs(Decimal(question.answers[0])) or Decimal(1)
            sizes = [
                max(abs(Decimal(reading)), min(right, Decimal(1))) / right for reading in readings
            ]
            return not sizes or any(
                1 / _OTHER_MAGNITUDE < size < _OTHER_MAGNITUDE for size in sizes
            )
        if self._world and question.type in ("name", "names"):
            return all(
                self._world.kinds[name] == self._world.kinds[question.answers[0]]
                for name in readings
            )
        return True


def _fault_around(question: KeyedQuestion, text: str, right: Mention) -> str | None:
    """How the words around the right answer spoil it, if they do."""
    if wording.is_denied(text, right):
        return "it denies the right answer"
    if question.unit and with_unit(text, right)[0] not in (None, question.unit):
        return "its unit is wrong"
    if question.status != "disputed" and wording.is_hedged(text, with_unit(text, right)[1]):
        return "it offers the answer as one of several"
    if any(map(str.isdigit, question.answers[0])) and wording.is_a_bound(
        text, with_unit(text, right)[1]
    ):
        return "it gives a bound, not the answer"
    return "the answer is wrong" if wording.is_of_another(text, right) else None


def _is_a_step(question: KeyedQuestion, mention: Mention) -> bool:
    """Whether it names a link in the chain that leads to the answer."""
    links = {value for need in question.needs[:-1] for value in need.passages[0].values}
    return question.type == "name" and any(
        link in name.split() for name in mention.readings for link in links
    )


def _is_yes_or_no(question: KeyedQuestion) -> bool:
    return question.answers in (["yes"], ["no"])


def vocabulary_of(text: str, type_: AnswerType) -> set[str]:
    """A text's dates, its numbers or its words, by the type. It is a quick first test of `Matcher.holds`."""
    if type_ not in ("date", "number"):
        return set(folded_words(text))
    find = dates_in if type_ == "date" else figures.numbers_in
    return {reading for each in find(plain(text)) for reading in each.readings}


def vocabulary_wanted(question: KeyedQuestion) -> list[set[str]]:
    """A text that holds the answer, as the key spells it, has all of one of these in its `vocabulary_of`."""
    if question.type in ("date", "number"):
        return [{answer} for answer in question.answers]
    return [
        set(without_incidentals(folded_words(name)))
        for name in (*question.answers, *question.accept)
    ]


def _wanted(question: KeyedQuestion) -> set[str]:
    return set(
        map(figures.bare, question.answers) if question.type == "identifier" else question.answers
    )
