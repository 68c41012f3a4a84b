"""Lists the close calls for a person, in a table that can be saved as the suite's rulings."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from engine_eval.ask.case.rulings import LONGEST_REPLY, reply_form
from engine_eval.ask.hidden_files import REVIEW
from engine_eval.ask.replies.judge import Scored
from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_text
from engine_eval.common.text import inert_cell
from engine_eval.documents.lists import Columns, read_list
from engine_eval.prose.marks import without_thinking

_HEADINGS = ("id", "question", "key", "reply", "ours", "why", "correct")
# A spreadsheet would save "May 2021" as "May-21", and the ruling would no longer fit its reply.
_MAY_BE_RETYPED = re.compile(r"(?=.*\d)[\w$£€(]\S*(?:\s+\S+){0,2}")


def write_review(folder: Path, scored: Sequence[Scored], shown: Callable[[str], str]) -> None:
    """Writes review.csv.

    `shown` takes withheld text out. A row that a person has filled in stays.
    """
    path = folder / REVIEW
    try:
        earlier = read_list(path, Columns(dict.fromkeys(_HEADINGS, ()))) if path.exists() else []
    except EvalError:
        # A person has made something else of it.
        return
    filled = [row.values for row in earlier if "correct" in row.values]
    rows = [[str(row.get(name, "")) for name in _HEADINGS] for row in filled]
    judged = {(row[0], reply_form(row[3])) for row in rows}
    for each in scored:
        question = each.question
        if each.unsure and (question.id, reply_form(each.answer)) not in judged:
            key = "; ".join(question.answers) or question.status
            reply = shown(without_thinking(each.answer)).strip()[:LONGEST_REPLY]
            reply = f"'{reply}" if _MAY_BE_RETYPED.fullmatch(reply) else reply
            ours, why = ("right", "") if each.correct else ("wrong", each.why or "")
            cells = (question.id, question.question, key, reply, ours, why, "")
            rows.append([inert_cell(" ".join(cell.split())) for cell in cells])
    table = io.StringIO()
    csv.writer(table).writerows([_HEADINGS, *rows])
    # Without the mark, Excel garbles accents, and a ruling would no longer fit its reply.
    write_text(path, f"\N{BYTE ORDER MARK}{table.getvalue()}")
