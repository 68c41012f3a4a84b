"""Reads web pages, saved as HTML or MHTML, into their Extracted Text as their styles show it."""

import re
from dataclasses import replace
from typing import IO

from engine_eval import _native
from engine_eval.documents.building import title_or_name, unmarked
from engine_eval.documents.model import ReadDocument, Reading, Unreadable
from engine_eval.documents.readers.page_styles import BLOCK_QUOTE, as_displayed
from engine_eval.documents.readers.text import text_of

_STATED_CHARSET = re.compile(rb"(?i)<meta\s[^<>]*charset")
_LABEL = re.compile(r"[\w.:-]+", re.ASCII)


def as_mhtml(html: bytes, charset: str | None = None) -> bytes:
    """A MIME file whose one part is this page. `charset` is the label that came with it."""
    parameter = f"; charset={charset}" if charset and _LABEL.fullmatch(charset) else ""
    return f"Content-Type: text/html{parameter}\r\n\r\n".encode() + html


def page_of(html: bytes, charset: str | None = None) -> bytes:
    """As `as_mhtml`. A page that has no label at all is decoded as any text is."""
    if charset or _STATED_CHARSET.search(html):
        return as_mhtml(html, charset)
    return as_mhtml(text_of(html).encode(), "utf-8")


def title_and_text(mhtml: bytes, style_sheet: str = "") -> tuple[str, str]:
    """A page's title, and its text with the marks of `building.either`."""
    try:
        title, text = _native.extract_text(mhtml)
        frames = [part.text for part in _native.read_html_parts(mhtml)]
    except _native.MhtmlError as error:
        raise Unreadable(str(error)) from None
    displayed = [as_displayed(frame, style_sheet) for frame in frames]
    if any(displayed):
        pages = (shown or frame for shown, frame in zip(displayed, frames, strict=True))
        texts = (_native.extract_text(as_mhtml(page.encode(), "utf-8"))[1] for page in pages)
        text = "\n".join(filter(None, texts))
    return title, text


def read_html(name: str, file: IO[bytes]) -> Reading:
    """A page saved as HTML."""
    return read_page(name, page_of(file.read()))


def read_mhtml(name: str, file: IO[bytes]) -> Reading:
    """A page saved as MHTML."""
    return read_page(name, file.read())


def read_page(name: str, mhtml: bytes) -> Reading:
    """The page in a MIME file."""
    title, marked = title_and_text(mhtml)
    return Reading([marked_document(name, title_or_name(title, name), marked)])


def marked_document(name: str, title: str, marked: str) -> ReadDocument:
    """A document from text that may hold a page's marks."""
    text, variants = unmarked(marked)
    return with_block_quotes(ReadDocument(name, title, text, variants=tuple(variants)))


def with_block_quotes(document: ReadDocument) -> ReadDocument:
    """Turns the variants that only mark a block quote into the document's block quotes."""
    quotes: list[tuple[int, int]] = []
    kept, last = [], None
    for variant in document.variants:
        if variant.kind.startswith(BLOCK_QUOTE):
            quotes.append((quotes.pop()[0] if variant.kind == last else variant.start, variant.end))
            last = variant.kind
        else:
            kept.append(variant)
    return replace(document, variants=tuple(kept), block_quotes=tuple(quotes))
