"""Reads names and identifiers out of text. It errs towards finding them equal: near matches are the key's business."""

import re
from collections.abc import Sequence
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from engine_eval import _native
from engine_eval.contract.profile import ProfileRule

ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\"'.,;:!?)\]”’]", re.IGNORECASE)
MESSAGE_ID = re.compile(r"[^\s<>]+@[^\s<>]+|(?<=<)[^\s<>]+(?=>)")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))


def fold(text: str) -> str:
    """The text without differences of case and Unicode form."""
    return normalize("NFKC", text).casefold().translate(_INVISIBLE)


def words(text: str) -> list[str]:
    """The folded words of a text."""
    folded = fold(text.encode(errors="replace").decode())
    return [folded[start:end] for start, end in _native.split_words(folded)]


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
    """One spelling for all that lead to the same page: no scheme, default port, fragment or closing slash."""
    try:
        parts = urlsplit(url.strip())
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return fold(url)
    query = f"?{parts.query}" if parts.query else ""
    return _host_key(parts.hostname or "") + port + fold(unquote(parts.path.rstrip("/") + query))


def handle_in(url: str, rules: Sequence[ProfileRule]) -> tuple[str, str] | None:
    """The platform and the handle, if the URL is a profile by one of the Case's rules."""
    key = url_key(url)
    for rule in rules:
        prefix = url_key(rule.prefix)
        if key.startswith(prefix) and (handle := re.match(r"/?([^/?]+)", key[len(prefix) :])):
            return rule.platform, handle[1]
    return None


def _host_key(host: str) -> str:
    with suppress(UnicodeError):
        return host.rstrip(".").encode("idna").decode()
    return host
