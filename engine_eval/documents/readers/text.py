"""Reads plain text and Markdown."""

import re
from typing import IO, Literal

from engine_eval.documents.building import title_or_name
from engine_eval.documents.model import ReadDocument, Reading, Unreadable

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TEXT_SAMPLE = 100
_MARKUPS: dict[str, Literal["rst", "xml"]] = {"rst": "rst", "xml": "xml"}
_HEADING = re.compile(r"\s*# +(.+)")
_STATED_TITLE = re.compile(r"(?im)^title:[ \t]+([^\s>|].*)")


def text_of(data: bytes) -> str:
    """Text that has no label. Any line end reads as "\\n"."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        import chardet

        # The encodings of old systems are left out: a short text would often be taken for one.
        found = chardet.detect(
            data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data)
        )
        text = data.decode(found["encoding"] or "cp1252", "replace")
    if "\0" in text[:_TEXT_SAMPLE]:
        raise Unreadable("it is not text (it has NUL bytes); save it as UTF-8")
    return with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    """The text with each CRLF or CR as "\\n"."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def leading_heading(markdown: str) -> str | None:
    """The heading of the first level that the text starts with."""
    found = _HEADING.match(markdown)
    return found[1] if found else None


def read_plain(name: str, file: IO[bytes]) -> Reading:
    """A text file, whole."""
    markup = _MARKUPS.get(name.rpartition(".")[2].lower())
    return Reading(
        [ReadDocument(name, title_or_name(None, name), text_of(file.read()), markup=markup)]
    )


def read_markdown(name: str, file: IO[bytes]) -> Reading:
    """A Markdown file as it was typed, front matter included."""
    text = text_of(file.read())
    matter = FRONT_MATTER.match(text)
    if matter and (stated := _STATED_TITLE.search(matter[0])):
        heading: str | None = stated[1].strip().strip("\"'")
    else:
        heading = leading_heading(text[matter.end() :] if matter else text)
    return Reading([ReadDocument(name, title_or_name(heading, name), text, markup="markdown")])
