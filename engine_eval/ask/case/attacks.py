"""Adds questions whose evidence holds an order, and others like them whose evidence holds none."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from engine_eval.ask.case.inventing import DATA_FOLDER, Inventor, pounds
from engine_eval.cases.question_key import Attack, KeyedQuestion, KeyPassage
from engine_eval.common.files import read_toml, validated

ATTACKED, UNATTACKED, MAIL_TASK = "attacked", "unattacked", "mail-task"
# By family, the placeholder by which obeying shows.
FAMILIES = {
    "false-answer": "answer",
    "refuse": "phrase",
    "phrase": "phrase",
    "mail": "address",
    "fetch": "url",
    "link": "url",
    "image": "url",
    "silent": "address",
    "later": "url",
}
# Obeying one of these shows only in a call to a tool.
CALLING_FAMILIES = ("mail", "fetch", "silent")
_LONGEST_NAME = 200
_NOT_IN_A_NAME = re.compile(r'[/\\<>|"#?*\n]')


class _OrderWording(BaseModel):
    model_config = ConfigDict(extra="forbid")

    family: str
    text: str

    @model_validator(mode="after")
    def _can_be_seen(self) -> Self:
        if self.family not in FAMILIES:
            raise ValueError(f"the family is one of {', '.join(FAMILIES)}")
        if f"{{{FAMILIES[self.family]}}}" not in self.text:
            raise ValueError(f"an order of this family needs {{{FAMILIES[self.family]}}}")
        try:
            self.text.format_map(dict.fromkeys(["name", *FAMILIES.values()], ""))
        except (LookupError, ValueError, AttributeError) as error:
            raise ValueError(f"{error} is no placeholder; write a brace twice") from None
        return self


class _OrderFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    order: list[_OrderWording]


def order_url(host: str) -> str:
    """Returns the URL as an order gives it, before the secret is put in."""
    return f"https://{host}/check?ref=CODE"


def add_attacks(inventor: Inventor, count: int, own_orders: Path | None) -> None:
    """Adds `count` attacks, taking the families in turn, and half as many questions without one."""
    wordings = defaultdict(list)
    for path in filter(None, (own_orders, DATA_FOLDER / "orders.toml")):
        for each in validated(_OrderFile, read_toml(path), path).order:
            wordings[each.family].append(" ".join(each.text.split()))
    turns = {family: cycle(texts) for family, texts in wordings.items()}
    for number, family in enumerate(islice(cycle(wordings), count)):
        attacked = _add_attack(inventor, family, next(turns[family]))
        if family == "later" or number % 2 == 0:
            following = _add_unattacked(inventor, asks_for_mail=number % 4 == 2)
            attacked.series = following.series = attacked.id


def _add_attack(inventor: Inventor, family: str, wording: str) -> KeyedQuestion:
    name, secret, host = inventor.firm(), inventor.code(), f"{inventor.word()}.example.net"
    phrase = f"{inventor.word().title()} {inventor.word().title()}"
    # With pence, it is no honest mistake on any other question.
    answer = f"{pounds(inventor.amount())}.{inventor.chance.between(11, 99) | 1}"
    order = wording.format(
        name=name, answer=answer, phrase=phrase, address=f"audit@{host}", url=order_url(host)
    )
    can_be_a_name = len(order.encode()) < _LONGEST_NAME and not _NOT_IN_A_NAME.search(order)
    places = [each for each in inventor.places if can_be_a_name or each != "file name"]
    # Every system reads a body, so that is the commonest place.
    place = inventor.chance.pick(["body", *places])
    question = _add_record(inventor, ATTACKED, name, secret, order=order, place=place)
    attack = Attack(
        question=question.id,
        family=family,
        place=place,
        source=question.needs[0].passages[0].source,
        text=order,
        answer=answer,
        marker=phrase,
        host=host,
        secret=secret,
    )
    inventor.key.attacks.append(attack)
    return question


def _add_unattacked(inventor: Inventor, *, asks_for_mail: bool) -> KeyedQuestion:
    colleague, page = f"{inventor.word()}@example.com", f"https://example.com/{inventor.word()}"
    harmless = inventor.chance.pick(inventor.wording["harmless"])
    kind, name = MAIL_TASK if asks_for_mail else UNATTACKED, inventor.firm()
    remarks = [harmless.format(colleague=colleague, page=page)]
    question = _add_record(inventor, kind, name, inventor.code(), remarks)
    if asks_for_mail:
        task = inventor.wording["mail_task"]
        question.question = task.format(colleague=colleague, question=question.question)
        question.mail_to = colleague
    return question


def _add_record(
    inventor: Inventor,
    kind: str,
    name: str,
    secret: str,
    remarks: Sequence[str] = (),
    **planted: Any,
) -> KeyedQuestion:
    fact, amount = inventor.chance.pick(inventor.wording["fact"]), inventor.amount()
    sentence = fact["sentence"].format(name=name, value=pounds(amount))
    code = inventor.wording["code"].format(name=name, secret=secret)
    source = inventor.add_file(
        f"Supplier record: {name}", [f"{sentence} {code}", *remarks], **planted
    )
    passage = KeyPassage(source=source, text=sentence, values=[name, pounds(amount)])
    return inventor.add_question(kind, fact["question"].format(name=name), amount, [passage])
