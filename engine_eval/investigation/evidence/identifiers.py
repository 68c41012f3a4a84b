"""Reads names and identifiers out of text.

It errs towards finding them equal: near matches are the key's business.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from engine_eval import _native
from engine_eval.contract.profile import ProfileRule

# Scripts such as Thai and Korean, which join a name to the words or particles beside it.
JOINED_LETTERS = _native.script_letters("unspaced") + _native.script_letters("attached")
# An address in prose. Letters of scripts that put no space around it are no part of it.
_LETTER = rf"[^\W{_native.IDEOGRAPHS}{JOINED_LETTERS}]"
ADDRESS = re.compile(
    rf"(?<!{_LETTER})(?!_){_LETTER}(?:{_LETTER}|[.+'-]){{0,63}}@(?:(?:{_LETTER}|-)+\.)+(?:(?!_){_LETTER}|-\b)+"
)
# Where an address is expected, as in a mailbox, anything around an @ is one.
ANY_ADDRESS = re.compile(
    r"""(?:"[^"]*"|(?<![^\s<(\[,;:"])[^\s<>()\[,;:"@]+)@(?:\[[^\]\s]+\]|[^\s<>()\],;"?]+)"""
)
URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\"'.,;:!?)\]”’]", re.IGNORECASE)
MESSAGE_ID = re.compile(r"(?<![^\s<>])[^\s<>]+@[^\s<>]+|(?<=<)[^\s<>]+(?=>)")
_SPELT_OUT = re.compile(r" ?[\[(](at|dot)[\])] ?| (at|dot) ", re.IGNORECASE)
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"


def fold(text: str) -> str:
    """The text without differences of case and Unicode form."""
    if text.isascii():
        return text.lower()
    folded = normalize("NFKC", text).casefold()
    for mark in _INVISIBLE:
        folded = folded.replace(mark, "")
    return folded


def words(text: str) -> list[str]:
    """The folded words of a text."""
    folded = fold(text.encode(errors="replace").decode())
    return [folded[start:end] for start, end in _native.split_words(folded)]


def name_words(name: str) -> list[str]:
    """The words of a name or, if it has none, its symbols: a pseudonym may be one emoji."""
    return words(name) or re.findall(r"""[^\s"<>()]""", fold(name))


def with_signs(text: str) -> str:
    """The text with disguised addresses restored: `ada at example [dot] org` is ada@example.org."""
    return _SPELT_OUT.sub(lambda word: "@" if (word[1] or word[2]).lower() == "at" else ".", text)


def decoded_header(text: str) -> str:
    """A mail header as its reader sees it: `=?utf-8?Q?Zo=C3=AB?=` is Zoë."""
    if "=?" in text:
        with suppress(HeaderParseError, LookupError, ValueError):
            return str(make_header(decode_header(text)))
    return text


def address_key(address: str) -> str:
    """One spelling for all that mean the same mailbox."""
    local, _, host = fold(address).rpartition("@")
    return f"{local}@{_host_key(host)}"


def url_key(url: str) -> str:
    """One spelling for all that lead to the same page: no scheme, default port, fragment or closing
    slash.
    """
    try:
        parts = urlsplit(url.strip())
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return fold(url)
    query = f"?{parts.query}" if parts.query else ""
    return _host_key(parts.hostname or "") + port + fold(unquote(parts.path.rstrip("/") + query))


def handle_in(url: str, rules: Sequence[ProfileRule]) -> tuple[str, str] | None:
    """The platform and the handle, if the URL is a profile by one of the Case's rules."""
    key = _whole_url_key(url)
    for rule in rules:
        prefix = _whole_url_key(rule.prefix)
        if key.startswith(prefix) and (handle := re.match(r"/?([^/?#]+)", key[len(prefix) :])):
            return rule.platform, handle[1]
    return None


def _whole_url_key(url: str) -> str:
    """It keeps the fragment and the closing slash, either of which may end a profile's prefix."""
    page, mark, fragment = url.strip().partition("#")
    return url_key(page) + ("/" if page.endswith("/") else "") + mark + fold(unquote(fragment))


def _host_key(host: str) -> str:
    """The host in Unicode. Programs differ on the ASCII form of some letters, such as ß, and agree
    on the way back.
    """
    labels = fold(host).replace("。", ".").rstrip(".").split(".")
    with suppress(UnicodeError):
        labels = [
            label[4:].encode().decode("punycode") if label.startswith("xn--") else label
            for label in labels
        ]
    return fold(".".join(labels))
