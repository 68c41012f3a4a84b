"""Reads Word documents, as they look with every tracked change accepted.

Each library that was tried loses a symbol, a power, a list's number or an equation, or shows hidden
text. `benches/test_office.py` has a document with all of them.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import Element

from engine_eval.documents.building import TextBuilder, row_line, struck
from engine_eval.documents.model import Reading
from engine_eval.documents.readers.docx_styles import OFF, Look, WordStyles, own_look, value_of
from engine_eval.documents.readers.drawings import linked_drawing_lines, one_alternative
from engine_eval.documents.readers.embedded import add_packaged
from engine_eval.documents.readers.equations import equation_text
from engine_eval.documents.readers.numbering import labelled, note_mark, numeral
from engine_eval.documents.readers.package import Package, attribute, local
from engine_eval.documents.readers.word_fields import Fields
from engine_eval.documents.typography import LEAST_SHIFT, OBJECT, as_set

# Deleted and moved text, formatting, and the reading that is set above an East Asian word.
_LEFT_OUT = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {
    "tab": "\t",
    "ptab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "OLEObject": OBJECT,
}
_SHIFTS = {"superscript": 1, "subscript": -1}


@dataclass(frozen=True)
class _Line:
    text: str
    is_quotation: bool = False


def read_docx(name: str, file: IO[bytes]) -> Reading:
    """The body, and then diagrams, footnotes, endnotes, comments, headers and footers."""
    package = Package(file)
    main, root = package.main_part("document", "word/document.xml")
    styles, text = WordStyles(package, main), TextBuilder(name)
    for line in _Story(styles).lines(root):
        (text.add_quotation if line.is_quotation else text.add)(line.text)
    for drawn in linked_drawing_lines(package, main):
        text.add(drawn, "diagram")
    for kind in ("footnote", "endnote", "comment"):
        text.add_numbered(kind, map(_Story(styles).text, _notes(package, main, root, kind)))
    for kind in ("header", "footer"):
        # Each section has its own, and most are alike.
        for distinct in dict.fromkeys(map(_Story(styles).text, package.related(main, kind))):
            text.add(distinct, kind)
    if root.find(".//{*}altChunk") is not None:
        text.lacks("an embedded file", "Word has not merged it in yet; open and save the document")
    add_packaged(text, package)
    return text.reading()


def _notes(package: Package, main: str, body: Element, kind: str) -> list[Element]:
    """Those of one kind in the order of their references, less any whose reference was deleted."""
    notes = {
        attribute(note, "id"): note
        for root in package.related(main, f"{kind}s")
        for note in root
        if attribute(note, "type") in (None, "normal")
    }
    if not notes:
        return []
    cited = [attribute(mark, "id") for mark in body.iterfind(f".//{{*}}{kind}Reference")]
    deleted = {
        attribute(mark, "id") for mark in body.iterfind(f".//{{*}}del//{{*}}{kind}Reference")
    }
    return [
        notes[key] for key in dict.fromkeys([*cited, *notes]) if key in notes and key not in deleted
    ]


@dataclass
class _Story:
    """One flow of text: the body, a note, a header or a text box."""

    styles: WordStyles
    fields: Fields = field(default_factory=Fields)
    references: Counter[str] = field(default_factory=Counter)

    def text(self, element: Element) -> str:
        return "\n".join(line.text for line in self.lines(element) if line.text.strip())

    def lines(self, element: Element) -> Iterator[_Line]:
        """A line for each paragraph and table row. A text box follows its paragraph."""
        pieces: list[str] = []
        for child in element:
            name = local(child)
            if name == "p":
                own = own_look(child.find("{*}pPr"))
                look = self.styles.look(own.get("pStyle")) | own
                boxes: list[Element] = []
                self._collect(child, look, pieces, boxes)
                # A paragraph whose mark was deleted runs on into the next.
                if not _has_deleted_mark(child):
                    words = "".join(pieces)
                    mark = look | own_look(child.find("{*}pPr/{*}rPr"))
                    label = self.styles.next_label(look) if words or not _is_hidden(mark) else ""
                    yield _Line(labelled(label, words), "quote" in look)
                    pieces = []
                for box in boxes:
                    yield from _Story(self.styles).lines(box)
            elif name == "tr":
                if child.find("{*}trPr/{*}del") is None:
                    yield _Line(row_line(map(self.text, _cells(child))))
            elif name not in _LEFT_OUT:
                yield from self.lines(
                    one_alternative(child) if name == "AlternateContent" else child
                )
        if pieces:
            yield _Line("".join(pieces))

    def _collect(
        self, element: Element, look: Look, pieces: list[str], boxes: list[Element]
    ) -> None:
        for child in element:
            name = local(child)
            if name == "r":
                own = own_look(child.find("{*}rPr"))
                self._collect(
                    child, look | self.styles.look(own.get("rStyle")) | own, pieces, boxes
                )
            elif name == "fldChar":
                # The ends of a field are followed even where they are hidden.
                symbol = self.fields.follow(attribute(child, "fldCharType"))
                pieces.append("" if _is_hidden(look) else symbol + _form_value(child))
            elif name == "instrText":
                self.fields.add_code(child.text or "")
            elif name in _LEFT_OUT or (local(element) == "r" and _is_hidden(look)):
                continue
            elif (shown := self._shown(child, name, look)) is not None:
                is_struck = any(look.get(line, "0") not in OFF for line in ("strike", "dstrike"))
                pieces.append("" if self.fields.in_code else struck(shown) if is_struck else shown)
            elif name == "txbxContent":
                boxes.append(child)
            else:
                inner = one_alternative(child) if name == "AlternateContent" else child
                self._collect(inner, look, pieces, boxes)

    def _shown(self, element: Element, name: str, look: Look) -> str | None:
        """The text of an element that has no runs of its own."""
        if name == "t":
            return as_set(element.text or "", _shift(look), look.get("rFonts"))
        if name == "sym":
            symbol = chr(int(attribute(element, "char") or "FFFD", 16))
            return as_set(symbol, _shift(look), attribute(element, "font"))
        if name in ("oMath", "oMathPara"):
            return equation_text(element)
        if name in ("footnoteReference", "endnoteReference"):
            self.references[name] += 1
            return note_mark(numeral(self.references[name], "1" if name[0] == "f" else "i"))
        return _CHARACTERS.get(name)


def _form_value(field_start: Element) -> str:
    """What a form's list or tick box shows. Such a field has no result to hold it."""
    if (choices := field_start.find("{*}ffData/{*}ddList")) is not None:
        entries = [attribute(each, "val") or "" for each in choices.iterfind("{*}listEntry")]
        chosen = int(value_of(choices, "result") or value_of(choices, "default") or 0)
        return "".join(entries[chosen : chosen + 1])
    if (box := field_start.find("{*}ffData/{*}checkBox")) is not None:
        states = [*box.iterfind("{*}checked"), *box.iterfind("{*}default")]
        return "☒" if states and attribute(states[0], "val") not in OFF else "☐"
    return ""


def _cells(row: Element) -> Iterator[Element]:
    """A cell may be wrapped, in a content control for one."""
    for child in row:
        if local(child) == "tc":
            yield child
        else:
            yield from _cells(child)


def _has_deleted_mark(paragraph: Element) -> bool:
    return any(
        local(change) in ("del", "moveFrom") for change in paragraph.iterfind("{*}pPr/{*}rPr/*")
    )


def _is_hidden(look: Look) -> bool:
    return look.get("vanish", "0") not in OFF


def _shift(look: Look) -> int:
    position = look.get("position", "")
    moved = int(position) if position.removeprefix("-").isdecimal() else 0
    return _SHIFTS.get(look.get("vertAlign", "")) or (moved if abs(moved) >= LEAST_SHIFT else 0)
