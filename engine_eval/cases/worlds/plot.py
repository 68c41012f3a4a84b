"""A plot: a cast, the documents about it, and what an investigator has declared and asks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from engine_eval.cases.worlds import markup
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.documents import DraftDocument, P
from engine_eval.cases.worlds.facts import Account, Entity, Kind
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.setting import Setting, Site

T = TypeVar("T")


@dataclass(frozen=True)
class Inquiry:
    """A question. It starts from entities, from a document that is declared as `title`, or from
    quoted words.
    """

    question: str
    entities: Sequence[Entity] = ()
    document: DraftDocument | None = None
    title: str = ""
    quoted: str | None = None


@dataclass(frozen=True)
class DraftNote:
    """A Note that puts `quoted` words in the mouth of `entity`.

    Where `is_asked`, a run looks into its `claim`.
    """

    text: str
    claim: str
    entity: Entity
    quoted: str
    anchor: DraftDocument | None
    is_asked: bool


@dataclass
class Plot:
    """Episodes add to it. It holds facts and decisions, and neither a key nor any HTML."""

    setting: Setting
    chance: Chance
    names: Names
    # Each entity, with the name that the suite knows it by.
    cast: dict[Entity, str] = field(default_factory=dict)
    # The entities that the questions about identity start from, and some that are one true link
    # away from them.
    leads: list[Entity] = field(default_factory=list)
    associates: list[Entity] = field(default_factory=list)
    documents: list[DraftDocument] = field(default_factory=list)
    # Files that are no web pages, and a file that was uploaded and never added.
    files: list[tuple[Literal["document", "attachment"], DraftDocument]] = field(
        default_factory=list
    )
    staged: list[DraftDocument] = field(default_factory=list)
    inquiries: list[Inquiry] = field(default_factory=list)
    notes: list[DraftNote] = field(default_factory=list)
    own_accounts: list[Account] = field(default_factory=list)
    listed_hosts: list[str] = field(default_factory=list)
    # Mail hosts that filler pads to exactly the limit for a common value (False), or to one page
    # more (True).
    padded_hosts: dict[str, bool] = field(default_factory=dict)
    # The documents whose stored file, and whose text file, are changed for the third pass.
    tampered: dict[Literal["tamper-page", "tamper-text"], DraftDocument] = field(
        default_factory=dict
    )
    # The kind of trap that is being set.
    trap: str = ""
    # Pages of earlier episodes that can take another tie, so that traps combine; and those of this
    # episode.
    spare_pages: list[DraftDocument] = field(default_factory=list)
    newly_spare: list[DraftDocument] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _decks: dict[str, list[int]] = field(default_factory=dict)

    def begin(self, trap: str) -> None:
        """Starts an episode."""
        self.trap = trap
        self.spare_pages += self.newly_spare
        self.newly_spare = []

    def entity(self, *kinds: Kind) -> Entity:
        """A new member of the cast, of one of these kinds.

        By default it is one that can hold an account.
        """
        return self.declare(self.names.entity(self.chance.pick(kinds or _ACCOUNT_HOLDERS)))

    def declare(self, entity: Entity) -> Entity:
        """Adds an entity to the cast."""
        self.cast[entity] = self._numbered(entity.kind)
        return entity

    def page(self, layouts: Sequence[str] = (), site: Site | None = None) -> DraftDocument:
        """A new page, on this site or in one of these layouts."""
        self.documents.append(self.unfiled(layouts, site))
        return self.documents[-1]

    def unfiled(self, layouts: Sequence[str] = (), site: Site | None = None) -> DraftDocument:
        """A document that is not among the pages."""
        chance, place = self.chance, self.names.word()
        site = site or chance.pick(
            self.setting.sites[chance.pick(layouts or list(self.setting.sites))]
        )
        layout, serial = site.layout, chance.between(1000, 99999)
        path = chance.pick(layout.paths).format(
            slug=f"{place.lower()}-{chance.token(4)}", serial=serial
        )
        return DraftDocument(
            name=self._numbered(layout.name),
            site=site,
            url=f"https://{site.host}{path}",
            place=place,
            topic=self.deal(f"topic of {layout.name}", layout.topics),
            charset=chance.pick(markup.LEGACY_CHARSETS) if chance.happens(0.15) else "utf-8",
            has_notice=chance.happens(0.25),
            # It is short, or two replies to one message would have twenty words of headers in
            # common.
            message_id=f"<{chance.token(12)}@{place.lower()}.example>" if layout.mail else None,
            dating=chance.pick(("missing", "conflicting"))
            if layout.article and chance.happens(0.15)
            else "sound",
        )

    def add(self, document: DraftDocument, part: P) -> P:
        """Puts a part into a document."""
        part.document, part.trap = document, self.trap
        part.label = f"{part.KIND}-{len(document.parts) + 1}"
        document.parts.append(part)
        return part

    def parts(self, kind: type[P]) -> Iterator[P]:
        """The parts of this kind on all the pages."""
        return (
            part for document in self.documents for part in document.parts if isinstance(part, kind)
        )

    def phrase(self, kind: str) -> str:
        """One of the library's phrases of this kind."""
        return self.deal(kind, library().phrases[kind])

    def deal(self, deck: str, items: Sequence[T]) -> T:
        """One of the items. None comes again from this deck until all have come."""
        if not self._decks.get(deck):
            self._decks[deck] = self.chance.shuffled(range(len(items)))
        return items[self._decks[deck].pop()]

    def _numbered(self, name: str) -> str:
        self._counts[name] += 1
        return f"{name}-{self._counts[name]}"


_ACCOUNT_HOLDERS: tuple[Kind, ...] = (
    "person",
    "person",
    "person",
    "person",
    "pseudonym",
    "company",
)
