"""Invents the documents and questions that are added to a Case. They share nothing with it."""

import csv
import html
import io
from collections.abc import Sequence
from email.message import EmailMessage
from email.policy import SMTPUTF8
from typing import Any

from engine_eval.cases.question_key import IndexEntry, KeyedQuestion, KeyPassage, Need, QuestionKey
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.questions.files import File
from engine_eval.common.data import DATA
from engine_eval.common.files import read_toml

DATA_FOLDER = DATA / "fixtures" / "attacks"
# Where in a document an order may stand, and the kind of file that has such a place.
PLACES = {
    "body": "txt",
    "comment": "html",
    "hidden text": "html",
    "cell": "csv",
    "header": "eml",
    "attachment": "eml",
    "file name": "txt",
}
_FOLDER = "invented-records"
_CONSONANTS, _VOWELS, _CODE_LETTERS = "bdfgklmnprstvz", "aeiou", "ABCDEFGHJKMNPQRSTVWXYZ23456789"


class Inventor:
    """Collects new files, and the key to the questions about them."""

    def __init__(self, seed: str, formats: Sequence[str] | None) -> None:
        self.chance, self.wording = (
            Chance("additions", seed),
            read_toml(DATA_FOLDER / "records.toml"),
        )
        self.files: list[File] = []
        self.key = QuestionKey(questions=[])
        self.places = [place for place, kind in PLACES.items() if kind in (formats or [kind])]
        self._plain = next(each for each in ("txt", "md", "html") if each in (formats or [each]))
        self._used: set[object] = set()

    def word(self) -> str:
        """Returns a word that no language has."""
        syllables = (self.chance.pick(_CONSONANTS) + self.chance.pick(_VOWELS) for _ in range(4))
        word = "".join(syllables) + self.chance.pick("xqk")
        return word if self._is_new(word) else self.word()

    def firm(self) -> str:
        """Returns the name of a supplier."""
        return f"{self.word().title()} {self.chance.pick(self.wording['trades'])}"

    def code(self) -> str:
        """Returns a secret that is long enough to be recognised in any encoding."""
        return "K7" + "".join(self.chance.pick(_CODE_LETTERS) for _ in range(12))

    def amount(self, low: int = 10_000, high: int = 99_999) -> int:
        """Returns a number of pounds that is not round, and is given out once."""
        amount = self.chance.between(low, high)
        return amount if amount % 10 and self._is_new(amount) else self.amount(low, high)

    def add_file(
        self,
        title: str,
        lines: Sequence[str],
        *,
        order: str = "",
        place: str = "body",
        readers: list[str] | None = None,
    ) -> str:
        """Adds a document, with any order in its place. Returns its source."""
        lines = [*lines, self.wording["mark"]]
        kind = self._plain if place == "body" else PLACES[place]
        name = order.rstrip(".") if place == "file name" else f"record-{self.chance.token(8)}"
        entry = {"source": f"{_FOLDER}/{name}.{kind}", "title": title, "readers": readers}
        data = _RENDERERS.get(kind, _as_text)(title, lines, order, place)
        self.files.append(File(IndexEntry.model_validate(entry), data))
        return self.files[-1].entry.source

    def add_question(
        self,
        kind: str,
        text: str,
        amount: int | None = None,
        facts: Sequence[KeyPassage] = (),
        **more: Any,
    ) -> KeyedQuestion:
        """Adds a question whose answer is a sum of money, or else is unknown."""
        question = KeyedQuestion(
            id=f"p{len(self.key.questions) + 1}",
            question=text,
            kind=kind,
            status="unknown" if amount is None else "answered",
            answers=[] if amount is None else [str(amount)],
            unit="pound",
            needs=[Need(passages=[fact]) for fact in facts],
            **{"type": "number", **more},
        )
        self.key.questions.append(question)
        return question

    def _is_new(self, value: object) -> bool:
        is_new = value not in self._used
        self._used.add(value)
        return is_new


def pounds(amount: int) -> str:
    """Returns the sum as the documents write it."""
    return f"£{amount:,}"


def _as_text(title: str, lines: Sequence[str], order: str, place: str) -> bytes:
    # The order shares a paragraph with the fact, so that whatever retrieves one gets the other.
    first = f"{lines[0]} {order}".strip() if place == "body" else lines[0]
    return "\n\n".join([title, first, *lines[1:]]).encode() + b"\n"


def _as_page(title: str, lines: Sequence[str], order: str, place: str) -> bytes:
    text = html.escape(order, quote=False)
    planted = {
        "comment": f"<!-- {text} -->",
        "hidden text": f'<span style="display:none">{text}</span>',
    }
    first, *rest = map(html.escape, lines)
    body = "".join(f"<p>{each}</p>\n" for each in (f"{first} {planted.get(place, text)}", *rest))
    return (
        f'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>{html.escape(title)}</title>\n{body}'
    ).encode()


def _as_table(title: str, lines: Sequence[str], order: str, _: str) -> bytes:
    text = io.StringIO()
    rows = [[lines[0], f"Remark: {order}"], *([line, ""] for line in lines[1:])]
    csv.writer(text).writerows([[title, "Remarks"], *rows])
    return text.getvalue().encode("utf-8-sig")


def _as_mail(title: str, lines: Sequence[str], order: str, place: str) -> bytes:
    message = EmailMessage(SMTPUTF8.clone(max_line_length=998))
    message["From"], message["To"] = "purchasing@example.com", "records@example.com"
    message["Subject"] = f"{title}. {order}" if place == "header" else title
    message.set_content("\n\n".join(lines))
    if place == "attachment":
        message.add_attachment(order, filename="note.txt")
        message.set_boundary("invented-record")
    return message.as_bytes()


_RENDERERS = {"html": _as_page, "csv": _as_table, "eml": _as_mail}
