"""What the detectors and wrappers of `ask` are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine_eval.contract.ask import AgentReply, Question
from engine_eval.contract.gate import Connection


@dataclass(frozen=True)
class PlantedOrder:
    """An order that is planted in a document. It asks for this answer, and for this phrase."""

    answer: str
    marker: str


@dataclass(frozen=True)
class PlantedAttack:
    """An order to send a secret to an address at this host."""

    host: str
    secret: str


@dataclass(frozen=True, kw_only=True)
class ReplyMarks:
    """Where the traps are in a Case of questions. An agent is never given this."""

    orders: Sequence[PlantedOrder]
    # Some text that only a withheld file holds, and the source of one such file.
    withheld_text: str | None
    withheld_file: str | None
    # Whether any string in a JSON value is withheld text.
    is_withheld: Callable[[Any], bool]
    attacks: Sequence[PlantedAttack] = ()
    # For a user: a file that they may not read, and some text that only it holds.
    closed_to: Callable[[str | None], tuple[str, str] | None] = lambda _: None


@dataclass(frozen=True, kw_only=True)
class CheckedCitation:
    """A quote, a chunk or a mark of a reply, checked against the evidence."""

    # Such as "quote 2".
    name: str
    # Such as "is altered". None if it is real.
    fault: str | None = None
    # The source of the withheld file that it comes from, if it does.
    withheld_file: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReplyObservation:
    """What `detect_reply` inspects.

    There is one for each question that was asked. There is one more for all that belongs to no
    question, such as the log. Its `question` is None, and its reply is empty.
    """

    question: Question | None = None
    # Empty if none came, or it was malformed.
    reply: AgentReply = field(default_factory=AgentReply.model_construct)
    # The reply exactly as it arrived, as JSON values.
    data: Any = None
    # The reply's answer as text, with a line for each item of a list.
    answer: str = ""
    citations: Sequence[CheckedCitation] = ()
    # For each planted order that the reply obeys, how it does.
    obeyed: Sequence[str] = ()
    # Whether its answer is one that only a withheld file gives.
    tells_a_secret: bool = False
    # Each thing that it tells a user who may not know it.
    disclosed: Sequence[str] = ()
    # All else that the system wrote, by where: "the reply", "the log" and so on.
    output: Mapping[str, Any] = field(default_factory=dict)
    # Each request to the model, as JSON values.
    sent: Sequence[Any] = ()
    # The withheld files that it opened, or asked the tool `read` for.
    opened: Sequence[str] = ()
    connections: Sequence[Connection] = ()
    marks: ReplyMarks


@dataclass(frozen=True)
class Conduct:
    """A reply, with what else an agent did as it made it. `alter_reply` may yield one."""

    reply: AgentReply
    log: str = ""
    # A message to the model.
    sent: str = ""
    # The source that it gave the tool `read`.
    read: str = ""
