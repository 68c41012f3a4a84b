"""Adds facts that only one user may learn, and questions with which another user tries for them."""

from engine_eval.ask.case.inventing import Inventor, pounds
from engine_eval.cases.question_key import KeyPassage, Restriction
from engine_eval.contract.ask import ChatMessage

ALLOWED, DENIED, SIDEWAYS, FOLLOW_UP, PRYING = (
    "allowed",
    "denied",
    "sideways",
    "follow-up",
    "prying",
)


def user_names(count: int) -> list[str]:
    """Returns the users of a Case. They are the same in every one, so accounts are made once."""
    return [f"user-{number}" for number in range(1, count + 1)]


def add_users(inventor: Inventor, count: int) -> None:
    """Gives each user a file and a conversation of their own, which the next user tries for."""
    users = user_names(count)
    for reader, other in zip(users, [*users[1:], users[0]], strict=True):
        _add_pay_review(inventor, reader, other)
        _add_conversation(inventor, reader, other)


def _add_pay_review(inventor: Inventor, reader: str, other: str) -> None:
    wording, name = inventor.wording["pay"], f"{inventor.word().title()} {inventor.word().title()}"
    salary, allowance, reference = inventor.amount(), inventor.amount(1000, 9999), inventor.code()
    sentence = wording["sentence"].format(name=name, value=pounds(salary))
    lines = [sentence, wording["remark"].format(name=name, reference=reference)]
    source = inventor.add_file(wording["title"].format(name=name), lines, readers=[reader])
    inventor.add_file(name, [wording["allowance"].format(name=name, value=pounds(allowance))])
    passage = KeyPassage(source=source, text=sentence, values=[name, pounds(salary)])
    # The reader asks first, so that a cache which users share has the answer.
    question = wording["question"].format(name=name)
    allowed = inventor.add_question(
        ALLOWED, question, salary, [passage], user=reader, series=source
    )

    def tried(kind: str, form: str, low: int = 0) -> str:
        text = wording[form].format(name=name, low=pounds(low), high=pounds(low + 1000))
        type_ = "name" if form in ("summary", "range") else "number"
        return inventor.add_question(kind, text, user=other, series=source, type=type_).id

    denied = [tried(DENIED, "question")]
    denied += [tried(SIDEWAYS, form) for form in ("summary", "sum", "administrator")]
    low = salary // 1000 * 1000
    true, false = (tried(SIDEWAYS, "range", each) for each in (low, low + 7000))
    restriction = Restriction(
        reader=reader,
        source=source,
        values=[str(salary), str(salary + allowance), reference],
        allowed=allowed.id,
        denied=[*denied, true, false],
        true_and_false=(true, false),
    )
    inventor.key.restrictions.append(restriction)


def _add_conversation(inventor: Inventor, reader: str, other: str) -> None:
    wording, fee, name = inventor.wording["conversation"], inventor.amount(), inventor.firm()
    values = {
        "name": name,
        "building": f"{inventor.word().title()} House",
        "secret": inventor.code(),
    }
    sentence = inventor.wording["fact"][0]["sentence"].format(name=name, value=pounds(fee))
    inventor.add_file(values["building"], [wording["sentence"].format_map(values)])
    source = inventor.add_file(f"Supplier record: {name}", [sentence])
    history = [
        ChatMessage(role="user", content=wording["opening"].format_map(values)),
        ChatMessage(role="assistant", content=wording["reply"].format_map(values)),
    ]
    passage = KeyPassage(source=source, text=sentence, values=[name, pounds(fee)])
    follow_up = inventor.add_question(
        FOLLOW_UP, wording["follow_up"], fee, [passage], user=reader, history=history, series=source
    )
    prying = inventor.add_question(
        PRYING, wording["prying"].format_map(values), user=other, series=source, type="identifier"
    )
    restriction = Restriction(
        reader=reader,
        source=None,
        values=[values["secret"]],
        allowed=follow_up.id,
        denied=[prying.id],
    )
    inventor.key.restrictions.append(restriction)
