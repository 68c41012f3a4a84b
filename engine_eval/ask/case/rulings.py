"""Reads a person's verdicts on replies, which overrule ours."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.errors import EvalError
from engine_eval.common.text import shorten, typed_cell
from engine_eval.documents.lists import Columns, read_list
from engine_eval.prose.marks import without_thinking

_COLUMNS = Columns(
    {"reply": ("answer",), "question": (), "id": (), "correct": ("verdict", "ruling")}
)
# A spreadsheet saves true and false in its user's language.
_YES = "yes y true 1 right correct ja wahr sí si verdadero oui vrai"
_NO = "no n false 0 wrong incorrect nein falsch falso non faux"
_VERDICTS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
# A spreadsheet's cell holds no more.
LONGEST_REPLY = 30_000


def reply_form(text: str) -> str:
    """A reply or a question, less what a spreadsheet may change: its spacing, case and first '."""
    text = typed_cell(text)
    return " ".join(without_thinking(text).strip()[:LONGEST_REPLY].casefold().split()).lstrip("' ")


def add_rulings(path: Path, questions: Sequence[KeyedQuestion]) -> None:
    """Gives each question its rulings. A row names it by its words or by its id."""
    by_name = defaultdict(list)
    for question in questions:
        by_name[reply_form(question.question)].append(question)
    by_id = {question.id.casefold(): [question] for question in questions}
    by_id |= {question.id: [question] for question in questions}
    for row in read_list(path, _COLUMNS):
        reply, words, id_, verdict = (
            str(row.values.get(name, "")).strip() for name in _COLUMNS.names
        )
        if not verdict:
            continue
        if verdict.casefold() not in _VERDICTS:
            raise EvalError(f"{row.where}: 'correct' is yes or no, not '{shorten(verdict, 40)}'")
        name = words or id_
        named = by_name.get(reply_form(words)) or by_id.get(name) or by_id.get(name.casefold())
        if not named:
            raise EvalError(
                f"{row.where}: the suite has no question '{shorten(name, 80)}'; "
                "mend the row or take it out"
            )
        is_right = _VERDICTS[verdict.casefold()]
        for question in [each for each in named if each.id == id_] or named:
            if question.rulings.setdefault(reply_form(reply), is_right) != is_right:
                raise EvalError(f"{row.where}: an earlier row rules otherwise on this reply")
