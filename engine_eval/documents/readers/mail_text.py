"""Decodes the headers and the text of mail. A charset's label means what it does in a browser."""

import binascii
import re
from contextlib import suppress
from email.message import Message
from email.policy import Compat32

from engine_eval import _native
from engine_eval.documents.readers.pages import as_mhtml, page_of, title_and_text
from engine_eval.documents.readers.text import text_of, with_plain_line_ends

_ENCODED_WORD = re.compile(rb"=\?([^?\s*]*)(?:\*[\w-]*)?\?([BbQq])\?([^?]*)\?=")


class _RawHeaders(Compat32):
    """Gives each header as it was written.

    The newer policy decodes by Python's charset names, and is much slower.
    """

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


RAW_HEADERS = _RawHeaders()


def decode(data: bytes, label: str | None) -> str:
    """The text. A label that is missing or unknown means UTF-8, as it does for a page."""
    text = _native.decode_text(data, _raw(label or "utf-8"))
    if text is not None:
        return text
    # Mail also has charsets that the web has dropped or spells otherwise, such as UTF-7 and cp932.
    with suppress(LookupError, ValueError):
        return data.decode(label or "", "replace").encode(errors="replace").decode()
    return decode(data, None)


def payload(part: Message) -> bytes:
    """A part's content, with its transfer encoding undone."""
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def part_text(part: Message) -> str:
    """The text of a plain or HTML part, with the marks of `building.either`."""
    data, label = payload(part), part.get_content_charset()
    if part.get_content_type() == "text/html":
        # With no label, the page's own meta tag decides.
        html = (
            page_of(data, label)
            if is_browser_label(label) or not label
            else as_mhtml(decode(data, label).encode())
        )
        return title_and_text(html)[1]
    text = with_plain_line_ends(decode(data, label)) if label else text_of(data.replace(b"\0", b""))
    return _unflowed(text) if str(part.get_param("delsp")).lower() == "yes" else text


def _unflowed(text: str) -> str:
    """In flowed text with DelSp, the space before a line end was added to break a long word."""
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        words = line.lstrip(">")
        depth = len(line) - len(words)
        if depth == open_depth:
            pieces[-1] = pieces[-1][:-1]
            pieces.append(words.removeprefix(" "))
        else:
            pieces += ["\n", line]
        open_depth = depth if words.removeprefix(" ").endswith(" ") and words != "-- " else None
    return "".join(pieces[1:])


def is_browser_label(label: str | None) -> bool:
    """Whether a browser decodes this charset."""
    return _native.decode_text(b"", _raw(label or "")) is not None


def header_text(value: str, label: str | None = None) -> str:
    """A header's value on one line.

    Raw bytes in it are UTF-8 if they can be, or else in the body's charset `label`.
    """
    data = _raw(value)
    # Each stretch of bytes with its label, which is None outside an encoded word.
    stretches: list[tuple[bytearray, str | None]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(data):
        between, position = data[position : word.start()], word.end()
        if between.strip():
            stretches.append((bytearray(between), None))
        charset, content = word[1].decode("ascii", "replace").lower(), _word_bytes(word)
        # Some programs split a character between two words. ISO-2022 words stand alone, each with
        # its own escapes.
        if stretches and stretches[-1][1] == charset and "2022" not in charset:
            stretches[-1][0].extend(content)
        else:
            stretches.append((bytearray(content), charset))
    stretches.append((bytearray(data[position:]), None))
    texts = (
        _unlabelled(bytes(raw), label) if own is None else decode(bytes(raw), own)
        for raw, own in stretches
    )
    return " ".join("".join(texts).split())


def file_name(part: Message) -> str | None:
    """The name that an attachment was sent under, without any folder."""
    given = part.get_param("filename", header="content-disposition") or part.get_param("name")
    if isinstance(given, tuple):
        label, _, value = given
        name = header_text(decode(value.encode("latin-1", "surrogateescape"), label))
    else:
        name = header_text(given or "", part.get_content_charset())
    return name.replace("\\", "/").rpartition("/")[2] or None


def _raw(value: str) -> bytes:
    return value.encode("utf-8", "surrogateescape")


def _unlabelled(data: bytes, label: str | None) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return decode(data, label)


def _word_bytes(word: re.Match[bytes]) -> bytes:
    if word[2].lower() == b"q":
        return binascii.a2b_qp(word[3], header=True)
    try:
        return binascii.a2b_base64(word[3] + b"==")
    except binascii.Error:
        return word[0]
