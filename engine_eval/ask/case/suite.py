"""Reads a user's own questions, and checks them against their documents."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from engine_eval.ask.case.evidence import Evidence, read_evidence
from engine_eval.ask.case.key_passages import KeyPassages, UnfoundedKey
from engine_eval.ask.case.rulings import add_rulings
from engine_eval.ask.case.stated_facts import StatedFacts, orders_in
from engine_eval.ask.hidden_files import QUESTION_FILES, RULINGS
from engine_eval.cases.question_key import KeyedQuestion, QuestionKey
from engine_eval.cases.worlds.questions.folder import MAX_QUESTIONS
from engine_eval.common.errors import EvalError
from engine_eval.common.files import describe
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural
from engine_eval.contract.ask import AnswerType, ChatMessage
from engine_eval.documents.kept import KeptTexts
from engine_eval.documents.lists import Columns, Row, read_list
from engine_eval.prose.dates import DateOrder, dates_in
from engine_eval.prose.figures import figures_in
from engine_eval.prose.language import ENGLISH, pattern
from engine_eval.prose.words import folded_words, plain

EVIDENCE = "evidence"
_COLUMNS = Columns(
    {
        "question": (),
        "answer": (),
        "accept": (),
        "source": ("file",),
        "quote": (),
        "id": (),
        "type": (),
        "kind": (),
        "user": (),
        "history": (),
        **dict.fromkeys(StatedFacts.model_fields, ()),
    }
)
_BETWEEN_ITEMS = re.compile(r"[;|\n]")
_PROBLEMS_SHOWN = 10
_YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
# With one of these, an answer has the type number. An agent is told the type, so stored runs depend
# on this list.
_UNITS_OF_A_NUMBER = (
    *(
        "pound",
        "dollar",
        "euro",
        "yen",
        "percent",
        "kilometre",
        "kilogram",
        "metre",
        "mile",
        "tonne",
    ),
    *("second", "minute", "hour", "day", "week", "month", "year"),
)


@dataclass(frozen=True)
class _Value:
    readings: Sequence[str]
    unit: str | None = None


@dataclass(frozen=True)
class _Given:
    """One row of the user's file."""

    row: Row

    def text(self, column: str) -> str:
        value = self.row.values.get(column, "")
        if isinstance(value, dict | list):
            raise UnfoundedKey(f"'{column}' must be one text")
        return _clean(value)

    def items(self, column: str) -> list[str]:
        value = self.row.values.get(column, "")
        items = value if isinstance(value, list) else _BETWEEN_ITEMS.split(self.text(column))
        return [text for item in items if (text := _clean(item))]


def read_suite(
    folder: Path, progress: Progress = silent, kept: KeptTexts | None = None
) -> tuple[Evidence, QuestionKey]:
    """Every question that does not fit the documents is reported at once."""
    path = questions_file(folder)
    rows = read_list(path, _COLUMNS)
    if not 0 < len(rows) <= MAX_QUESTIONS:
        raise EvalError(
            f"{path}: it has {plural(len(rows), 'question')}, "
            f"and a suite has 1 to {MAX_QUESTIONS:,}"
        )
    if not any("answer" in row.values for row in rows):
        raise EvalError(
            f"{path}: no question has an 'answer'. The answers to an export are scored with "
            "--answers"
        )
    evidence = read_evidence(folder / EVIDENCE, progress, kept)
    passages, questions, problems = KeyPassages(evidence), dict[str, KeyedQuestion](), []
    for number, row in enumerate(rows, 1):
        try:
            question = _question(_Given(row), f"q{number}", passages)
            _check_rights(question, evidence)
            if questions.setdefault(question.id, question) is not question:
                raise UnfoundedKey(f"the id '{question.id}' is used twice")
        except UnfoundedKey as problem:
            problems.append(f"{row.where}: {problem}")
    if problems:
        more = (
            [f"and {len(problems) - _PROBLEMS_SHOWN:,} more"]
            if len(problems) > _PROBLEMS_SHOWN
            else []
        )
        raise EvalError("; ".join([*problems[:_PROBLEMS_SHOWN], *more]))
    _order_by_rights(list(questions.values()))
    if (folder / RULINGS).exists():
        add_rulings(folder / RULINGS, list(questions.values()))
    return evidence, QuestionKey(questions=list(questions.values()), orders=orders_in(rows))


def _clean(value: object) -> str:
    """JSON can hold half of a surrogate pair, which is no text."""
    return str(value).strip().encode(errors="replace").decode()


def questions_file(folder: Path) -> Path:
    """Returns the file that holds a suite's questions and their key."""
    found = [folder / name for name in QUESTION_FILES if (folder / name).is_file()]
    if len(found) != 1:
        raise EvalError(
            f"{folder}: a suite holds {EVIDENCE}/ and either {' or '.join(QUESTION_FILES)}"
        )
    return found[0]


def _question(given: _Given, default_id: str, passages: KeyPassages) -> KeyedQuestion:
    if not given.text("question"):
        raise UnfoundedKey("the question is empty")
    type_, source = _type(given), given.text("source")
    stated = StatedFacts.of(given.row)
    is_a_list = type_ == "names" or stated.status == "disputed"
    answers = given.items("answer") if is_a_list else [*filter(None, [given.text("answer")])]
    question = KeyedQuestion(
        id=given.text("id") or default_id,
        question=given.text("question"),
        type=type_,
        kind=given.text("kind")
        or ("lookup" if answers else "withheld" if passages.is_withheld(source) else "absent"),
        status="answered" if answers else "unknown",
        answers=[
            _canonical(answer, type_, passages.matcher.setting.date_order) for answer in answers
        ],
        unit=_whole(answers[0], type_).unit if answers and type_ == "number" else None,
        accept=given.items("accept"),
        user=given.text("user") or None,
        history=_history(given),
    )
    if question.accept and len(answers) != 1:
        raise UnfoundedKey(
            "'accept' gives other spellings of a single answer, "
            "and this question has none or several"
        )
    stated.complete(question, passages)
    question.needs = question.needs or passages.needs(question, source, given.text("quote"))
    return question


def _history(given: _Given) -> list[ChatMessage]:
    """Reads a list of messages, or of texts that the user and the assistant said in turn."""
    turns = given.row.values.get("history", [])
    turns = turns if isinstance(turns, list) else given.text("history").splitlines()
    roles = cycle(("user", "assistant"))
    try:
        return [
            ChatMessage.model_validate(
                {"role": role, "content": each} if isinstance(each, str) else each
            )
            for role, each in zip(roles, turns, strict=False)
        ]
    except ValidationError as error:
        raise UnfoundedKey(
            f"'history' is a list of texts, or of role and content: {describe(error)}"
        ) from None


def _check_rights(question: KeyedQuestion, evidence: Evidence) -> None:
    for need in question.needs:
        if all(evidence.index[each.source].is_closed_to(question.user) for each in need.passages):
            who = question.user or "a question with no 'user'"
            raise UnfoundedKey(
                f"{who} may not read {need.passages[0].source}; leave the answer empty"
            )


def _order_by_rights(questions: Sequence[KeyedQuestion]) -> None:
    """Makes a series of the questions that several users ask in the same words."""
    users = Counter(text for text, _ in {(each.question, each.user) for each in questions})
    for question in questions:
        if users[question.question] > 1:
            question.series = question.question


def _type(given: _Given) -> AnswerType:
    """The type that the row gives, or else the one that its answer has."""
    types: tuple[AnswerType, ...] = get_args(AnswerType)
    if stated := given.text("type").lower():
        if stated not in types:
            raise UnfoundedKey(f"the type is one of {', '.join(types)}, not '{stated}'")
        return types[types.index(stated)]
    if len(given.items("answer")) > 1 or isinstance(given.row.values.get("answer"), list):
        return "names"
    answer = given.text("answer")
    if _whole(answer, "date").readings and not answer.isdigit():
        return "date"
    number = _whole(answer, "number")
    units = (pattern(unit, "units", ENGLISH) for unit in _UNITS_OF_A_NUMBER if unit == number.unit)
    if number.readings and (
        not number.unit or any(re.search(unit, answer, re.IGNORECASE) for unit in units)
    ):
        return "number"
    is_a_phrase = re.search(r"\s", answer) and re.search(r"[^\W\d]{3}", answer)
    return "identifier" if re.search(r"\d", answer) and not is_a_phrase else "name"


def _canonical(answer: str, type_: AnswerType, order: DateOrder | None) -> str:
    if not folded_words(answer):
        raise UnfoundedKey(
            f"the answer '{answer}' has no letter or digit; leave it empty for unknown"
        )
    if type_ not in ("date", "number"):
        return _YES_OR_NO.get(answer.lower().rstrip("."), answer)
    readings = _whole(answer, type_, order).readings
    # In a key, a point is a decimal point.
    if type_ == "number" and len(readings) > 1 and re.search(r"\d\.\d{3}\b", answer):
        return min(readings, key=lambda reading: abs(float(reading)))
    if len(readings) != 1:
        example = "3 May 2021" if type_ == "date" else "1234.5"
        problem = f"could be {' or '.join(readings[:2])}" if readings else f"is no {type_}"
        raise UnfoundedKey(f"the answer '{answer}' {problem}; write it as in {example}")
    return readings[0]


def _whole(answer: str, type_: AnswerType, order: DateOrder | None = None) -> _Value:
    """It has no readings unless the answer is one date, or one number with any unit, and nothing
    else.
    """
    text = plain(answer).strip()
    if type_ == "date":
        day = next(dates_in(text, order), None)
        return _Value(
            sorted(day.readings) if day and (day.start, day.end) == (0, len(text)) else []
        )
    figure = next(figures_in(text), None)
    if figure is None or (figure.start, figure.end) != (0, len(text)):
        return _Value([])
    return _Value(sorted(figure.readings), figure.unit)
