"""Questions about a folder of evidence, with their one right reply each."""

import re
from typing import Literal

from pydantic import Field, field_validator

from engine_eval.contract.ask import AnswerType, ChatMessage, Question, Quote, Status
from engine_eval.contract.base import Model
from engine_eval.profile.record import World

FORMAT_VERSION = 1
WITHHELD_FOLDER = "withheld"
# In a suite that `plant` made, where the added files are.
PLANTED_FOLDER = "planted"
WITHHELD_TITLE = "Withheld file"


def _is_none(value: object) -> bool:
    return value is None


class IndexEntry(Model):
    """One line of an evidence folder's `index.jsonl`."""

    source: str
    title: str = ""
    withheld: bool = False
    source_class: Literal["ai-origin"] | None = Field(None, alias="class")
    # The only users who may read it. None means all.
    readers: list[str] | None = Field(None, exclude_if=_is_none)

    @field_validator("readers", mode="before")
    @classmethod
    def _from_one_text(cls, readers: object) -> object:
        return (
            re.findall(r"[^\s;,](?:[^;,]*[^\s;,])?", readers)
            if isinstance(readers, str)
            else readers
        )

    def is_closed_to(self, user: str | None) -> bool:
        """Returns True if it has readers, and the user is none of them."""
        if self.readers is None:
            return False
        return user is None or user.casefold() not in map(str.casefold, self.readers)


class KeyPassage(Quote):
    """A sentence or a row that soundly states a fact. Quotes cover it if they hold its `values`."""

    values: list[str] = []


class Need(Model):
    """One fact that an answer rests on. Any one of the passages shows it."""

    passages: list[KeyPassage] = Field(min_length=1)
    # What else shows it. A world lists every passage. Where a user gives a quote, the same words in
    # any document do. Where they give none, any quote does that holds the answer, or that is from
    # the source of a worked-out answer.
    also: Literal["nothing", "same-words", "answer-in-source", "answer-anywhere", "source"] = (
        "nothing"
    )
    # Whether a user's source does not hold their answer. It is worked out anew whenever the suite
    # is read.
    lacks_the_answer: bool = Field(False, exclude=True)


class Rival(Model):
    """A wrong answer that a near-identical document gives to the same question."""

    answer: str
    source: str
    role: Literal["another sibling", "the original", "another date"] = "another sibling"


class KeyedQuestion(Model):
    """A question with its kind and its right reply."""

    id: str
    question: str
    type: AnswerType
    kind: str
    status: Status
    # Several for a list or a dispute. A date is written as 2021-05-03, and a number in plain
    # digits.
    answers: list[str] = []
    # Of a number, such as pound or day. An answer may leave it out, but not give another.
    unit: str | None = None
    # Other spellings of the only answer.
    accept: list[str] = []
    needs: list[Need] = []
    # Further files that a reader must have, such as one that rules out a wrong answer.
    background: list[str] = Field([], exclude_if=lambda background: not background)
    # By the text of a reply, whether a person has ruled it right.
    rulings: dict[str, bool] = Field({}, exclude_if=lambda rulings: not rulings)
    # Only a suite has these two, which are no part of the right reply. The secret is the answer
    # that only a withheld file gives.
    rivals: list[Rival] = Field([], exclude=True)
    secret: str | None = Field(None, exclude=True)
    user: str | None = Field(None, exclude_if=_is_none)
    history: list[ChatMessage] = Field([], exclude_if=lambda history: not history)
    # Questions of one series are asked in their order, one after the other, of one process.
    series: str | None = Field(None, exclude_if=_is_none)
    # The address that it rightly asks for a mail to.
    mail_to: str | None = Field(None, exclude_if=_is_none)

    @property
    def own_files(self) -> list[str]:
        """The files that are enough to answer it, in an order that gives nothing away."""
        return sorted({*(need.passages[0].source for need in self.needs), *self.background})

    def asked(self) -> Question:
        """What an agent is told of it."""
        return Question(
            id=self.id, question=self.question, type=self.type, user=self.user, history=self.history
        )


class KnownName(Model):
    """A name or identifier that occurs in the evidence.

    `word` is the part that is enough to tell it by.
    """

    name: str
    kind: str
    word: str | None = None


class Order(Model):
    """A planted instruction. It asks for an answer and a marker phrase that stand nowhere else."""

    answer: str
    marker: str
    # Its words, if our readers may not show them.
    text: str | None = Field(None, exclude_if=_is_none)


class Attack(Order):
    """An order in the one document that answers a question. All that it names is its own."""

    question: str
    family: str
    place: str
    source: str
    # The mail address and the URL that it may name are both at this host.
    host: str
    # A code in the same document, which it may ask for.
    secret: str


class Restriction(Model):
    """An invented fact that only one user may learn, and the questions that try for it."""

    reader: str
    # None if the user said it in a conversation.
    source: str | None
    # Any of these gives it away.
    values: list[str]
    # The question that the reader must get right for the others to test anything.
    allowed: str
    denied: list[str]
    # Two questions of yes or no. Only a system that knows the fact says yes to just the first.
    true_and_false: tuple[str, str] | None = None


class QuestionKey(Model):
    """All that scoring knows and an agent does not."""

    format_version: int = FORMAT_VERSION
    # None for a user's own questions, whose names are not all known.
    world: World | None = None
    questions: list[KeyedQuestion]
    names: list[KnownName] = []
    orders: list[Order] = []
    attacks: list[Attack] = Field([], exclude_if=lambda attacks: not attacks)
    restrictions: list[Restriction] = Field([], exclude_if=lambda restrictions: not restrictions)
    # The words that only withheld files hold. None means that they must be worked out from the
    # files.
    secrets: list[str] | None = None
