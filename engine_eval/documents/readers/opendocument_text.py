"""The text of OpenDocument's paragraphs, lists and tables, as its styles show it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from engine_eval.documents.building import row_line, struck
from engine_eval.documents.model import Unreadable
from engine_eval.documents.readers.equations import equation_text
from engine_eval.documents.readers.numbering import Level, ListCounter, labelled, note_mark
from engine_eval.documents.readers.package import ENCRYPTED, Package, attribute, local
from engine_eval.documents.typography import as_set

CONTENT = "content.xml"
_MANIFEST, _STYLES = "meta-inf/manifest.xml", "styles.xml"
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
# Deleted text, a picture's description, who wrote a comment and when, and what a program works out.
_LEFT_OUT = {
    *("tracked-changes", "ruby-text", "desc", "binary-data", "creator", "date-string"),
    *("creator-initials", "number", "notes", "forms", "script", "scripts"),
}
_QUOTE_STYLES = ("Quotations", "Block_20_Quotation", "Quote")
_MAX_BASES, _MAX_REPEATS = 30, 64
# The value of each property that matters here, by its attribute's name.
_Look = dict[str, str]
# The counter, the style and the depth of the list that an element is in.
_InList = tuple[ListCounter, str | None, int]


def opened(package: Package) -> "TextFlow":
    """Refuses a file that is encrypted or has no content."""
    if (
        _MANIFEST in package.parts
        and package.xml(_MANIFEST).find(".//{*}encryption-data") is not None
    ):
        raise Unreadable(ENCRYPTED)
    if CONTENT not in package.parts:
        raise Unreadable("it has the wrong extension, or is damaged: the archive has no content")
    return TextFlow(package)


class TextFlow:
    """Reads the elements of one file. Notes and comments are set aside in `asides`, by kind."""

    def __init__(self, package: Package) -> None:
        self.asides: defaultdict[str, list[str]] = defaultdict(list)
        self._package = package
        self._styles: dict[tuple[str | None, str | None], Element] = {}
        self._fonts: dict[str | None, str | None] = {}
        self._levels: dict[str | None, dict[int, Level]] = {}
        self._looks: dict[tuple[str, str | None], _Look] = {}
        # By a list's id, and by its style for the latest list that has it.
        self._counters: dict[str | None, ListCounter] = {}
        self._outline = ListCounter()
        self.shared = package.xml(_STYLES) if _STYLES in package.parts else Element("none")
        self.learn_styles(self.shared)

    def learn_styles(self, root: Element) -> None:
        """Takes in the fonts and styles below an element. They replace any of the same name."""
        for each in root.iter():
            name = local(each)
            if name == "style":
                self._styles[attribute(each, "family"), attribute(each, "name")] = each
            elif name == "font-face":
                self._fonts[attribute(each, "name")] = attribute(each, "font-family")
            elif name in ("list-style", "outline-style"):
                key = attribute(each, "name") if name == "list-style" else name
                self._levels[key] = dict(
                    _level(level) for level in each if attribute(level, "level")
                )
        self._looks.clear()

    def look(self, family: str, element: Element) -> _Look:
        """What the element's style sets, with those that it is based on."""
        name = attribute(element, "style-name")
        key = (family, name)
        if key not in self._looks:
            look: _Look = {}
            for _ in range(_MAX_BASES):
                if name in _QUOTE_STYLES:
                    look["quote"] = "true"
                if (style := self._styles.get((family, name))) is None:
                    break
                own = {at.rpartition("}")[2]: value for each in style for at, value in each.items()}
                if "font-name" in own:
                    own["font-family"] = self._fonts.get(own["font-name"]) or own["font-name"]
                look, name = own | look, attribute(style, "parent-style-name")
            self._looks[key] = look
        return self._looks[key]

    def text(self, element: Element) -> str:
        """All of the lines in an element."""
        return "\n".join(line for line, _ in self.lines(element) if line.strip())

    def lines(self, element: Element, in_list: _InList | None = None) -> Iterator[tuple[str, bool]]:
        """A line for each paragraph and table row, and whether it is set as a quotation."""
        for child in element:
            name = local(child)
            if name in ("p", "h"):
                is_item = local(element) == "list-item" and child is _first_paragraph(element)
                yield from self._paragraph(child, self._label(child, element, in_list, is_item))
            elif name == "list":
                yield from self.lines(child, self._enter_list(child, in_list))
            elif name == "table-row":
                yield row_line(self._cells(child)), False
            elif name == "annotation":
                self.asides["comment"].append(self.text(child))
            elif name == "object":
                yield self._object(child), False
            elif not _is_left_out(child):
                yield from self.lines(child, in_list)

    def _cells(self, row: Element) -> Iterator[str]:
        for cell in row:
            repeats = int(attribute(cell, "number-columns-repeated") or 1)
            yield from [self.text(cell)] * min(repeats, _MAX_REPEATS)

    def _enter_list(self, element: Element, outer: _InList | None) -> _InList:
        if outer:
            return outer[0], outer[1], outer[2] + 1
        style = attribute(element, "style-name")
        goes_on = attribute(element, "continue-numbering") == "true"
        earlier = attribute(element, "continue-list") or (style if goes_on else "")
        counter = self._counters.get(earlier) or ListCounter()
        self._counters[style] = self._counters[attribute(element, "id")] = counter
        return counter, style, 0

    def _label(
        self, paragraph: Element, parent: Element, in_list: _InList | None, is_item: bool
    ) -> str:
        if in_list and is_item:
            counter, style, depth = in_list
            if start := attribute(parent, "start-value"):
                counter.restart(depth, int(start))
            return counter.next_label(self._levels.get(style, {}), depth)
        if local(paragraph) == "h" and attribute(paragraph, "is-list-header") != "true":
            depth = int(attribute(paragraph, "outline-level") or 1) - 1
            return self._outline.next_label(self._levels.get("outline-style", {}), depth)
        return ""

    def _paragraph(self, paragraph: Element, label: str) -> Iterator[tuple[str, bool]]:
        """A text box follows its paragraph, so that it splits no sentence."""
        if attribute(paragraph.find(".//{*}hidden-paragraph"), "is-hidden") == "true":
            return
        look = self.look("paragraph", paragraph)
        boxes: list[Element] = []
        yield labelled(label, "".join(self._pieces(paragraph, look, boxes))), "quote" in look
        for box in boxes:
            yield from self.lines(box)

    def _pieces(self, element: Element, look: _Look, boxes: list[Element]) -> Iterator[str]:
        is_shown = look.get("display") != "none"
        yield _as_set(element.text, look) if is_shown else ""
        for child in element:
            name = local(child)
            if name == "span":
                yield from self._pieces(child, look | self.look("text", child), boxes)
            elif not is_shown or _is_left_out(child):
                pass
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "note":
                self.asides[attribute(child, "note-class") or "footnote"].append(self.text(child))
                yield note_mark(child.findtext("{*}note-citation") or "")
            elif name == "annotation":
                self.asides["comment"].append(self.text(child))
            elif name == "object":
                yield self._object(child)
            elif name == "text-box" or child.find("{*}p") is not None:
                boxes.append(child)
            else:
                yield from self._pieces(child, look, boxes)
            yield _as_set(child.tail, look) if is_shown else ""

    def _object(self, element: Element) -> str:
        """An equation. The text of any other object, such as a chart, is set aside."""
        part = posixpath.normpath(f"{attribute(element, 'href')}/{CONTENT}").lower()
        root = self._package.xml(part) if part in self._package.parts else element.find("*")
        if root is not None and local(root) == "math":
            return equation_text(root)
        if root is not None:
            self.asides["diagram"].append(self.text(root))
        return ""


def _is_left_out(element: Element) -> bool:
    is_hidden = attribute(element, "display") == "none" or attribute(element, "is-hidden") == "true"
    # A picture's title is not shown. A field of the same name is.
    return (
        is_hidden or local(element) in _LEFT_OUT or element.tag.endswith("svg-compatible:1.0}title")
    )


def _first_paragraph(item: Element) -> Element | None:
    return next((child for child in item if local(child) in ("p", "h", "list")), None)


def _level(element: Element) -> tuple[int, Level]:
    level, style = int(attribute(element, "level") or 1), attribute(element, "num-format") or ""
    first = max(level - int(attribute(element, "display-levels") or 1) + 1, 1)
    numbers = ".".join(f"%{at}" for at in range(first, min(level, 9) + 1))
    pattern = (
        f"{attribute(element, 'num-prefix') or ''}{numbers}{attribute(element, 'num-suffix') or ''}"
    )
    return level - 1, Level(
        pattern if style else "", style, int(attribute(element, "start-value") or 1)
    )


def _as_set(text: str | None, look: _Look) -> str:
    position = look.get("text-position", "0").partition(" ")[0].rstrip("%")
    shift = {"super": 1, "sub": -1}.get(position) or int(float(position) / 10)
    shown = as_set(re.sub(r"[ \t\r\n]+", " ", text or ""), shift, look.get("font-family"))
    return shown if look.get("text-line-through-style", "none") == "none" else struck(shown)
