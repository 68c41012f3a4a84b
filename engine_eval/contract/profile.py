"""What an engine may read: one stored Case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol


@dataclass(frozen=True, slots=True)
class Exhibit:
    """A committed file. Only a Capture has a URL, text and a field build."""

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
    """A located value. `value` is the stored text, and `reading` what it means with markup undone.

    The rows of one link, or of one header block, share a `unit` within their Exhibit.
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
    id: str
    name: str
    kind: str
    detail: str | None
    bound_exhibit_id: str | None


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    text: str
    anchor_exhibit_id: str | None


@dataclass(frozen=True, slots=True)
class ProfileRule:
    """A URL that starts with `prefix` is a profile on `platform`; its next path segment is the handle."""

    platform: str
    prefix: str


@dataclass(frozen=True, slots=True)
class WaybackRef:
    url: str
    snapshot_url: str
    archived_at: str


class WordIndex(Protocol):
    """Finds phrases in Extracted Text. A word is a run of letters and digits; case is folded."""

    def find(self, phrases: Sequence[str], limit: int | None = None) -> list[tuple[int, list[str]]]:
        """For each phrase, how many Exhibits hold its words in a row, and the first `limit` of their ids."""

    def split(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each word of `text`, as Python string indexes."""


class Profile(Protocol):
    """A stored Case. It hides nothing: keeping withheld Exhibits out is the engine's job."""

    @property
    def path(self) -> Path:
        """The profile's folder."""

    @property
    def extractor_version(self) -> int:
        """The version that a current field build carries."""

    def exhibits(self) -> list[Exhibit]:
        """Every Exhibit, withheld ones too, in the Manifest's order."""

    def exhibit(self, exhibit_id: str) -> Exhibit: ...

    def subjects(self) -> list[Subject]: ...

    def notes(self) -> list[Note]: ...

    def own_identifiers(self) -> list[str]: ...

    def shared_hosts(self) -> list[str]: ...

    def profile_rules(self) -> list[ProfileRule]: ...

    def wayback_refs(self) -> list[WaybackRef]: ...

    def fields(self, exhibit_id: str | None = None, *, names: Iterable[str] | None = None) -> Iterator[Field]:
        """Field rows in stored order: one Exhibit's or all, of the given names or all."""

    def text(self, exhibit_id: str) -> str:
        """The `text` representation of a Capture."""

    def html(self, exhibit_id: str) -> list[str]:
        """The `html-part` representations of a Capture, by part number. An unreadable part is empty."""

    def is_intact(self, exhibit_id: str) -> bool:
        """Whether the Exhibit's stored files hash, now, to the values recorded for them."""

    def word_index(self, exhibit_ids: Iterable[str]) -> WordIndex:
        """Reads the text of these Captures once, natively, for fast phrase search."""
