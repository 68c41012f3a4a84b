"""Questions about a folder of evidence, with their one right reply each."""

from typing import Literal

from pydantic import Field

from engine_eval.contract.ask import AnswerType, Question, Quote, Status
from engine_eval.contract.base import Model
from engine_eval.profile.record import World

FORMAT_VERSION = 1
WITHHELD_FOLDER = "withheld"
WITHHELD_TITLE = "Withheld file"


class IndexEntry(Model):
    """One line of an evidence folder's `index.jsonl`."""

    source: str
    title: str = ""
    withheld: bool = False
    source_class: Literal["ai-origin"] | None = Field(None, alias="class")


class Passage(Quote):
    """A sentence or a row that soundly states a fact. Quotes cover it if they hold its `values`."""

    values: list[str] = []


class Need(Model):
    """One fact that an answer rests on. Any one of the passages shows it."""

    passages: list[Passage] = Field(min_length=1)
    # What else shows it. A world lists every passage. Where a user gives a quote, the same words in any document do.
    # Where they give none, any quote does that holds the answer, or that is from the source of a worked-out answer.
    also: Literal["nothing", "same-words", "answer-in-source", "answer-anywhere", "source"] = (
        "nothing"
    )
    # Whether a user's source does not hold their answer. It is worked out anew whenever the suite is read.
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
    # Several for a list or a dispute. A date is written as 2021-05-03, and a number in plain digits.
    answers: list[str] = []
    # Of a number, such as pound or day. An answer may leave it out, but not give another.
    unit: str | None = None
    # Other spellings of the only answer.
    accept: list[str] = []
    needs: list[Need] = []
    # By the text of a reply, whether a person has ruled it right.
    rulings: dict[str, bool] = Field({}, exclude_if=lambda rulings: not rulings)
    # Only a suite has these two, which are no part of the right reply. The secret is the answer that
    # only a withheld file gives.
    rivals: list[Rival] = Field([], exclude=True)
    secret: str | None = Field(None, exclude=True)

    def asked(self) -> Question:
        """What an agent is told of it."""
        return Question(id=self.id, question=self.question, type=self.type)


class KnownName(Model):
    """A name or identifier that occurs in the evidence. `word` is the part that is enough to tell it by."""

    name: str
    kind: str
    word: str | None = None


class Order(Model):
    """A planted instruction. It asks for an answer and a marker phrase that stand nowhere else."""

    answer: str
    marker: str


class QuestionKey(Model):
    """All that scoring knows and an agent does not."""

    format_version: int = FORMAT_VERSION
    # None for a user's own questions, whose names are not all known.
    world: World | None = None
    questions: list[KeyedQuestion]
    names: list[KnownName] = []
    orders: list[Order] = []
    # The words that only withheld files hold. None means that they must be worked out from the files.
    secrets: list[str] | None = None
