"""Rewrites a page's HTML so that its Extracted Text says what its styles show.

Raised, lowered, struck and symbol text and equations are spelt out. Block quotes, hidden words and
the numbers of lists are marked as variants. Only inline styles, and rules for one class, are
applied.
"""

import html
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from engine_eval.documents.building import either, struck
from engine_eval.documents.model import HIDDEN
from engine_eval.documents.readers.equations import equation_text
from engine_eval.documents.readers.numbering import numeral
from engine_eval.documents.typography import as_set, is_symbol_font

# The kind of variant that marks a block quote, before its number.
BLOCK_QUOTE = "block-quote-"
# A page with none of these is left as it is.
_NEEDS_WORK = re.compile(
    r"<(?:su[pb]|ol|blockquote|math|s|del|strike)[\s/>]|line-through"
    r"|<(?:span|p)\s[^<>]{0,500}hidden"
    r"|display:\s*none|vertical-align:\s*(?:su|baseline)|(?:face=|family:)\W{0,8}(?:symbol|wingd)"
)
_TOKEN = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(script|style|title|textarea|xmp|math)\b.*?(?:</\1\s*>|\Z)"
    r"|<(?P<end>/?)(?P<name>[a-z][\w:-]*+)"
    r"""(?P<rest>(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+)>?|<[!?/][^>]*>?"""
)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_CLASS_RULE = re.compile(r"\.([\w-]{1,100})\s{0,20}\{([^{}]*)\}")
_VOID = {
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "wbr",
}
_ENDS_PARAGRAPH = {
    "p",
    "div",
    "ul",
    "ol",
    "table",
    "blockquote",
    "pre",
    *(f"h{n}" for n in range(1, 7)),
}
# A hidden section is often one that a click opens, so it can be quoted. These never open.
_STAYS_HIDDEN = {"span", "p", "font", "b", "i", "em", "strong"}
_MAX_DEPTH = 512


@dataclass
class _Element:
    name: str = ""
    shift: int = 0
    font: str | None = None
    is_hidden: bool = False
    is_struck: bool = False
    # Which block quote it is in, counted from 1.
    quote: int = 0
    # For a numbered list, how it writes its numbers, and the next of them.
    numbering: str = ""
    number: int = 1


def as_displayed(page: str, style_sheet: str = "") -> str | None:
    """None if the page needs no change."""
    if not _NEEDS_WORK.search(page.lower()) and not _NEEDS_WORK.search(style_sheet):
        return None
    return _Rewriter(style_sheet).rewrite(page)


class _Rewriter:
    def __init__(self, style_sheet: str) -> None:
        self._rules = dict(_CLASS_RULE.findall(style_sheet))
        # A page's own rules may hold only on some screens, or until a script has run.
        self._hiding = {name for name, rule in self._rules.items() if _is_hiding(rule)}
        self._open = [_Element()]
        self._open_names: Counter[str] = Counter()
        self._quotes = 0
        self._label = ""

    def rewrite(self, page: str) -> str:
        pieces, position = [], 0
        for token in _TOKEN.finditer(page):
            pieces.append(self._text(page[position : token.start()]))
            position, whole = token.end(), (token[1] or "").lower()
            pieces.append(self._equation(token[0]) if whole == "math" else token[0])
            if whole == "style":
                self._rules.update(_CLASS_RULE.findall(token[0]))
            elif token["end"]:
                self._close(token["name"].lower())
            elif token["name"]:
                self._enter(token["name"].lower(), token["rest"])
        return "".join(pieces) + self._text(page[position:])

    def _equation(self, source: str) -> str:
        with suppress(ElementTree.ParseError):
            named = re.sub(r"&(?!lt;|gt;|amp;)\w+;", lambda each: html.unescape(each[0]), source)
            return self._text(html.escape(equation_text(ElementTree.fromstring(named))))
        return source

    def _text(self, source: str) -> str:
        """Marks touch the words, so that white space is folded as it would be without them."""
        element, words = self._open[-1], source.strip(" \t\r\n\f")
        if not words:
            return source
        marked = words
        if element.shift or element.font:
            marked = html.escape(
                as_set(html.unescape(words), element.shift, element.font), quote=False
            )
        if element.is_struck and not element.is_hidden:
            marked = struck(marked.replace("\n", " "))
        if element.is_hidden:
            marked = either(marked, "", HIDDEN)
        elif self._label:
            marked, self._label = either("", self._label, "label") + marked, ""
        if element.quote:
            marked = either(marked, "", f"{BLOCK_QUOTE}{element.quote}")
        return source.replace(words, marked, 1)

    def _close(self, name: str) -> None:
        while self._open_names[name]:
            closed = self._open.pop().name
            self._open_names[closed] -= 1
            if closed == name:
                break

    def _enter(self, name: str, rest: str) -> None:
        if name in _ENDS_PARAGRAPH or name in ("li", "td", "tr"):
            self._close("p")
        if name == "li" and self._open[-1].name == "li":
            self._close("li")
        if name in _VOID or rest.endswith("/") or len(self._open) > _MAX_DEPTH:
            return
        given = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(rest)}
        outer = self._open[-1]
        element = replace(outer, name=name, numbering="")
        self._apply_styles(element, given)
        if name == "blockquote" and not outer.quote:
            element.quote = self._quotes = self._quotes + 1
        elif name == "ol":
            element.numbering, element.number = (
                given.get("type") or "1",
                _whole(given.get("start"), 1),
            )
        elif name == "li" and outer.numbering:
            number = _whole(given.get("value"), outer.number)
            self._label, outer.number = f"{numeral(number, outer.numbering)}. ", number + 1
        self._open.append(element)
        self._open_names[name] += 1

    def _apply_styles(self, element: _Element, given: dict[str, str]) -> None:
        classes, own = given.get("class", "").split(), given.get("style", "")
        style = ";".join([*(self._rules.get(name, "") for name in classes), own]).lower()
        is_hidden = "hidden" in given or _is_hiding(own) or not self._hiding.isdisjoint(classes)
        element.is_hidden |= is_hidden and element.name in _STAYS_HIDDEN
        element.is_struck |= element.name in ("s", "del", "strike") or "line-through" in style
        element.shift = (
            {"sup": 1, "sub": -1}.get(element.name) or _shift(style, element.name) or element.shift
        )
        if "sdfootnotesym" in classes:
            # LibreOffice sets a note's number flat, and touching its first word.
            element.shift = 1
        family = re.search(r"font-family:([^;,]*)", html.unescape(style))
        if font := family[1] if family else given.get("face"):
            element.font = font if is_symbol_font(font) else None


def _shift(style: str, name: str) -> int:
    if aligned := re.search(r"vertical-align:\s*(super|sub)", style):
        return (1 if aligned[1] == "super" else -1) * (name not in ("td", "th", "div", "p"))
    # LibreOffice moves small text up or down instead.
    moved = re.search(r"(?<![\w-])top:\s*(-?)0?\.[2-9]\d*em", style)
    return (1 if moved[1] else -1) if moved and "font-size" in style and name == "span" else 0


def _is_hiding(style: str) -> bool:
    return re.search(r"(?i)display:\s*none", style) is not None


def _whole(digits: str | None, usual: int) -> int:
    return int(digits) if digits and digits.isdecimal() and len(digits) < 10 else usual
