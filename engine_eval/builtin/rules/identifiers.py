"""The forms in which identifiers are compared. Each is a string, "kind:value"."""

import re
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path
from urllib.parse import unquote, urljoin

from engine_eval import Field, Profile

MAILBOX_HEADERS = tuple(f"header.{name}" for name in ("from", "to", "cc", "bcc", "reply-to", "sender"))
REPLY_HEADERS = ("header.in-reply-to", "header.references")
MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_URL_IN_PROSE = re.compile(r"https?://[^\s<>\"“”]*[^\s<>\"“”.,;:!?)]")
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/?#]*)(.*)", re.DOTALL)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def ascii_host(host: str) -> str:
    host = host.lower().rstrip(".")
    if not host.isascii():
        with suppress(UnicodeError):
            return host.encode("idna").decode()
    return host


def address(text: str) -> str | None:
    local, _, host = text.strip().rpartition("@")
    return f"address:{local}@{ascii_host(host)}" if local and host else None


def host_of(identifier: str) -> str | None:
    return f"host:{identifier.rpartition('@')[2]}" if identifier.startswith("address:") else None


def link_target(url: str, base: str = "") -> str:
    """Scheme and host in lower case, the default port dropped, the fragment kept."""
    parts = _URL.match(url.strip())
    if parts is None:
        with suppress(ValueError):
            parts = _URL.match(urljoin(base, url.strip()))
        if parts is None:
            return url
    scheme, authority, rest = parts.groups()
    scheme = scheme.lower()
    user, at, host = authority.rpartition("@")
    host = ascii_host(host.removesuffix(_DEFAULT_PORTS.get(scheme, "")))
    return f"{scheme}://{user}{at}{host}{rest if rest.startswith('/') else '/' + rest}"


def mailbox(field: Field) -> tuple[str, str | None]:
    """A header mailbox's name and address."""
    name, given = parseaddr(field.reading)
    return " ".join(name.split()), address(given)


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

    def in_field(self, field: Field, base: str) -> str | None:
        if field.name == "text.address":
            return address(field.reading)
        if field.name in MAILBOX_HEADERS:
            return mailbox(field)[1]
        return self.in_url(link_target(field.reading, base)) if field.name in ("link.href", "text.url") else None

    def in_prose(self, text: str) -> list[str]:
        found = [address(match) for match in _ADDRESS.findall(text)]
        found += [self.in_url(link_target(url)) for url in urls_in(text)]
        return [identifier for identifier in found if identifier]


def urls_in(text: str) -> list[str]:
    return _URL_IN_PROSE.findall(text)
