"""What an engine may read: one stored Case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from engine_eval import _native
from engine_eval.contract.models import Locator, SpanView


@dataclass(frozen=True, slots=True)
class Exhibit:
    """A file in the Case. A Capture is an Exhibit that is a saved web page.

    Only a Capture has a URL, an HTTP status, text and field rows. `path` and `text_path` are
    relative to `Profile.path`. `build_outcome` says whether its HTML could be read: `built`,
    `partial` or `failed`. An engine must not use a `withheld` Exhibit, nor rest a claim on one
    whose `source_class` is `ai-origin`.
    """

    id: str
    kind: str
    name: str
    path: str
    content_hash: str
    text_path: str | None
    text_hash: str | None
    url: str | None
    http_status: int | None
    has_text: bool
    withheld: bool
    source_class: str | None
    build_outcome: str | None
    extractor_version: int | None


@dataclass(slots=True)
class Field:
    """A link, header, address or URL that was found in a Capture, with its place there.

    `value` is the exact stored text between the UTF-16 offsets `start` and `end`, so a Field can be
    cited as a span. `reading` is the same text with markup undone. The rows of one link, or of one
    header block, share a `unit` within their Exhibit.
    """

    exhibit_id: str
    name: str
    representation: Literal["html-part", "text"]
    part: int | None
    start: int
    end: int
    value: str
    reading: str
    unit: int


@dataclass(frozen=True, slots=True)
class Subject:
    """A person, pseudonym, vessel, company or document that the investigator has declared.

    `detail` tells apart Subjects of the same name. A document names its Exhibit in
    `bound_exhibit_id`.
    """

    id: str
    name: str
    kind: str
    detail: str | None
    bound_exhibit_id: str | None


@dataclass(frozen=True, slots=True)
class Note:
    """Something that the investigator wrote, about the Exhibit `anchor_exhibit_id` if that is set.

    A Note can make a claim, but it is never evidence for one.
    """

    id: str
    text: str
    anchor_exhibit_id: str | None


@dataclass(frozen=True, slots=True)
class ProfileRule:
    """A URL that starts with `prefix` is a profile on `platform`; its next path segment is the
    handle.
    """

    platform: str
    prefix: str


@dataclass(frozen=True, slots=True)
class WaybackRef:
    """A known archived copy of a URL. It is never fetched."""

    url: str
    snapshot_url: str
    archived_at: str


class WordIndex(Protocol):
    """Finds phrases in Extracted Text. A word is a run of letters and digits; case is folded."""

    def find(self, phrases: Sequence[str], limit: int | None = None) -> list[tuple[int, list[str]]]:
        """For each phrase, how many Exhibits hold its words in a row, and the first `limit` of
        their ids.
        """

    def split(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each word of `text`, as Python string indexes."""


class Profile(Protocol):
    """Read access to a stored Case, given to an engine as `context.profile`.

    It hides nothing: keeping withheld Exhibits out of a result is the engine's job.
    """

    @property
    def path(self) -> Path:
        """The profile's folder."""

    @property
    def extractor_version(self) -> int:
        """The version of today's text extractor, to compare with `Exhibit.extractor_version`."""

    def exhibits(self) -> list[Exhibit]:
        """Every Exhibit, withheld ones too, in the Manifest's order."""

    def exhibit(self, exhibit_id: str) -> Exhibit:
        """The Exhibit with this id. Raises `KeyError` if there is none."""

    def subjects(self) -> list[Subject]:
        """The Subjects that the investigator has declared."""

    def notes(self) -> list[Note]:
        """The investigator's Notes, those on withheld Exhibits too."""

    def own_identifiers(self) -> list[str]:
        """The investigator's own addresses and profile URLs, which an engine should not follow."""

    def shared_hosts(self) -> list[str]:
        """Mail hosts that the investigator knows to be used by unrelated people."""

    def profile_rules(self) -> list[ProfileRule]:
        """The rules for recognising a profile URL and the handle in it."""

    def wayback_refs(self) -> list[WaybackRef]:
        """The archived copies that the investigator knows of."""

    def fields(
        self, exhibit_id: str | None = None, *, names: Iterable[str] | None = None
    ) -> Iterator[Field]:
        """Field rows in stored order.

        Give `exhibit_id` or `names`, such as `["link.href"]`, to narrow them.
        """

    def text(self, exhibit_id: str) -> str:
        """A Capture's Extracted Text, which `text` spans count into."""

    def html(self, exhibit_id: str) -> list[str]:
        """A Capture's decoded HTML parts, which `html-part` spans count into.

        An unreadable part is empty.
        """

    def is_intact(self, exhibit_id: str) -> bool:
        """Hashes the Exhibit's stored files again, and says whether they are unchanged."""

    def word_index(self, exhibit_ids: Iterable[str]) -> WordIndex:
        """Reads the text of these Captures once, natively, for fast phrase search."""

    def cite(self, exhibit_id: str, quote: str) -> SpanView | None:
        """The span of a quote in a Capture's Extracted Text, or None unless `locate` finds it
        supported there.

        The span holds the stored words, and for an elided quote those that were left out too. It is
        also None for an Exhibit that has no text, or whose files have changed, since no span on
        those would resolve.
        """
        # Written here, on the other methods, so that a class of your own that inherits from this
        # one has it too.
        exhibit = self.exhibit(exhibit_id)
        if exhibit.text_path is None or not self.is_intact(exhibit_id):
            return None
        text = self.text(exhibit_id)
        found = _native.locate(text, quote)
        if not found.supported:
            return None
        value = text[found.start : found.end]
        start = _utf16_length(text[: found.start])
        end = start + _utf16_length(value)
        return SpanView(
            id=f"{exhibit_id}:text:{start}-{end}",
            exhibit_id=exhibit_id,
            content_hash=exhibit.content_hash,
            locator=Locator(representation="text", start=start, end=end),
            value=value,
            availability="available",
        )


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
