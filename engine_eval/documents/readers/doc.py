"""Reads documents in the format of Word 97, as they look with every tracked change accepted."""

import re
from collections.abc import Iterator
from typing import IO

from olefile import OleFileIO

from engine_eval.documents.building import TextBuilder, row_line, struck
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers import doc_file
from engine_eval.documents.readers.doc_file import DocFile, Look
from engine_eval.documents.readers.embedded import add_recorded
from engine_eval.documents.readers.numbering import labelled, note_mark
from engine_eval.documents.readers.rtf import read_rtf
from engine_eval.documents.readers.word_fields import Fields
from engine_eval.documents.typography import LEAST_SHIFT, OBJECT, as_set

_FIELD_STEPS = {"\x13": "begin", "\x14": "separate", "\x15": "end"}
_CELL_END, _NOTE_MARK, _PICTURE = "\x07", "\x02", "\x01"
_CONTROLS = {"\t": "\t", "\x0b": "\n", "\x0c": "\n", "\x0e": "\n", "\x1e": "-"}
_OBJECT_SWITCHES = {0x080A, 0x0856}


def read_doc(name: str, file: IO[bytes]) -> Reading:
    """The body, and then notes, headers and footers, comments and text boxes."""
    is_rtf = file.read(1) == b"{"
    file.seek(0)
    if is_rtf:
        return read_rtf(name, file)
    streams = OleFileIO(file)
    if not streams.exists("WordDocument"):
        raise Unreadable("it has the wrong extension, or is encrypted: it holds no Word document")
    main = streams.openstream("WordDocument").read()
    document = DocFile(main, streams.openstream(doc_file.table_stream(main)).read())
    text = TextBuilder(name)
    for kind, spans in document.stories():
        texts = ["\n".join(filter(str.strip, _lines(document, kind, *span))) for span in spans]
        if kind in ("footnote", "endnote", "comment"):
            text.add_numbered(kind, texts)
            continue
        for distinct in dict.fromkeys(texts):
            text.add(distinct, {"body": None, "header": "header or footer"}.get(kind, kind))
    add_recorded(text, main, streams.openstream("Data").read() if streams.exists("Data") else b"")
    text.lacks_objects(len({path[1] for path in streams.listdir() if path[0] == "ObjectPool"}))
    return text.reading()


def _lines(document: DocFile, story: str, start: int, end: int) -> Iterator[str]:
    """A line for each paragraph and table row."""
    fields, notes = Fields(), 0
    pieces: list[str] = []
    cell: list[str] = []
    cells: list[str] = []
    for run, look, paragraph in document.runs(start, end):
        is_shown = not look[doc_file.HIDDEN] and not look[doc_file.DELETED]
        for token in re.findall(r"[^\0-\x1f]+|[\0-\x1f]", run):
            if token in _FIELD_STEPS:
                symbol = fields.follow(_FIELD_STEPS[token])
                pieces.append(symbol if is_shown else "")
            elif fields.in_code:
                fields.add_code(token)
            elif token == _CELL_END and paragraph.get(doc_file.ENDS_ROW):
                yield row_line(cells)
                cells = []
            elif token == _CELL_END or (token == "\r" and is_shown):
                cell.append(labelled(document.next_label(paragraph), "".join(pieces)))
                pieces = []
                if token == _CELL_END:
                    cells, cell = [*cells, " ".join(cell)], []
                elif not paragraph.get(doc_file.IN_TABLE):
                    yield from filter(None, [row_line(cells), *cell])
                    cells, cell = [], []
            elif is_shown and token == _NOTE_MARK and story == "body":
                notes += 1
                pieces.append(note_mark(notes))
            elif is_shown:
                pieces.append(_as_set(token, look, document.fonts))
    yield from (row_line(cells), *cell, "".join(pieces))


def _as_set(text: str, look: Look, fonts: list[str]) -> str:
    if text < " ":
        return (
            OBJECT
            if text == _PICTURE and _OBJECT_SWITCHES & look.keys()
            else _CONTROLS.get(text, "")
        )
    font = look.get(doc_file.FONT, len(fonts))
    if doc_file.SYMBOL in look:
        code, font = divmod(look[doc_file.SYMBOL], 2**16)
        text = chr(code) * len(text)
    moved = (look.get(doc_file.POSITION, 0) + 2**15) % 2**16 - 2**15
    shift = {1: 1, 2: -1}.get(look.get(doc_file.SHIFT, 0)) or moved * (abs(moved) >= LEAST_SHIFT)
    shown = as_set(text, shift, fonts[font] if font < len(fonts) else None)
    return struck(shown) if look[doc_file.STRUCK] or look[doc_file.STRUCK_TWICE] else shown
