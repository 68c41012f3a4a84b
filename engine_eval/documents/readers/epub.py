"""Reads EPUB books."""

import posixpath
from dataclasses import replace
from typing import IO
from urllib.parse import unquote

from engine_eval.documents.building import TextBuilder, title_or_name
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.embedded import add_packaged
from engine_eval.documents.readers.package import Package
from engine_eval.documents.readers.pages import page_of, title_and_text, with_block_quotes
from engine_eval.documents.readers.text import text_of

_CONTAINER, _ENCRYPTION = "meta-inf/container.xml", "meta-inf/encryption.xml"


def read_epub(name: str, file: IO[bytes]) -> Reading:
    """Each section, in the order in which the book is read."""
    package, text = Package(file), TextBuilder(name)
    root = package.xml(_CONTAINER).find(".//{*}rootfile") if _CONTAINER in package.parts else None
    if root is None:
        raise Unreadable("it has the wrong extension, or is damaged: the archive holds no book")
    path = root.get("full-path", "")
    book = package.xml(path)
    parts = {
        item.get("id"): _part(posixpath.dirname(path), item.get("href", ""))
        for item in book.iterfind("{*}manifest/*")
    }
    present, locked = set(package.parts), _encrypted(package)
    sheets = (part for part in package.parts if part.endswith(".css") and part not in locked)
    style_sheet = "\n".join(text_of(package.read(part)) for part in sheets)
    order = dict.fromkeys(parts.get(item.get("idref")) for item in book.iterfind("{*}spine/*"))
    for number, part in enumerate(order, 1):
        if part in locked:
            text.lacks(f"section {number}", "it is encrypted")
        elif part is None or part not in present:
            text.lacks(f"section {number}", "the archive lacks it")
        else:
            page = page_of(package.read(part))
            text.add(title_and_text(page, style_sheet)[1], f"section {number}")
    add_packaged(text, package)
    reading = text.reading()
    title = title_or_name(book.findtext("{*}metadata/{*}title"), name)
    reading.documents = [
        replace(with_block_quotes(each), title=title) for each in reading.documents
    ]
    return reading


def _part(folder: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(address))).lower()


def _encrypted(package: Package) -> set[str]:
    if _ENCRYPTION not in package.parts:
        return set()
    listed = package.xml(_ENCRYPTION).iterfind(".//{*}CipherReference")
    return {_part("", each.get("URI", "")) for each in listed}
