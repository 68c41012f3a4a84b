"""Keeps text from an engine or a user inert wherever we show it."""

import html
import json
import re
from contextlib import suppress

# Control characters, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The same, less tabs and line ends.
_CONTROL = re.compile(f"{_UNPRINTABLE.pattern}(?<![\t\n])(?<!\r(?=\n))")
# The colon and dot rules stop a renderer from turning a bare address into a link.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#$@!]|:(?=//)|(?<=www)\.")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{100,};?")


def printable(text: object) -> str:
    """One line that cannot move a terminal's cursor."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def without_controls(text: str) -> str:
    """The text with its control characters and bidirectional overrides spelt out, but for tabs and line ends."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def markdown(text: object) -> str:
    """One line that Markdown shows as it stands."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def unescape_html(text: str) -> str:
    """The text with its character references undone. One too long for Python to read as a number is dropped."""
    return html.unescape(_OVERLONG_REFERENCE.sub("", text))


def inert_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON, in which all that `without_controls` spells out is escaped. Other scripts stay readable."""
    text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def inert_cell(text: str) -> str:
    """The text for a CSV file. A spreadsheet would run a cell that starts as a formula does.

    Text with control characters becomes an apostrophe and a JSON string, so that it can be read back as it was.
    """
    if _CONTROL.search(text):
        return f"'{inert_json(text)}"
    return f"'{text}" if _FORMULA.match(text) else text


def typed_cell(cell: str) -> str:
    """Undoes `inert_cell`."""
    if cell.startswith("'\""):
        with suppress(ValueError):
            if inert_cell(text := json.loads(cell[1:])) == cell:
                return str(text)
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def shorten(text: str, limit: int = 300) -> str:
    """The text, cut to `limit` characters with an ellipsis if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plural(count: int, noun: str, many: str | None = None) -> str:
    """A count with its noun, such as "1 run" or "1,200 runs"."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def utf16_length(text: str) -> int:
    """The text's length in the units that spans count in."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def table(rows: list[list[str]]) -> list[str]:
    """Lines whose columns line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
