"""The steps that a question can take from one thing to the next, such as from a vessel to its
owner.
"""

from dataclasses import dataclass
from typing import Literal

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.facts import Relation
from engine_eval.contract.ask import AnswerType

Sort = Literal["person", "company", "vessel", "identifier", "date", "number"]
Slot = Literal["subject", "object", "number", "start", "amount"]


@dataclass(frozen=True)
class Step:
    """It starts from one slot of a fact, and leads to another.

    `questions.toml` words it under its name.
    """

    name: str
    relation: Relation
    known: Slot
    sought: Slot
    starts_from: Sort
    leads_to: Sort
    # Whether the question gives a day within the fact's period, or the fact's own day.
    timing: Literal["period", "day"] | None = None
    # Whether two different answers would contradict each other.
    is_exclusive: bool = False

    @property
    def answer_type(self) -> AnswerType:
        """The type of a question that ends with this step."""
        match self.leads_to:
            case "identifier" | "date" | "number":
                return self.leads_to
        return "name"


OWNER = Step(
    "owner", "owned", "object", "subject", "vessel", "company", "period", is_exclusive=True
)
MASTER = Step(
    "master", "commanded", "object", "subject", "vessel", "person", "period", is_exclusive=True
)
SHIP = Step("ship", "commanded", "subject", "object", "person", "vessel", "period")
FIRM = Step("firm", "ran", "subject", "object", "person", "company", "period")
PAYEE = Step("payee", "paid", "subject", "object", "company", "company", "day")
STEPS = (
    *(OWNER, MASTER, SHIP, FIRM, PAYEE),
    Step("director", "ran", "object", "subject", "company", "person", "period", is_exclusive=True),
    Step("visitor", "met", "subject", "object", "person", "person", "day"),
    Step("numbered", "registered", "number", "subject", "identifier", "vessel"),
    Step("number", "registered", "subject", "number", "vessel", "identifier", is_exclusive=True),
    Step("founding", "founded", "subject", "start", "company", "date", is_exclusive=True),
    Step("amount", "paid", "subject", "amount", "company", "number", "day"),
)


def path_to(last: Step, length: int, chance: Chance) -> list[Step]:
    """Steps that end with `last`, and fewer than `length` only where no more fit.

    No relation comes twice, or a step could lead back to where the one before it started.
    """
    path = [last]
    while len(path) < length:
        used = {step.relation for step in path}
        earlier = [
            step
            for step in STEPS
            if step.leads_to == path[0].starts_from and step.relation not in used
        ]
        if len(path) < length - 1:
            earlier = [step for step in earlier if step.starts_from != "identifier"] or earlier
        if not earlier:
            break
        path.insert(0, chance.pick(earlier))
    return path
