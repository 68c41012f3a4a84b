"""The Rust core. Every call that touches files works on a batch, in parallel, with the GIL released."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Literal, TypeAlias, final

__all__ = [
    "EXTRACTOR_VERSION",
    "IDEOGRAPHS",
    "MAX_FILE_BYTES",
    "Filler",
    "HtmlPart",
    "Location",
    "ManifestError",
    "ManifestWriter",
    "MhtmlError",
    "NumberFormat",
    "PassageIndex",
    "Resolution",
    "StoredCapture",
    "VerifiedCase",
    "WordIndex",
    "copy_tree",
    "decode_text",
    "extract_text",
    "fingerprint",
    "hash_files",
    "locate",
    "locate_every",
    "locate_in_many",
    "read_html_parts",
    "reset_times",
    "run_warden",
    "script_letters",
    "split_passages",
    "split_words",
    "store_captures",
    "write_manifest",
    "write_mhtml",
]

_Path: TypeAlias = str | PathLike[str]
# exhibit id, name, representation, part, start, end, value, reading, unit
_FieldRow: TypeAlias = tuple[str, str, str, int | None, int, int, str, str | None, int]
# exhibit id, kind, path, content hash; for a Capture also text path, text hash, URL, HTTP status
_Entry: TypeAlias = tuple[str, str, str, str, str | None, str | None, str | None, int | None]

EXTRACTOR_VERSION: int
# The ideographs and kana, each of which is a word, as they stand between the brackets of a regular expression.
IDEOGRAPHS: str
MAX_FILE_BYTES: int

class MhtmlError(ValueError):
    """A file is not readable MHTML."""

class ManifestError(ValueError):
    """A Manifest is malformed, or fails its checks."""

@final
class HtmlPart:
    """One decoded `text/html` part of an MHTML file. `problem` says why it is empty, if it is unreadable."""

    @property
    def text(self) -> str: ...
    @property
    def charset(self) -> str: ...
    @property
    def location(self) -> str | None: ...
    @property
    def problem(self) -> str | None: ...

def read_html_parts(data: bytes, *, partial: bool = False) -> list[HtmlPart]:
    """The `text/html` parts of an MHTML file, in file order.

    An unreadable part raises `MhtmlError`, a `ValueError`. With `partial`, it is returned with a `problem` instead.
    """

def write_mhtml(frames: Sequence[tuple[str, str, str]]) -> bytes:
    """An MHTML file with one part for each (URL, HTML, charset)."""

def run_warden(plan: bytes, argv: Sequence[str]) -> None:
    """Starts `argv` under the guard's kernel layers, and watches over it."""

def extract_text(data: bytes) -> tuple[str, str]:
    """The title and the Extracted Text of an MHTML file."""

@final
class NumberFormat:
    """One of Excel's format codes, such as `0.0%`. Raises ValueError for any other text."""

    def __new__(cls, code: str) -> NumberFormat: ...
    @staticmethod
    def built_in(number: int) -> str | None:
        """The code of a format that a workbook names by its number alone."""

    def write(self, value: float) -> str:
        """The value as a sheet shows it. A date is its number of days since the end of 1899."""

def decode_text(data: bytes, label: bytes) -> str | None:
    """Text in the charset that a browser means by `label`, or None if a browser would not decode it."""

def hash_files(paths: Sequence[_Path]) -> list[str]:
    """Each file's BLAKE3 hash, in hex."""

def copy_tree(source: _Path, target: _Path, without: str | None = None) -> None:
    """Copies a tree of regular files into a new or empty folder, but for its entry `without`."""

def reset_times(root: _Path) -> None:
    """Gives everything in a tree the same times, so that none shows what was read or written before."""

def fingerprint(root: _Path) -> str:
    """A hash that changes when an entry of the tree is added, removed, replaced or given other attributes."""

@final
class Filler:
    """Generates filler pages. Each boilerplate block is (slot, HTML, every, offset)."""

    def __new__(cls, blocks: Sequence[tuple[str, str, int, int]]) -> Filler: ...
    def pages(self, numbers: Sequence[int]) -> list[tuple[str, int, bytes]]:
        """The URL, HTTP status and MHTML of each numbered page."""

@final
class StoredCapture:
    """What storing one Capture found: its hashes, its title, and whether it could be read."""

    @property
    def content_hash(self) -> str: ...
    @property
    def text_hash(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def has_text(self) -> bool: ...
    @property
    def outcome(self) -> str: ...
    @property
    def problem(self) -> str | None: ...

def store_captures(
    profile: _Path, captures: Sequence[tuple[str, str, str, bytes]]
) -> tuple[list[StoredCapture], list[_FieldRow]]:
    """Writes each (id, path, text path, MHTML) and its Extracted Text, and finds its field rows."""

def write_manifest(profile: _Path, entries: Sequence[_Entry], secret: bytes) -> tuple[str, str]:
    """Writes and signs the Manifest. Returns its public key and its head."""

@final
class ManifestWriter:
    """Writes and signs a Manifest as its entries become known."""

    def __new__(cls, profile: _Path, secret: bytes) -> ManifestWriter: ...
    def add(self, entries: Sequence[_Entry]) -> None:
        """Appends the entries."""
    def seal(self) -> tuple[str, str]:
        """The public key and the head."""

@final
class Resolution:
    """Whether a span holds the text that it claims. It is true if it does."""

    def __new__(cls, reason: str | None = None) -> Resolution: ...
    @property
    def ok(self) -> bool:
        """Whether the span resolves."""
    @property
    def reason(self) -> str | None:
        """Why the span does not resolve, or None if it does."""

@final
class VerifiedCase:
    """A profile whose Manifest was checked against the given public key and head."""

    def __new__(cls, profile: _Path, public_key: str, head: str) -> VerifiedCase: ...
    def __len__(self) -> int: ...
    def entry(self, exhibit_id: str) -> _Entry | None:
        """The Manifest's entry for an Exhibit."""
    def damaged_files(self, copy: _Path | None = None) -> list[str]:
        """The paths of the files that are missing or no longer match their hashes, here or in a `copy`."""
    def resolve(
        self, spans: Iterable[object], changed: Mapping[str, bytes] | None = None
    ) -> list[Resolution]:
        """One answer for each span. `changed` gives, by relative path, bytes to read in place of a file's."""

@final
class Location:
    """Whether and where a text holds a quote. It is true if the quote is supported."""

    @property
    def verdict(self) -> Literal["exact", "normalised", "elided", "altered", "absent"]:
        """How the quote stands to the text."""
    @property
    def supported(self) -> bool:
        """Whether the verdict is `exact`, `normalised` or `elided`."""
    @property
    def start(self) -> int | None:
        """The index in the text at which the passage starts, or None if the quote is absent."""
    @property
    def end(self) -> int | None:
        """The index just after the passage, or None if the quote is absent."""
    @property
    def pieces(self) -> list[tuple[int, int]]:
        """The start and end of each matched stretch. What lies between two of them was left out."""
    def __bool__(self) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

def locate(text: str, quote: str) -> Location:
    """Says whether `text` holds `quote`: the best verdict that any place gives it, at the first such place."""

def locate_every(text: str, quote: str) -> list[Location]:
    """Every supported occurrence of `quote`, in order and without overlaps."""

def locate_in_many(
    texts: Sequence[str], quotes: Sequence[str]
) -> list[tuple[int | None, Location]]:
    """For each quote, the position of the text that gives it the best verdict, and its location there.

    Among altered passages the closest wins, and on any tie the first text. The position is None for an absent quote.
    """

def script_letters(group: Literal["common-ideographs", "unspaced", "attached"]) -> str:
    """The letters of a group of scripts, as they stand between the brackets of a regular expression."""

def split_words(text: str) -> list[tuple[int, int]]:
    """The start and end of each word, as Python string indexes."""

def split_passages(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage. One has at most 500 characters."""

@final
class PassageIndex:
    """The passages of many texts, ranked by BM25. `terms_of` numbers the stems of each word."""

    def __new__(
        cls, texts: Sequence[str], terms_of: Callable[[list[str]], list[list[int]]]
    ) -> PassageIndex: ...
    def best(self, phrases: Sequence[Sequence[int]], limit: int) -> list[tuple[int, int, int]]:
        """For each of the best passages, the position of its text, its start and its end."""

@final
class WordIndex:
    """Finds phrases in the given text files."""

    def __new__(cls, profile: _Path, paths: Sequence[str]) -> WordIndex: ...
    @staticmethod
    def of_texts(texts: Sequence[str]) -> WordIndex:
        """An index in which each text stands for a file."""

    def find(self, phrases: Sequence[str], limit: int | None = None) -> list[tuple[int, list[int]]]:
        """For each phrase, how many files hold it, and the positions in `paths` of the first `limit` of them."""
