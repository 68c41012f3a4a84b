"""The forms in which identifiers are compared.

An identifier is a string "kind:value", such as "address:NAME@HOST". The kinds are address, host,
handle, link, message and name.
"""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.utils import parseaddr
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote, urljoin

from engine_eval import Field, Profile

MAILBOX_HEADERS = tuple(
    f"header.{name}" for name in ("from", "to", "cc", "bcc", "reply-to", "sender")
)
REPLY_HEADERS = ("header.in-reply-to", "header.references")
MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_ADDRESS = re.compile(r"\w[\w.+'-]*@[\w-]+(?:\.[\w-]+)+")
_URL_IN_PROSE = re.compile(r"https?://[^\s<>\"“”]*[^\s<>\"“”'’.,;:!?)\]]", re.IGNORECASE)
_SCHEME = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]*:")
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/?#]*)(.*)", re.DOTALL)
# One path segment. A deeper path is something that the account posted, not its profile.
_HANDLE = re.compile(r"([^/?#]+)/?(?:[?#].*)?")
# Most URLs and mailboxes are so plain that they need no parser. This URL has no fragment, and is in
# the compared form.
PLAIN_URL = re.compile(r"https?://[a-z0-9.-]++(?<!\.)/[$-~]*+")
_PLAIN_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(?=/)")
_PLAIN_PATH = re.compile(r"(?=/)(?:/[\w~%+-][\w~%+.-]*)*/?(?:\?[\w=&%+.-]+)?(?:#[\w-]+)?")
_PLAIN_MAILBOX = re.compile(
    r"(?:(\w+(?: \w+)*) <)?([\w+-]+(?:\.[\w+-]+)*@[\w-]+(?:\.[\w-]+)*)(?(1)>)"
)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def fold_spaces(name: str) -> str:
    """The name with each run of white space made one space."""
    return " ".join(name.split())


def ascii_host(host: str) -> str:
    """A host name in lower case and in its ASCII (punycode) form."""
    if host.isascii():
        return host.lower().rstrip(".")
    # Python's "idna" codec would turn ß into ss, which is someone else's host.
    labels = normalize("NFKC", host).lower().replace("。", ".").rstrip(".").split(".")
    return ".".join(
        label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels
    )


def address(text: str) -> str | None:
    """A mail address as an identifier, or None if the text is not an address."""
    local, _, host = text.strip().rpartition("@")
    return f"address:{local}@{ascii_host(host)}" if local and host else None


def host_of(identifier: str) -> str | None:
    """The identifier of an address's host, or None for any other kind of identifier."""
    return f"host:{identifier.rpartition('@')[2]}" if identifier.startswith("address:") else None


def is_relative(url: str) -> bool:
    """Whether the URL has no scheme."""
    return not _SCHEME.match(url)


def joined(base: str, url: str) -> str:
    """A URL resolved against `base`, or left as it is if either is malformed."""
    if _PLAIN_PATH.fullmatch(url) and (origin := _PLAIN_ORIGIN.match(base)):
        return origin[0] + url
    with suppress(ValueError):
        return urljoin(base, url.strip())
    return url


def link_target(url: str) -> str:
    """A URL as it is compared: scheme and host in lower case, the default port dropped, the
    fragment kept.
    """
    if PLAIN_URL.fullmatch(url):
        return url
    url = url.strip()
    parts = _URL.match(url)
    if parts is None:
        return url
    scheme, authority, rest = parts.groups()
    scheme = scheme.lower()
    user, at, place = authority.rpartition("@")
    # The colons of an IPv6 address are inside brackets.
    has_port = ":" in place and not place.endswith("]")
    host, colon, port = place.rpartition(":") if has_port else (place, "", "")
    if port in ("", _DEFAULT_PORTS.get(scheme)):
        colon = port = ""
    return f"{scheme}://{user}{at}{ascii_host(host)}{colon}{port}/{rest.removeprefix('/')}"


def mailbox(field: Field) -> tuple[str, str | None]:
    """A header mailbox's name, with any encoded words decoded, and its address."""
    plain = _PLAIN_MAILBOX.fullmatch(field.reading)
    name, given = plain.groups("") if plain else parseaddr(field.reading)
    if "=?" in name:
        with suppress(HeaderParseError, LookupError, ValueError):
            name = str(make_header(decode_header(name)))
    return fold_spaces(name), address(given)


def describe(identifier: str) -> str:
    """An identifier as a claim words it, such as "address NAME@HOST"."""
    return " ".join(identifier.split(":", 1))


def listed_hosts() -> list[str]:
    """The well-known mail hosts, which unrelated people share."""
    lines = Path(__file__).with_name("shared_hosts.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


class Accounts:
    """Reads addresses and handles, by the profile's rules for profile URLs."""

    def __init__(self, profile: Profile) -> None:
        self._rules = [
            (link_target(rule.prefix), rule.platform) for rule in profile.profile_rules()
        ]
        self.prefixes = tuple(prefix for prefix, _ in self._rules)

    def in_url(self, target: str) -> str | None:
        """The address or handle that a URL names, if any.

        `target` is in the form that `link_target` gives.
        """
        scheme, _, rest = target.partition(":")
        if scheme.lower() == "mailto":
            first_recipient = rest.partition("?")[0].partition(",")[0]
            return address(unquote(first_recipient))
        for prefix, platform in self._rules:
            if target.startswith(prefix) and (handle := _HANDLE.fullmatch(target, len(prefix))):
                return f"handle:{handle[1]} on {platform}"
        return None

    def in_prose(self, text: str) -> list[str]:
        """The addresses and handles in running text."""
        found = [address(match) for match in _ADDRESS.findall(text)]
        found += [self.in_url(link_target(url)) for url in urls_in(text)]
        return [identifier for identifier in found if identifier]


def is_identifier(text: str) -> bool:
    """Whether the whole text is an address, a URL or a message identity."""
    return any(pattern.fullmatch(text) for pattern in (_ADDRESS, _URL_IN_PROSE, MESSAGE_ID))


def urls_in(text: str) -> list[str]:
    """The http and https URLs in running text."""
    return _URL_IN_PROSE.findall(text)
