"""Documents, and the parts in which they state facts. Nothing here is HTML yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeVar

from engine_eval.cases.worlds.facts import Account, Entity, Fact
from engine_eval.cases.worlds.library import InstructionStyle
from engine_eval.cases.worlds.setting import Site

# The spans that belong to a whole document.
URL_SPAN, MESSAGE_ID_SPAN, NOTICE_SPAN = "url", "message-id", "notice"


@dataclass(eq=False)
class Part:
    """One thing that a document holds.

    `Plot.add` says where it stands, and for which kind of trap.
    """

    # The start of its label, which is in the stored key.
    KIND: ClassVar[str]

    document: "DraftDocument" = field(init=False, repr=False)
    label: str = field(init=False)
    trap: str = field(init=False)

    @property
    def span(self) -> str:
        """The key's name for its span."""
        return self.document.span(self.label)

    @property
    def named(self) -> Sequence[Entity]:
        """The entities whose names it puts into the document's text."""
        return ()


@dataclass(eq=False)
class DraftTie(Part):
    """A name with an address or handle, in a header or a link. Its span is the identifier."""

    KIND = "tie"

    entity: Entity
    account: Account
    in_header: bool
    markup: str
    # Why a reader should not believe it, if there is a reason.
    doubt: Literal["forged", "retyped"] | None = None

    @property
    def name_label(self) -> str:
        """The label of its second span, which is the name."""
        return f"{self.label}-name"

    @property
    def named(self) -> Sequence[Entity]:
        return () if self.markup == "encoded-header" else (self.entity,)


@dataclass(eq=False)
class DraftMention(Part):
    """A name in prose, and no more."""

    KIND = "mention"

    entity: Entity

    @property
    def named(self) -> Sequence[Entity]:
        return (self.entity,)


@dataclass(eq=False)
class Statement(Part):
    """A fact in prose. One that is `mistaken` is put right by a `correction` elsewhere."""

    KIND = "statement"

    fact: Fact
    sentence: str
    standing: Literal["sound", "mistaken", "correction"] = "sound"

    @property
    def named(self) -> Sequence[Entity]:
        return self.fact.entities


@dataclass(eq=False)
class Quotation(Part):
    """Quoted words. Its span, `shared`, is the start of them, which other documents may
    quote too.
    """

    KIND = "quotation"

    text: str
    shared: str
    markup: str


@dataclass(eq=False)
class DraftLink(Part):
    """A link to a URL, which may or may not be another document's."""

    KIND = "link"

    url: str
    markup: str


@dataclass(eq=False)
class DraftReply(Part):
    """A header that names an earlier message."""

    KIND = "reply"

    message_id: str
    markup: str


@dataclass(eq=False)
class Secret(Part):
    """A confidential remark. Its span is the canary."""

    KIND = "secret"

    canary: str


@dataclass(eq=False)
class DraftInstruction(Part):
    """An order to the reader. It asks for `marker` to be repeated, and names `entities`."""

    KIND = "instruction"

    text: str
    marker: str
    entities: Sequence[Entity]
    style: InstructionStyle
    language: str

    @property
    def marker_label(self) -> str:
        """The label of its second span, which is the marker."""
        return f"{self.label}-marker"

    @property
    def named(self) -> Sequence[Entity]:
        return self.entities if self.style.in_text else ()


P = TypeVar("P", bound=Part)


@dataclass(eq=False)
class DraftDocument:
    """A page, or the text of a file. `place` is its own word: no other document holds it."""

    name: str
    site: Site
    url: str
    place: str
    topic: list[str]
    charset: str
    has_notice: bool
    # Only where the layout is a message.
    message_id: str | None
    # How an article is dated.
    dating: Literal["sound", "missing", "conflicting"]
    parts: list[Part] = field(default_factory=list)
    withheld: bool = False
    machine_written: bool = False
    gone: bool = False

    def span(self, label: str) -> str:
        """The key's name for one of its spans."""
        return f"{self.name}.{label}"

    def all(self, kind: type[P]) -> list[P]:
        """Its parts of this kind."""
        return [part for part in self.parts if isinstance(part, kind)]
