"""Reads Word documents, as they look with every tracked change accepted.

python-docx is not used, because it opens no Strict file and leaves out notes, text boxes and tracked insertions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO
from xml.etree.ElementTree import Element

from engine_eval.documents.building import TextBuilder, row_line
from engine_eval.documents.model import Reading, Unread
from engine_eval.documents.readers.drawings import linked_drawing_lines, one_alternative
from engine_eval.documents.readers.package import Package, attribute, local

# Deleted and moved text, formatting, and the reading that is set above an East Asian word.
_LEFT_OUT = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Word's two, and those that pandoc and LibreOffice use. A style's name is stored in English, and its id is not.
_QUOTE_STYLES = {"quote", "intensequote", "blocktext", "quotations", "blockquotation"}
_OFF = ("0", "false", "off")


@dataclass(frozen=True)
class _Line:
    text: str
    style: str | None = None


def read_docx(name: str, file: IO[bytes]) -> Reading:
    """The body, and then diagrams, footnotes, endnotes, headers and footers."""
    package = Package(file)
    main, root = package.main_part("document", "word/document.xml")
    quote_styles = _quote_styles(package, main)
    text = TextBuilder()
    quotes = []
    for line in _Story().lines(root):
        start, end = text.add(line.text)
        if start < end and (line.style or "").lower() in quote_styles:
            quotes.append((start, end))
    for drawn in linked_drawing_lines(package, main):
        text.add(drawn, "diagram")
    for kind in ("footnote", "endnote"):
        for number, note in enumerate(_notes(package, main, root, kind), 1):
            text.add(_Story().text(note).strip(), f"{kind} {number}")
    for kind in ("header", "footer"):
        # Each section has its own, and most are alike.
        for distinct in dict.fromkeys(_Story().text(part) for part in package.related(main, kind)):
            text.add(distinct, kind)
    unread = []
    if root.find(".//{*}altChunk") is not None:
        unread.append(
            Unread(
                name,
                "Word has not merged it in yet; open and save the document",
                "an embedded file",
            )
        )
    reading = text.reading(name, unread)
    reading.documents = [
        replace(document, block_quotes=tuple(quotes)) for document in reading.documents
    ]
    return reading


def _notes(package: Package, main: str, body: Element, kind: str) -> list[Element]:
    """The footnotes or endnotes in the order of their references, less those whose reference was deleted."""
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


def _quote_styles(package: Package, main: str) -> set[str]:
    """The ids, in lower case, of the styles for quotations and of those based directly on them."""
    styles = [
        style for root in package.related(main, "styles") for style in root.iterfind("{*}style")
    ]

    def ids_where(child: str, values: set[str]) -> set[str]:
        found = set()
        for style in styles:
            value = attribute(style.find(f"{{*}}{child}"), "val") or ""
            if value.replace(" ", "").lower() in values:
                found.add((attribute(style, "styleId") or "").lower())
        return found

    named = _QUOTE_STYLES | ids_where("name", _QUOTE_STYLES)
    return named | ids_where("basedOn", named)


class _Story:
    """One flow of text: the body, a note, a header or a text box."""

    def __init__(self) -> None:
        # For each field that is open, whether its code has ended and its result begun.
        self._fields: list[bool] = []

    def text(self, element: Element) -> str:
        return "\n".join(line.text for line in self.lines(element) if line.text.strip())

    def lines(self, element: Element) -> Iterator[_Line]:
        """A line for each paragraph and table row. A text box follows its paragraph, so that it splits no sentence."""
        pieces: list[str] = []
        for child in element:
            name = local(child)
            if name == "p":
                boxes: list[Element] = []
                self._collect(child, pieces, boxes)
                # A paragraph whose mark was deleted runs on into the next.
                if not _has_deleted_mark(child):
                    yield _Line("".join(pieces), attribute(child.find("{*}pPr/{*}pStyle"), "val"))
                    pieces = []
                for box in boxes:
                    yield from _Story().lines(box)
            elif name == "tr":
                if child.find("{*}trPr/{*}del") is None:
                    yield _Line(row_line(map(self.text, _cells(child))))
            elif name not in _LEFT_OUT:
                yield from self.lines(
                    one_alternative(child) if name == "AlternateContent" else child
                )
        if pieces:
            yield _Line("".join(pieces))

    def _collect(self, element: Element, pieces: list[str], boxes: list[Element]) -> None:
        for child in element:
            name = local(child)
            if name in _LEFT_OUT or (name == "r" and _is_hidden(child)):
                continue
            if name == "t" or name in _CHARACTERS:
                if all(self._fields):
                    pieces.append(_CHARACTERS.get(name) or child.text or "")
            elif name == "fldChar":
                self._follow_field(attribute(child, "fldCharType"))
            elif name == "txbxContent":
                boxes.append(child)
            else:
                self._collect(
                    one_alternative(child) if name == "AlternateContent" else child, pieces, boxes
                )

    def _follow_field(self, step: str | None) -> None:
        if step == "begin":
            self._fields.append(False)
        elif step == "separate" and self._fields:
            self._fields[-1] = True
        elif step == "end" and self._fields:
            self._fields.pop()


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


def _is_hidden(run: Element) -> bool:
    hidden = run.find("{*}rPr/{*}vanish")
    # The ends of a field are followed even where they are hidden.
    return (
        hidden is not None
        and attribute(hidden, "val") not in _OFF
        and run.find("{*}fldChar") is None
    )
