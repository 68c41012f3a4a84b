"""Keeps text from an engine or a user inert wherever we show it."""

import html
import json
import re
from contextlib import suppress
from itertools import pairwise

# Control characters, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The same, less tabs and line ends.
_CONTROL = re.compile(f"{_UNPRINTABLE.pattern}(?<![\t\n])(?<!\r(?=\n))")
# The colon and dot rules stop a renderer from turning a bare address into a link.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#$@!]|:(?=//)|(?<=www)\.")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{100,};?")
_SCHEME = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]*://")
_HOST_AND_PORT = re.compile(
    r"(?:[^/?#]*@)?(?P<host>(?:\[[^]/]*]|[^/?#:@]*)(?::[0-9]*)?)(?=[/?#]|$)"
)
# A part of a path that looks random, is a UUID, holds a value, or begins as a vendor's keys do.
_KEY_IN_PATH = re.compile(
    r"[A-Za-z0-9]{24}|(?=[A-Za-z]{0,15}[0-9])[A-Za-z0-9]{16}|[0-9a-fA-F-]{36}|="
    r"|^(?:sk|pk|gsk|hf|ghp|xox[a-z]|key|token)[-_].{6}"
    r"|^(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])(?!.*[.])(?!(?:[^-_]{1,8}[-_])+[^-_]{1,8}$).{20}"
)
_NAMES_A_KEY = re.compile(r"(?i)(?:api[-_]?|access[-_]?)?(?:key|token|secret|password)")


def printable(text: object) -> str:
    """One line that cannot move a terminal's cursor."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def without_controls(text: str) -> str:
    """The text with its control characters and bidirectional overrides spelt out, but for tabs and
    line ends.
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def markdown(text: object) -> str:
    """One line that Markdown shows as it stands."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def without_credentials(url: str) -> str:
    """Returns the address as a report may show it.

    The user, the password and the fragment are dropped. The values of the query, and any part
    of the path that may be a key, become `***`. A placeholder such as `{query}` stays.
    """
    scheme = found[0] if (found := _SCHEME.match(url)) else ""
    rest = url.removeprefix(scheme)
    authority = _HOST_AND_PORT.match(rest)
    # There is no match if the password holds a "/", "?" or "#" that was not escaped.
    rest = rest[authority.start("host") :] if authority else rest.rpartition("@")[2]
    address, _, query = rest.partition("#")[0].partition("?")
    host, *parts = address.split("/")
    path = [
        "***" if part and (_KEY_IN_PATH.search(part) or _NAMES_A_KEY.fullmatch(before)) else part
        for before, part in pairwise(["", *parts])
    ]
    shown = scheme + "/".join([host, *path])
    return f"{shown}?{'&'.join(map(_without_value, query.split('&')))}" if query else shown


def _without_value(pair: str) -> str:
    name, _, value = pair.partition("=")
    if not value.strip("="):  # A key may stand alone, and one in Base64 ends in "=".
        return "***"
    return pair if re.fullmatch(r"\{\w+}", value) else f"{name}=***"


def unescape_html(text: str) -> str:
    """The text with its character references undone.

    One too long for Python to read as a number is dropped.
    """
    return html.unescape(_OVERLONG_REFERENCE.sub("", text))


def inert_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON, in which all that `without_controls` spells out is escaped.

    Other scripts stay readable.
    """
    text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def inert_cell(text: str) -> str:
    """The text for a CSV file. A spreadsheet would run a cell that starts as a formula does.

    Text with control characters becomes an apostrophe and a JSON string, so that it can be read
    back as it was.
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
