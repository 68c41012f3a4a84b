"""Reads RTF, as it looks with every tracked change accepted."""

import codecs
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO
from xml.etree.ElementTree import Element, SubElement

from engine_eval.documents.building import TextBuilder, row_line, struck
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.equations import equation_text
from engine_eval.documents.readers.numbering import list_label, note_mark
from engine_eval.documents.readers.pictures import add_pictures
from engine_eval.documents.typography import (
    LEAST_SHIFT,
    OBJECT,
    as_set,
    field_symbol,
    is_symbol_font,
)

_TOKEN = re.compile(
    rb"(?s)(?P<star>\\\*\s*)?\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    rb"|(?P<text>(?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)|\\(?P<sign>.)|[{}]"
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")
_CELL_END = "\x07"
_CHARACTERS = {
    **dict.fromkeys(("par", "sect", "page", "row", "\n", "\r"), "\n"),
    "line": "\v",
    "tab": "\t",
    "cell": _CELL_END,
    "nestcell": " ",
    "nestrow": " ",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "emspace": " ",
    "enspace": " ",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "~": "\xa0",
    "_": "-",
}
# Groups whose text is not shown, or is a second copy for older programs.
_SKIPPED = {
    *(
        "colortbl",
        "stylesheet",
        "info",
        "listtable",
        "listoverridetable",
        "revtbl",
        "sp",
        "xe",
        "tc",
    ),
    *("shprslt", "nonshppict", "nonesttables", "mmathPict", "ftnsep", "ftnsepc", "aftnsep", "upr"),
}
# Groups whose text is collected by itself, and the kind of each.
_APART = {
    **{name + side: name for name in ("header", "footer") for side in ("", "l", "r", "f")},
    "footnote": "footnote",
    "annotation": "comment",
    "shptxt": "text box",
    "pict": "pict",
    "listtext": "label",
    "pntext": "label",
    "fldinst": "field",
    "fonttbl": "fonts",
}
# Groups that a reader may pass over, and that hold text.
_ENTERED = ("shpinst", "shppict", "ud", "do", "dptxbxtext")
_CODE_PAGES = {
    77: "mac-roman",
    128: "cp932",
    129: "cp949",
    134: "gbk",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    0: "cp1252",
    222: "cp874",
    238: "cp1250",
}
_MAX_DEPTH = 1000


@dataclass
class _Group:
    """What holds between a pair of braces."""

    # Where its text goes.
    pieces: list[str] = field(default_factory=list)
    kind: str = "body"
    is_skipped: bool = False
    is_hidden: bool = False
    is_deleted: bool = False
    is_struck: bool = False
    in_table: bool = False
    shift: int = 0
    font: int | None = None
    # How many bytes follow each Unicode character, for programs that do not know it.
    stand_ins: int = 1
    equation: Element | None = None


def read_rtf(name: str, file: IO[bytes]) -> Reading:
    """The body, and then text boxes, notes, comments, headers and footers."""
    parser, text = _Parser(), TextBuilder(name)
    text.add(_as_lines(parser.parse(file.read())))
    for kind in ("text box", "footnote", "endnote", "comment"):
        text.add_numbered(kind, map(_as_lines, parser.apart[kind]))
    for kind in ("header", "footer"):
        for distinct in dict.fromkeys(map(_as_lines, parser.apart[kind])):
            text.add(distinct, kind)
    add_pictures(text, [partial(bytes.fromhex, digits) for digits in parser.apart["pict"]])
    text.lacks_objects(parser.objects)
    if parser.is_cut_short:
        text.lacks("its end", "the file is cut short")
    return text.reading()


def _as_lines(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lines = (
        row_line(each.split(_CELL_END)) if _CELL_END in each else each for each in text.split("\n")
    )
    return "\n".join(filter(str.strip, lines)).replace("\v", "\n")


class _Parser:
    def __init__(self) -> None:
        self.apart: defaultdict[str, list[str]] = defaultdict(list)
        self.objects = 0
        self.is_cut_short = False
        self._groups = [_Group()]
        self._font_names: defaultdict[int | None, str] = defaultdict(str)
        self._code_pages: dict[int | None, str] = {}
        self._usual_font: int | None = None
        self._usual_code_page = "cp1252"
        self._to_skip = 0

    def parse(self, data: bytes) -> str:
        """The body's text, with a mark at the end of each cell."""
        if not data.lstrip().startswith(b"{\\rtf"):
            raise Unreadable(
                "it has the wrong extension, or is damaged: it does not start as RTF does"
            )
        position = 0
        while token := _TOKEN.search(data, position):
            position = token.end()
            if token["text"]:
                self._text(token["text"])
            elif token["word"] == b"bin":
                start, position = position, position + max(int(token["number"] or 0), 0)
                if self._groups[-1].kind == "pict":
                    self._write(data[start:position].hex())
            elif word := token["word"] or token["sign"]:
                number = int(token["number"]) if token["number"] else None
                self._word(word.decode("latin-1"), number, bool(token["star"]))
            elif token[0] == b"{":
                if len(self._groups) > _MAX_DEPTH:
                    raise Unreadable(
                        f"its groups are nested deeper than the limit of {_MAX_DEPTH:,}"
                    )
                self._groups.append(replace(self._groups[-1]))
                self._to_skip = 0
            elif len(self._groups) > 2:
                self._close(self._groups.pop())
            else:
                break
        self.is_cut_short = token is None
        return "".join(self._groups[0].pieces)

    def _text(self, escaped: bytes) -> None:
        group = self._groups[-1]
        if group.is_skipped:
            return
        data = _ESCAPE.sub(
            lambda each: bytes.fromhex(each[1].decode()) if each[1] else each[2] or b"", escaped
        )
        data, self._to_skip = data[self._to_skip :], max(self._to_skip - len(data), 0)
        font = self._usual_font if group.font is None else group.font
        if group.kind == "fonts":
            self._font_names[font] += data.decode("latin-1").replace(";", "")
        elif is_symbol_font(self._font_names[font]):
            self._write(data.decode("latin-1"))
        else:
            self._write(data.decode(self._code_pages.get(font, self._usual_code_page), "replace"))

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if group.is_skipped or group.is_hidden or group.is_deleted:
            return
        if group.equation is not None:
            group.equation.set("val", group.equation.get("val", "") + text)
            SubElement(group.equation, "t").text = text
        elif group.kind in ("field", "pict"):
            group.pieces.append(text)
        else:
            font = self._usual_font if group.font is None else group.font
            shown = as_set(text, group.shift, self._font_names[font])
            is_struck = group.is_struck and group.kind != "label" and text != _CELL_END
            group.pieces.append(struck(shown) if is_struck else shown)

    def _word(self, word: str, number: int | None, is_optional: bool) -> None:
        group = self._groups[-1]
        if word == "ud":
            # The Unicode copy of what its outer group has in a code page.
            group.is_skipped = len(self._groups) < 3 or self._groups[-3].is_skipped
        elif group.is_skipped or word in _SKIPPED:
            group.is_skipped = True
        elif word in _APART:
            group.pieces, group.kind, group.shift, group.in_table = [], _APART[word], 0, False
        elif word == "moMath" and group.equation is None:
            group.equation = Element("oMath")
        elif group.equation is not None and word[0] == "m" and self._opens_math(group):
            group.equation = SubElement(group.equation, word[1:])
        elif is_optional and word not in (*_ENTERED, "moMathPara"):
            group.is_skipped = True
        elif word in _CHARACTERS:
            self._write(" " if word == "par" and group.in_table else _CHARACTERS[word])
        elif word == "u" and number is not None:
            self._write(chr(number % 2**16))
            self._to_skip = group.stand_ins
        elif word == "object":
            self.objects += 1
            self._write(OBJECT)
        else:
            self._set(group, word, number)

    def _opens_math(self, group: _Group) -> bool:
        """Only the first word of a group names an element of an equation."""
        return group.equation is self._groups[-2].equation

    def _set(self, group: _Group, word: str, number: int | None) -> None:
        match word:
            case "plain":
                group.is_hidden, group.is_deleted, group.shift, group.font = False, False, 0, None
                group.is_struck = False
            case "strike" | "striked":
                group.is_struck = number != 0
            case "v":
                group.is_hidden = number != 0
            case "deleted":
                group.is_deleted = number != 0
            case "super" | "sub" | "nosupersub":
                group.shift = 0 if number == 0 else (word == "super") - (word == "sub")
            case "up" | "dn":
                is_shifted = number is None or number >= LEAST_SHIFT
                group.shift = is_shifted * (1 if word == "up" else -1)
            case "intbl" | "pard":
                group.in_table = word == "intbl"
            case "ftnalt":
                group.kind = "endnote"
            case "f":
                group.font = number
            case "deff":
                self._usual_font = number
            case "uc":
                group.stand_ins = max(number or 0, 0)
            case "fcharset" if number in _CODE_PAGES:
                self._code_pages[group.font] = _CODE_PAGES[number]
            case "ansicpg":
                with suppress(LookupError):
                    self._usual_code_page = codecs.lookup(f"cp{number}").name

    def _close(self, group: _Group) -> None:
        outer, self._to_skip = self._groups[-1], 0
        if group.equation is not None and outer.equation is None:
            outer.pieces.append(
                "" if outer.is_hidden or outer.is_deleted else equation_text(group.equation)
            )
        if group.pieces is outer.pieces or outer.is_hidden or outer.is_deleted:
            return
        text = "".join(group.pieces)
        if group.kind == "label":
            outer.pieces.append(list_label(text))
        elif group.kind == "field":
            outer.pieces.append(field_symbol(text))
        elif text.strip():
            self.apart[group.kind].append(text)
            if group.kind == "footnote":
                outer.pieces.append(note_mark(len(self.apart["footnote"])))
