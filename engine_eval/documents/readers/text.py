"""Reads plain text and Markdown."""

import codecs
import re
from typing import IO

from engine_eval.documents.building import title_or_name
from engine_eval.documents.model import Document, Reading, Unreadable

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"\s*# +(.+)")
_STATED_TITLE = re.compile(r"(?im)^title:[ \t]+([^\s>|].*)")


def text_of(data: bytes) -> str:
    """UTF-8, or UTF-16 with a byte order mark. Any line end reads as "\\n"."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable(f"not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    # UTF-16 with no mark is valid UTF-8, with a NUL beside each Latin letter.
    if "\0" in text[:100]:
        raise Unreadable("not UTF-8 text (it has NUL bytes); save it as UTF-8")
    return with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    """The text with each CRLF or CR as "\\n"."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def leading_heading(markdown: str) -> str | None:
    """The heading of the first level that the text starts with."""
    found = _HEADING.match(markdown)
    return found[1] if found else None


def read_plain(name: str, file: IO[bytes]) -> Reading:
    """A text file, whole."""
    return Reading([Document(name, title_or_name(None, name), text_of(file.read()))])


def read_markdown(name: str, file: IO[bytes]) -> Reading:
    """A Markdown file as it was typed, front matter included."""
    text = text_of(file.read())
    matter = FRONT_MATTER.match(text)
    if matter and (stated := _STATED_TITLE.search(matter[0])):
        heading: str | None = stated[1].strip().strip("\"'")
    else:
        heading = leading_heading(text[matter.end() :] if matter else text)
    return Reading([Document(name, title_or_name(heading, name), text)])
