"""Reads web pages, saved as HTML or MHTML, into their Extracted Text."""

import re
from typing import IO

from engine_eval import _native
from engine_eval.documents.building import title_or_name
from engine_eval.documents.model import Document, Reading, Unreadable

# Unicode keeps these two for a program's own use.
_OPENS, _CLOSES = "\ufdd0", "\ufdd1"
_QUOTE_TAG = re.compile(r"(?i)<(/?)blockquote(?=[\s/>])")
_MARK = re.compile(f"([{_OPENS}{_CLOSES}])")
_LABEL = re.compile(r"[\w.:-]+", re.ASCII)


def as_mhtml(html: bytes, charset: str | None = None) -> bytes:
    """A MIME file whose one part is this page. `charset` is the label that came with it."""
    parameter = f"; charset={charset}" if charset and _LABEL.fullmatch(charset) else ""
    return f"Content-Type: text/html{parameter}\r\n\r\n".encode() + html


def title_and_text(mhtml: bytes) -> tuple[str, str]:
    """A page's title and Extracted Text."""
    try:
        return _native.extract_text(mhtml)
    except _native.MhtmlError as error:
        raise Unreadable(str(error)) from None


def read_html(name: str, file: IO[bytes]) -> Reading:
    """A page saved as HTML."""
    return read_page(name, as_mhtml(file.read()))


def read_mhtml(name: str, file: IO[bytes]) -> Reading:
    """A page saved as MHTML."""
    return read_page(name, file.read())


def read_page(name: str, mhtml: bytes) -> Reading:
    """The page in a MIME file, with its block quotes."""
    title, text = title_and_text(mhtml)
    return Reading(
        [Document(name, title_or_name(title, name), text, block_quotes=_block_quotes(mhtml, text))]
    )


def _block_quotes(mhtml: bytes, text: str) -> tuple[tuple[int, int], ...]:
    """The outermost ones. The page is extracted again with a mark before each tag, and the two texts are lined up."""
    frames = [part.text for part in _native.read_html_parts(mhtml)]
    if not any(map(_QUOTE_TAG.search, frames)):
        return ()
    quotes: list[tuple[int, int]] = []
    position = 0
    for html in frames:
        marked = _QUOTE_TAG.sub(lambda tag: (_CLOSES if tag[1] else _OPENS) + tag[0], html)
        _, marked_text = title_and_text(as_mhtml(marked.encode(), "utf-8"))
        depth, is_new = 0, True
        for piece in map(str.strip, _MARK.split(marked_text)):
            if piece == _OPENS:
                is_new = is_new or depth == 0
                depth += 1
            elif piece == _CLOSES:
                depth = max(depth - 1, 0)
            elif piece:
                start = text.find(piece, position)
                if start < 0:
                    # A tag that is shown as text, as in a textarea, can leave the two texts out of step.
                    return tuple(quotes)
                position = start + len(piece)
                if depth:
                    quotes.append((start if is_new else quotes.pop()[0], position))
                    is_new = False
    return tuple(quotes)
