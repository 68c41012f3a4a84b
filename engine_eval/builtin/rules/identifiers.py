"""The forms in which identifiers are compared. Each is a string, "kind:value"."""

import re
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote, urljoin

from engine_eval import Field, Profile

MAILBOX_HEADERS = tuple(f"header.{name}" for name in ("from", "to", "cc", "bcc", "reply-to", "sender"))
REPLY_HEADERS = ("header.in-reply-to", "header.references")
MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_ADDRESS = re.compile(r"\w[\w.+'-]*@[\w-]+(?:\.[\w-]+)+")
_URL_IN_PROSE = re.compile(r"https?://[^\s<>\"“”]*[^\s<>\"“”'’.,;:!?)\]]", re.IGNORECASE)
_SCHEME = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]*:")
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/?#]*)(.*)", re.DOTALL)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def folded(name: str) -> str:
    return " ".join(name.split())


def ascii_host(host: str) -> str:
    if host.isascii():
        return host.lower().rstrip(".")
    # Python's "idna" codec would turn ß into ss, which is someone else's host.
    labels = normalize("NFKC", host).lower().replace("。", ".").rstrip(".").split(".")
    return ".".join(label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels)


def address(text: str) -> str | None:
    local, _, host = text.strip().rpartition("@")
    return f"address:{local}@{ascii_host(host)}" if local and host else None


def host_of(identifier: str) -> str | None:
    return f"host:{identifier.rpartition('@')[2]}" if identifier.startswith("address:") else None


def is_relative(url: str) -> bool:
    return not _SCHEME.match(url)


def joined(base: str, url: str) -> str:
    with suppress(ValueError):
        return urljoin(base, url.strip())
    return url


def link_target(url: str) -> str:
    """Scheme and host in lower case, the default port dropped, the fragment kept."""
    url = url.strip()
    parts = _URL.match(url)
    if parts is None:
        return url
    scheme, authority, rest = parts.groups()
    scheme = scheme.lower()
    user, at, place = authority.rpartition("@")
    host, colon, port = place.rpartition(":") if ":" in place and not place.endswith("]") else (place, "", "")
    if port in ("", _DEFAULT_PORTS.get(scheme)):
        colon = port = ""
    return f"{scheme}://{user}{at}{ascii_host(host)}{colon}{port}{rest if rest.startswith('/') else '/' + rest}"


def mailbox(field: Field) -> tuple[str, str | None]:
    """A header mailbox's name and address."""
    name, given = parseaddr(field.reading)
    return folded(name), address(given)


def shown(identifier: str) -> str:
    return " ".join(identifier.split(":", 1))


def listed_hosts() -> list[str]:
    lines = Path(__file__).with_name("shared_hosts.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


class Accounts:
    """Reads addresses and handles, by the profile's rules for profile URLs."""

    def __init__(self, profile: Profile) -> None:
        self._rules = [(link_target(rule.prefix), rule.platform) for rule in profile.profile_rules()]

    def in_url(self, target: str) -> str | None:
        """`target` is in the form that `link_target` gives."""
        if target[:7].lower() == "mailto:":
            return address(unquote(target[7:].partition("?")[0].partition(",")[0]))
        for prefix, platform in self._rules:
            # A deeper path is something that the account posted, not its profile.
            if target.startswith(prefix) and (rest := re.fullmatch(r"([^/?#]+)/?(?:[?#].*)?", target[len(prefix) :])):
                return f"handle:{rest[1]} on {platform}"
        return None

    def in_prose(self, text: str) -> list[str]:
        found = [address(match) for match in _ADDRESS.findall(text)]
        found += [self.in_url(link_target(url)) for url in urls_in(text)]
        return [identifier for identifier in found if identifier]


def is_identifier(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_ADDRESS, _URL_IN_PROSE, MESSAGE_ID))


def urls_in(text: str) -> list[str]:
    return _URL_IN_PROSE.findall(text)
