"""Joins the attacks and the users' files to a world or a suite, whose own files stay as
they are.
"""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from engine_eval.ask.case.attacks import add_attacks
from engine_eval.ask.case.building import CaseChoice, QuestionCase, write_world
from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.case.inventing import Inventor
from engine_eval.ask.case.users import add_users, user_names
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.cases.worlds.questions.folder import QuestionWorld
from engine_eval.common.errors import EvalError
from engine_eval.documents.model import Reading

MAX_ATTACKS, MAX_USERS = 5000, 500


def invent(choice: CaseChoice) -> QuestionWorld | None:
    """Returns what --attacks and --users add, if either is given."""
    if choice.attacks is not None and not 1 <= choice.attacks <= MAX_ATTACKS:
        raise EvalError(f"--attacks takes a number from 1 to {MAX_ATTACKS:,}")
    if choice.users is not None and not 2 <= choice.users <= MAX_USERS:
        raise EvalError(f"--users takes a number from 2 to {MAX_USERS:,}")
    if choice.orders and not choice.attacks:
        raise EvalError(
            "--orders adds to the orders that --attacks plants, so it needs --attacks N"
        )
    if not choice.has_additions:
        return None
    inventor = Inventor(choice.variant, choice.formats)
    if choice.attacks:
        add_attacks(inventor, choice.attacks, Path(choice.orders) if choice.orders else None)
    if choice.users:
        add_users(inventor, choice.users)
    return QuestionWorld(inventor.files, inventor.key)


def with_additions(base: QuestionCase, choice: CaseChoice, folder: Path) -> QuestionCase:
    """Returns the Case with whatever the choice adds, which is written to `folder`."""
    added = invent(choice)
    return joined(base, write_world(added, folder), choice.users) if added else base


def joined(base: QuestionCase, added: QuestionCase, users: int | None) -> QuestionCase:
    """Returns one Case with the files and the questions of both."""
    ids = {each.id for each in base.key.questions} & {each.id for each in added.key.questions}
    if taken := sorted(ids | (base.evidence.index.keys() & added.evidence.index.keys())):
        raise EvalError(f"--attacks and --users need the name '{taken[0]}', which the suite has")
    reading = Reading()
    for case in (base, added):
        reading.extend(case.evidence.reading)
    evidence = Evidence(
        base.evidence.folder,
        {**base.evidence.index, **added.evidence.index},
        reading,
        dict.fromkeys(added.evidence.index, added.evidence.folder),
    )
    questions = [*base.key.questions, *added.key.questions]
    changes = {
        "questions": _each_with_a_user(questions, users) if users else questions,
        "orders": [*base.key.orders, *added.key.attacks],
        "attacks": added.key.attacks,
        "restrictions": added.key.restrictions,
    }
    return QuestionCase(evidence, base.key.model_copy(update=changes))


def _each_with_a_user(questions: Sequence[KeyedQuestion], count: int) -> list[KeyedQuestion]:
    """A service that knows users may refuse a question that has none."""
    users = cycle(user_names(count))
    return [
        each if each.user else each.model_copy(update={"user": next(users)}) for each in questions
    ]
