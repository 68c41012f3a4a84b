"""What a quote may leave out of a text, or type otherwise: markup, reference marks, raised text."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from engine_eval.documents.model import OtherSpelling, ReadDocument
from engine_eval.documents.typography import RAISED, as_set

# In these patterns, the name of the last group says what a match is.
_TAG = r"</?[A-Za-z][\w:.-]{0,60}(?:\s[^<>]{0,2000})?/?>"
_ENTITY = r"&#?\w{1,30};"
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)"
_QUOTE_MARKS = r"^[ \t]{0,8}(?:>[ \t]{0,8})+"
_MARKDOWN = [
    r"(?P<code>^ {0,3}(?P<fence>```|~~~)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z))",
    r"(?P<span>(?<!`)(?P<ticks>`{1,3})[^`\n]{1,500}(?P=ticks))",
    r"\\(?=[!-/:-@\[-`{-~\n])(?P<escaped>(?s:.))",
    rf"(?P<gone>(?:{_QUOTE_MARKS}|^[ \t]{{0,20}})(?:#{{1,6}} |[-+*] (?:\[[ xX]\] )?)|{_QUOTE_MARKS}"
    r"|<!--[^<]{0,2000}?-->|^[ \t]{0,8}\|?(?: ?:?-{3,200}:? ?\|?){1,100}$)",
    r"(?P<cell>\|)",
    r"\[\[(?!\d{1,3}\]\]\()(?:[^\[\]|\n]{1,300}\|)?(?P<page>[^\[\]|\n]{1,300})\]\]",
    r"!?\[(?P<link>(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,1000}+)\]"
    rf"(?:{_TARGET}|\[(?!\^)[^\[\]\n]{{0,100}}\])",
    r"<(?P<address>(?:https?://|mailto:)[^<>\s]{1,2000}|[^<>\s@]{1,100}@[^<>\s]{1,200})>",
    r"<(?P<shift>su[pb])>(?P<shifted>[^<>]{1,40})</su[pb]>",
    rf"(?P<tag>{_TAG})",
    rf"(?P<entity>{_ENTITY})",
]
_MARKUP = {
    "markdown": _MARKDOWN,
    # A mail program writes a link as its words and then its address.
    "mail": [rf"(?P<gone>{_QUOTE_MARKS}|<(?:https?://|mailto:|tel:)[^<>\s]{{1,2000}}>)"],
    "rst": [
        r"(?::[\w:-]{1,30}:)?`(?P<link>[^`<>]{1,500}?)(?:\s<[^`<>]{1,2000}>)?`_{0,2}(?!`)",
        r"\\(?P<escaped>[!-/:-@\[-`{-~])",
    ],
    "xml": [*_MARKDOWN[-3:], r"(?P<gone><!\[CDATA\[|\]\]>)"],
}
# Where any of those can start. Finding these first is ten times as fast as trying every offset.
_MAY_START = re.compile(r"[\n`\\|\[\]!<&:]")
_INLINE_TAG = re.compile(r"(?i)</?(?:a|b|i|u|em|strong|span|code|kbd|mark|abbr|small|ins)[\s>]")

_BRACKETED = re.compile(
    r"\[(?:\s?\d{1,3}(?:\s?[,;–-]\s?\d{1,3}){0,20}\s?|\^[\w-]{1,30}|(?:note|nb) \d{1,3}"
    r"|citation needed|(?<=[.,\]]\[)[a-z])\](?!\()"
)
# A blank in a draft, as in "within [30] days", and an index, as in "x[2]", look like such marks.
_BEFORE_VALUE = re.compile(r"(?:[$£€¥] ?|(?<![\w'’])[a-z])\Z")
_AFTER_VALUE = re.compile(
    r" ?%| (?:(?:business |working |calendar )?(?:hour|day|week|month|year)s?"
    r"|per ?cent|pounds|dollars|euros|[mb]illion)\b"
)
_STRUCK = re.compile(r"(?<!~)~~[^~\s](?:[^~\n]|~(?!~)){0,2000}+~~(?!~)")
# Those of Hebrew, and of Arabic.
_VOWEL_MARKS = "".join(
    map(chr, (*range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C7, *range(0x64B, 0x653), 0x670))
)
_SET_FRACTION = re.compile("[⁰¹²³⁴-⁹]{1,9}[/⁄][₀-₉]+")
_RAISED_RUN = re.compile(f"[{RAISED}]+(?:[,–.] ?[{RAISED}]+)*")
_UNITS = "sec|min|inch|inches|foot|feet|yard|yards|mile|miles|metres?|meters?|sin|cos|tan|log|chi"
# What a reference mark follows, and a power does not: a word, a stop, an amount of money or a year.
_BEFORE_MARK = re.compile(
    rf"(?:(?<![^\W\d_])(?!(?:{_UNITS})\Z)[^\W\d_]{{3,}}\)?"
    r"|\b(?:it|us|up|so|on|do|go|be|me|[A-Z]{2})"
    r"|[.,;:!?%”’\"。]\)?|[$£€¥] ?(?!10\Z)[\d.,]+(?:m|bn|k)?|(?<![\d.,])(?:19|20)\d\d\)?)\Z"
)
_LOOK_BACK = 30


def displayed_variants(document: ReadDocument) -> Iterator[OtherSpelling]:
    """Those that the text shows by itself, with no help from its reader."""
    text = document.text
    if document.markup:
        yield from _without_markup(text, "|".join(_MARKUP[document.markup]), 0, len(text))
    for mark in _BRACKETED.finditer(text):
        before = text[max(mark.start() - 2, 0) : mark.start()]
        if not _BEFORE_VALUE.search(before) and not _AFTER_VALUE.match(text, mark.end()):
            yield OtherSpelling(*mark.span(), "", "reference")
    for found in _STRUCK.finditer(text) if "~~" in text else ():
        yield OtherSpelling(*found.span(), "", "struck")
    # Looking for each mark by itself is many times quicker than one pattern for all.
    if any(mark in text for mark in _VOWEL_MARKS):
        for found in re.finditer(f"[{_VOWEL_MARKS}]+", text):
            yield OtherSpelling(*found.span(), "", "vowel mark")
    if any(mark in text for mark in RAISED):
        yield from _raised(text)


def _matches(text: str, pattern: str, start: int, end: int) -> Iterator[re.Match[str]]:
    markup = re.compile(pattern, re.MULTILINE)
    marks = (mark.start() + (mark[0] == "\n") for mark in _MAY_START.finditer(text, start, end))
    for at in chain([start], marks):
        if at >= start and (found := markup.match(text, at, end)):
            start = found.end()
            yield found


def _without_markup(text: str, pattern: str, start: int, end: int) -> Iterator[OtherSpelling]:
    for found in _matches(text, pattern, start, end):
        kind = found.lastgroup or ""
        if kind in ("escaped", "page", "link", "address"):
            first, last = found.span(kind)
            # Two reference marks in a row look like a link.
            if not _BRACKETED.match(found[0]):
                yield OtherSpelling(found.start(), first, "", "markup")
                if kind == "link":
                    yield from _without_markup(text, pattern, first, last)
                yield OtherSpelling(last, found.end(), "", "markup")
        elif kind not in ("code", "span"):
            yield OtherSpelling(*found.span(), _displayed(kind, found), "markup")


def _displayed(kind: str, found: re.Match[str]) -> str:
    if kind == "entity":
        return html.unescape(found[0])
    if kind == "shifted":
        return as_set(found[kind], 1 if found["shift"] == "sup" else -1)
    return "" if kind == "gone" or _INLINE_TAG.match(found[0]) else " "


def _raised(text: str) -> Iterator[OtherSpelling]:
    """A raised mark may be left out, and a raised sign or letter typed flat. A power may not."""
    for fraction in _SET_FRACTION.finditer(text):
        typed = unicodedata.normalize("NFKC", fraction[0]).replace("⁄", "/")
        yield OtherSpelling(*fraction.span(), f" {typed}", "flat")
    runs = list(_RAISED_RUN.finditer(text))
    notes = {run[0] for run in runs if text[run.start() - 1 : run.start()] == "\n"}
    for run in runs:
        start, end = run.span()
        before = text[max(start - _LOOK_BACK, 0) : start]
        if before.endswith("(") and text[end : end + 1] == ")":
            yield OtherSpelling(start - 1, end + 1, "", "reference")
        elif not {"⁺", "⁻"} & {run[0][0], run[0][-1]} and (
            _BEFORE_MARK.search(before)
            or (before[-1:] in ("", "\n") and re.match(r" |[^\W\d]{2}|[AI] ", text[end : end + 3]))
            or (run[0] in notes and re.search(r"(?<![\d.,])(?!10\Z)[\d.,]{2,}\Z| \Z", before))
        ):
            yield OtherSpelling(start, end, "", "reference")
        if not before[-1:].isdigit() and not run[0].replace(",", "").isdigit():
            yield OtherSpelling(start, end, unicodedata.normalize("NFKC", run[0]), "flat")
