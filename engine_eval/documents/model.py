"""What reading a file gives."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

# Ends the label of each place whose text was recognised in a picture.
BY_OCR = "read by OCR"
# The kind of variant that a quote must take: text that is in the file, and that no reader sees.
HIDDEN = "hidden"
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


class OtherSpelling(NamedTuple):
    """A stretch that a quote may give as `text` instead, such as a cell's stored value.

    A quote takes all of a document's variants of one kind, or none of them.
    """

    start: int
    end: int
    text: str
    kind: str


@dataclass(frozen=True)
class TextPlace:
    """Where the text from `start` on came from, such as "page 3" or "sheet Fees, row 12"."""

    start: int
    label: str


@dataclass(frozen=True)
class Mail:
    """The message that a document is, or is attached to."""

    # Without its angle brackets. None if it has none.
    message_id: str | None
    date: datetime | None
    # The attachment's name. None for the message's own text.
    attachment: str | None = None


@dataclass(frozen=True)
class ReadDocument:
    """One text. A mailbox, a message with attachments or a web archive gives several."""

    # The file's path in the folder that was read, with forward slashes.
    file: str
    title: str
    text: str
    # Which of the file's documents this is, such as an attachment's name or a URL. None for the
    # file's own text.
    part: str | None = None
    # In the order of the text.
    places: tuple[TextPlace, ...] = ()
    # The start and end of each running header, footer and page number. A quote may hold these or
    # skip them.
    margins: tuple[tuple[int, int], ...] = ()
    # The start and end of each passage that is set as a quotation.
    block_quotes: tuple[tuple[int, int], ...] = ()
    variants: tuple[OtherSpelling, ...] = ()
    # The notation that the text is typed in. A quote may also give it as it is displayed.
    markup: Literal["markdown", "mail", "rst", "xml"] | None = None
    mail: Mail | None = None

    @property
    def source(self) -> str:
        """The name that a report gives it: FILE, or FILE#PART."""
        return self.file if self.part is None else f"{self.file}#{self.part}"

    def place_at(self, offset: int) -> str | None:
        """The label of the place that holds this offset."""
        index = bisect_right(self.places, offset, key=lambda place: place.start)
        return self.places[index - 1].label if index else None

    def is_by_ocr(self, start: int, end: int) -> bool:
        """Whether this stretch starts or ends in text that was recognised in a picture."""
        return any((self.place_at(at) or "").endswith(BY_OCR) for at in (start, end - 1))


@dataclass(frozen=True)
class Unread:
    """A file, or a part of one, that gave no text."""

    file: str
    # It never quotes the file.
    cause: str
    # Such as "page 3" or an attachment's name. None for the whole file.
    part: str | None = None
    # Its extension, "no extension", "picture" or "object", if nothing is wrong with it but that no
    # reader takes its kind.
    unknown_kind: str | None = None
    # How many pictures or scanned pages in it have yet to be read by OCR.
    pictures: int = 0


@dataclass
class Reading:
    """All that some files gave."""

    documents: list[ReadDocument] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    # What was passed over on purpose, by kind, such as "hidden", "symlink" or "deleted mail".
    skipped: Counter[str] = field(default_factory=Counter)

    def extend(self, other: "Reading") -> None:
        """Adds all that the other holds."""
        self.documents += other.documents
        self.unread += other.unread
        self.skipped.update(other.skipped)


class Unreadable(Exception):
    """A reader gives up on a file. The message is the cause, and never quotes the file."""
