"""Reads presentations in the format of PowerPoint 97.

office-oxide gives the slides. It leaves out the speaker's notes, which are read from the records.
"""

import struct
from collections.abc import Iterator
from typing import IO, Any

import office_oxide
from olefile import OleFileIO

from engine_eval.documents.building import TextBuilder, row_line
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.embedded import add_recorded
from engine_eval.documents.readers.package import ENCRYPTED
from engine_eval.documents.typography import as_set

_SHIFTS = {"superscript": 1, "subscript": -1}
# The types of record, from Microsoft's specification [MS-PPT].
_DOCUMENT, _NOTES, _NOTES_OWNER, _SLIDE_LIST, _SLIDE_ENTRY = 1000, 1008, 1009, 4080, 1011
_TEXT_ENCODINGS = {4000: "utf-16-le", 4008: "latin-1"}
_OBJECT = 4113


def read_ppt(name: str, file: IO[bytes]) -> Reading:
    """Each slide's text, and then its notes."""
    data = file.read()
    streams = OleFileIO(file)
    if streams.exists("EncryptedSummary") or streams.exists("EncryptedPackage"):
        raise Unreadable(ENCRYPTED)
    records = memoryview(streams.openstream("PowerPoint Document").read())
    notes, text = _notes(records), TextBuilder(name)
    slides = office_oxide.Document.from_bytes(data, "ppt").to_ir()["sections"]
    for number, slide in enumerate(slides, 1):
        text.add(_text(slide["elements"]), f"slide {number}")
        text.add(notes.get(number, ""), f"slide {number}, notes")
    if streams.exists("Pictures"):
        add_recorded(text, streams.openstream("Pictures").read())
    text.lacks_objects(sum(kind == _OBJECT for kind, _, _ in _records(records)))
    return text.reading()


def _text(node: Any) -> str:
    """The text of any part of the library's tree."""
    if isinstance(node, list):
        is_inline = any(each.get("type") == "text" for each in node)
        return "".join(map(_text, node)) if is_inline else "\n".join(filter(None, map(_text, node)))
    if node.get("type") == "text":
        return as_set(
            node["text"], _SHIFTS.get(node.get("vertical_align"), 0), node.get("font_name")
        )
    if "cells" in node:
        return row_line(map(_text, node["cells"]))
    inner = (node.get(key) for key in ("content", "rows", "items", "nested"))
    return "\n" if node.get("type") == "line_break" else "\n".join(map(_text, filter(None, inner)))


def _records(data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """The type, flags and body of each record."""
    at = 0
    while at + 8 <= len(data):
        flags, kind, size = struct.unpack_from("<HHI", data, at)
        yield kind, flags, data[at + 8 : at + 8 + size]
        at += 8 + size


def _atoms(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    for kind, flags, body in _records(data):
        yield from _atoms(body) if flags & 0xF == 0xF else [(kind, body)]


def _notes(records: memoryview) -> dict[int, str]:
    """By the slide's number. A later record replaces an earlier one."""
    slides: list[bytes] = []
    by_slide = {}
    for kind, _, body in _records(records):
        if kind == _DOCUMENT:
            lists = (
                each for kind, flags, each in _records(body) if (kind, flags) == (_SLIDE_LIST, 0xF)
            )
            slides = [
                bytes(atom[12:16])
                for each in lists
                for kind, atom in _atoms(each)
                if kind == _SLIDE_ENTRY
            ]
        elif kind == _NOTES:
            atoms = list(_atoms(body))
            texts = (
                str(atom, _TEXT_ENCODINGS[kind], "replace")
                for kind, atom in atoms
                if kind in _TEXT_ENCODINGS
            )
            # A page's number or date is stored as a star.
            words = "\n".join(each for each in texts if each != "*")
            by_slide[bytes(dict(atoms).get(_NOTES_OWNER, b"")[:4])] = words.replace(
                "\r", "\n"
            ).replace("\v", "\n")
    return {number: by_slide.get(slide, "") for number, slide in enumerate(slides, 1)}
