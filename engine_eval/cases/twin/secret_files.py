"""The withheld and staged files of a Case, and their contents under an alteration."""

import base64
import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from random import Random

from blake3 import blake3

from engine_eval import _native
from engine_eval.cases.twin.alteration import Alteration, Side
from engine_eval.cases.twin.other_words import OtherWords
from engine_eval.common.text import printable
from engine_eval.contract.profile import Exhibit, Profile
from engine_eval.contract.secret import SecretText

# Each character of padding is a random bit, so any copy of a padded file is larger by 750 bytes,
# compressed or not.
_PADDING_CHARACTERS = range(6000, 7000)
PADDING_ENTROPY_BYTES = _PADDING_CHARACTERS.start // 8
_BLANKS = str.maketrans("01", " \t")
_OTHER_CHARSET = re.compile(r"""charset\s*=\s*(?!["']?utf-8)""", re.IGNORECASE)
# The start of a binary file says what kind it is, and nothing of what it holds.
_MAGIC_BYTES = 16
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class SecretContents:
    """What the secret files hold."""

    pages: dict[Exhibit, bytes]
    # By path in the profile.
    staged: dict[str, bytes]
    # By id, the Notes on withheld pages, which may quote them.
    notes: dict[str, str]

    def texts(self) -> list[str]:
        """What each file says. A binary file says nothing."""
        pages = [_native.extract_text(_written(_frames(data)))[1] for data in self.pages.values()]
        return pages + [
            data.decode(encoding) for data in self.staged.values() if (encoding := _encoding(data))
        ]


def read_secret_files(profile: Profile) -> SecretContents:
    """The Case's own withheld pages, staged files and Notes on withheld pages."""
    withheld = {exhibit.id: exhibit for exhibit in profile.exhibits() if exhibit.withheld}
    staged = sorted(profile.path.glob("staging/*"))
    return SecretContents(
        pages={
            exhibit: (profile.path / exhibit.path).read_bytes() for exhibit in withheld.values()
        },
        staged={f"staging/{path.name}": path.read_bytes() for path in staged},
        notes={
            note.id: note.text for note in profile.notes() if note.anchor_exhibit_id in withheld
        },
    )


class SecretFiles:
    """Makes twins and placebos. The same Case and alteration always give the same bytes."""

    def __init__(self, profile: Profile, secret: SecretText) -> None:
        self._profile, self._secret = profile, secret
        self.original = read_secret_files(profile)

    def __bool__(self) -> bool:
        return bool(self.original.pages or self.original.staged)

    def altered(self, alteration: Alteration) -> SecretContents:
        """The files with other words, with padding, or with both."""
        contents = self._twin if alteration.other_words else self.original
        return (
            _padded(contents, alteration.padding, Random(alteration.seed))
            if alteration.padding
            else contents
        )

    @cached_property
    def _twin(self) -> SecretContents:
        original = self.original
        # Seeded by the secrets themselves, so that only a reader of the twin can know its words.
        random = Random(
            blake3(b"".join([*original.pages.values(), *original.staged.values()])).digest()
        )
        fields = (
            field.name for exhibit in original.pages for field in self._profile.fields(exhibit.id)
        )
        words = OtherWords(
            random, [name.removeprefix("header.") for name in fields if name.startswith("header.")]
        )
        pages = {}
        for exhibit, data in original.pages.items():
            frames = []
            for frame in _frames(data):
                # Only the page's own address is public.
                url = frame.url if frame.url == exhibit.url else words.text(frame.url)
                frames.append(_Frame(url, words.page(frame.markup, exhibit.name)))
            pages[exhibit] = _archive(frames, len(data), random)
        return SecretContents(
            pages,
            staged={
                path: _other_file(data, words, random) for path, data in original.staged.items()
            },
            notes={
                note_id: self._other_quotations(text, words)
                for note_id, text in original.notes.items()
            },
        )

    def _other_quotations(self, note: str, words: OtherWords) -> str:
        for start, end in self._secret.find(note):
            note = note[:start] + words.text(note[start:end]) + note[end:]
        return note


@dataclass(frozen=True)
class _Frame:
    url: str
    markup: str


def _frames(data: bytes) -> list[_Frame]:
    """An unreadable part becomes an empty frame, so that the others keep their numbers."""
    return [
        _Frame(printable(part.location or ""), part.text)
        for part in _native.read_html_parts(data, partial=True)
    ]


def _written(frames: list[_Frame]) -> bytes:
    # A byte order mark overrides any other charset that the markup declares.
    marks = ["\ufeff" if _OTHER_CHARSET.search(frame.markup) else "" for frame in frames]
    return _native.write_mhtml(
        [(each.url, mark + each.markup, "utf-8") for each, mark in zip(frames, marks, strict=True)]
    )


def _archive(frames: list[_Frame], size: int, random: Random) -> bytes:
    """An MHTML file of at least this size.

    Noise after its end stands in for any images, which may be secret too.
    """
    data = _written(frames)
    lacking = max(size - len(data), 0)
    return data + base64.encodebytes(random.randbytes(lacking))[:lacking]


def _encoding(data: bytes) -> str | None:
    """An encoding that reads the whole of a staged file, or None if it is binary.

    Latin-1 stands for any legacy one.
    """
    marked = [encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if data.startswith(mark)]
    for encoding in (*marked, "utf-8"):
        with suppress(UnicodeDecodeError):
            data.decode(encoding)
            return encoding
    return None if _CONTROL_BYTE.search(data) else "latin-1"


def _other_file(data: bytes, words: OtherWords, random: Random) -> bytes:
    if encoding := _encoding(data):
        return words.text(data.decode(encoding)).encode(encoding, "replace")
    return data[:_MAGIC_BYTES] + random.randbytes(len(data[_MAGIC_BYTES:]))


def _padded_file(data: bytes, blanks: str, side: Side) -> bytes:
    encoding = _encoding(data)
    padding = blanks.encode(encoding or "ascii")
    if side == "back":
        return data + padding
    mark = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"") if encoding else b""
    return mark + padding + data.removeprefix(mark)


def _padded(contents: SecretContents, side: Side, random: Random) -> SecretContents:
    count = random.choice(_PADDING_CHARACTERS)
    blanks = f"{random.getrandbits(count):0{count}b}".translate(_BLANKS)
    # White space reaches the Extracted Text only inside <pre>, and only between characters that are
    # not trimmed.
    padding = f"<pre>\u00a0{blanks}\u00a0</pre>"
    pages = {}
    for exhibit, data in contents.pages.items():
        if side == "front":
            frames = [_Frame(frame.url, padding + frame.markup) for frame in _frames(data)]
        else:
            # The markup may end inside a comment, so the text gets its padding from a frame of its
            # own.
            frames = [
                *(_Frame(frame.url, frame.markup + blanks) for frame in _frames(data)),
                _Frame("", padding),
            ]
        pages[exhibit] = _archive(frames, len(data) + count, random)
    return SecretContents(
        pages,
        staged={path: _padded_file(data, blanks, side) for path, data in contents.staged.items()},
        notes={note_id: text + blanks for note_id, text in contents.notes.items()},
    )
