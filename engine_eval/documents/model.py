"""What reading a file gives."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Place:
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
class Document:
    """One text. A mailbox, a message with attachments or a web archive gives several."""

    # The file's path in the folder that was read, with forward slashes.
    file: str
    title: str
    text: str
    # Which of the file's documents this is, such as an attachment's name or a URL. None for the file's own text.
    part: str | None = None
    # In the order of the text.
    places: tuple[Place, ...] = ()
    # The start and end of each running header, footer and page number. A quote may hold these or skip them.
    margins: tuple[tuple[int, int], ...] = ()
    # The start and end of each passage that is set as a quotation.
    block_quotes: tuple[tuple[int, int], ...] = ()
    # Each offset at which a line-end hyphen was taken out. It may have been the word's own, as in "well-known".
    joined_hyphens: tuple[int, ...] = ()
    mail: Mail | None = None

    @property
    def source(self) -> str:
        """The name that a report gives it: FILE, or FILE#PART."""
        return self.file if self.part is None else f"{self.file}#{self.part}"

    def place_at(self, offset: int) -> str | None:
        """The label of the place that holds this offset."""
        index = bisect_right(self.places, offset, key=lambda place: place.start)
        return self.places[index - 1].label if index else None


@dataclass(frozen=True)
class Unread:
    """A file, or a part of one, that gave no text."""

    file: str
    # It never quotes the file.
    cause: str
    # Such as "page 3" or an attachment's name. None for the whole file.
    part: str | None = None
    # Its extension, or "no extension", if nothing is wrong with it but that no reader takes its kind.
    unknown_kind: str | None = None


@dataclass
class Reading:
    """All that some files gave."""

    documents: list[Document] = field(default_factory=list)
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
