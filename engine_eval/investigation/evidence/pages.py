"""What a stored page says, as far as checking evidence needs: its words, its mailboxes and its
links.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from urllib.parse import unquote, urljoin

from engine_eval import _native
from engine_eval.common.text import unescape_html
from engine_eval.contract.models import Locator
from engine_eval.contract.profile import Exhibit, Field, Profile, ProfileRule
from engine_eval.investigation.evidence import identifiers
from engine_eval.investigation.evidence.identifiers import (
    ADDRESS,
    ANY_ADDRESS,
    MESSAGE_ID,
    address_key,
    fold,
    name_words,
    url_key,
    with_signs,
    words,
)

_MAILBOX_HEADERS = {f"header.{name}" for name in ("from", "to", "cc", "bcc", "reply-to", "sender")}
# A mailbox is one outside a header block too. Its name is taken to be the stretch of the line
# before it.
_MAILBOX_IN_TEXT = re.compile(r"<[^\s<>@]+@[^\s<>@]+>")
_LONGEST_NAME = 80
_OWN_MESSAGE_ID = re.compile(r"(?<![\w-])message-id:\s*(\S+)", re.IGNORECASE)
_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_JOINED_SCRIPT = re.compile(f"[{identifiers.JOINED_LETTERS}]")
_BASE = re.compile(r"""<base\s[^<>]*?href\s*=\s*["']?([^"'\s<>]+)""", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class PageTie:
    """One mailbox or link: a name beside an identifier."""

    name: frozenset[str]
    # Equal for all spellings of the identifier.
    identifier: str
    # The identifier as the page has it, folded.
    written: str
    mail_host: str | None = None
    handle: str | None = None


class CitedPage:
    """One Capture, read when first needed."""

    def __init__(self, profile: Profile, exhibit: Exhibit, rules: Sequence[ProfileRule]) -> None:
        self._profile, self.exhibit, self._rules = profile, exhibit, rules

    def has_name(self, name: list[str]) -> bool:
        """Whether the page has these words in a row, or surname first, or in any order in one
        mailbox or link.
        """
        edge = "" if _JOINED_SCRIPT.match(name[-1]) else " "
        if any(
            edge + " ".join(order) + edge in self._words for order in (name, [name[-1], *name[:-1]])
        ):
            return True
        return any(tie.name.issuperset(name) for tie in self.ties)

    def readings_within(self, place: Locator) -> Iterator[str]:
        """What each field row that lies inside this place means."""
        part = place.part if place.representation == "html-part" else None
        for field in self._fields:
            is_same_text = (field.representation, field.part) == (place.representation, part)
            if is_same_text and place.start <= field.start and field.end <= place.end:
                yield field.reading

    def has_address(self, address: str) -> bool:
        """Whether it is anywhere in the page's text or links."""
        return address_key(address) in self._addresses

    @cached_property
    def ties(self) -> list[PageTie]:
        """Every mailbox and link."""
        return [*self._mailboxes(), *self._links()]

    @cached_property
    def message_ids(self) -> set[str]:
        """The identities of the messages that the page shows."""
        values = [field.reading for field in self._fields if field.name == "header.message-id"]
        values += _OWN_MESSAGE_ID.findall(self._text)
        return {found for value in values for found in MESSAGE_ID.findall(fold(value))}

    @cached_property
    def link_targets(self) -> list[tuple[str, str]]:
        """Each link's target as it is written, folded, with the key of where it may lead."""
        hrefs = [field for field in self._fields if field.name == "link.href"]
        return [(fold(href.reading), url_key(url)) for href in hrefs for url in self._targets(href)]

    @cached_property
    def _text(self) -> str:
        return self._profile.text(self.exhibit.id)

    @cached_property
    def _fields(self) -> list[Field]:
        return list(self._profile.fields(self.exhibit.id))

    @cached_property
    def _words(self) -> str:
        return f" {' '.join(words(self._text))} | {' '.join(words(self.exhibit.name))} "

    @cached_property
    def _addresses(self) -> set[str]:
        texts = [
            self._text,
            with_signs(self._text),
            *(unquote(field.reading) for field in self._fields),
        ]
        addresses = {address for text in texts for address in ADDRESS.findall(text)}
        addresses.update(tie.written for tie in self.ties if tie.mail_host)
        # A profile at https://HOST/@NAME is also written @NAME@HOST.
        profiles = (key.partition("/@") for _, key in self.link_targets if "/@" in key)
        addresses.update(f"{name}@{host}" for host, _, name in profiles)
        return set(map(address_key, addresses))

    def _mailboxes(self) -> Iterator[PageTie]:
        headers = [field for field in self._fields if field.name in _MAILBOX_HEADERS]
        for _, rows in groupby(headers, lambda field: (field.unit, field.name)):
            # Without its quotation marks, "Sato, Jun" is stored as two rows, of which the first has
            # no address.
            surname = ""
            for field in rows:
                ties = _mailbox(f"{surname} {field.reading}")
                surname = "" if ties else field.reading
                yield from ties
        for found in _MAILBOX_IN_TEXT.finditer(self._text):
            before = self._text[max(found.start() - _LONGEST_NAME, 0) : found.start()]
            if not any(found[0] in field.value for field in headers):
                yield from _mailbox(re.split(r"[\n>:]", before)[-1] + found[0])

    def _links(self) -> Iterator[PageTie]:
        labels: dict[int, set[str]] = defaultdict(set)
        for field in self._fields:
            if field.name in ("link.text", "link.alt"):
                labels[field.unit].update(name_words(field.reading))
        for href in self._fields:
            if href.name != "link.href":
                continue
            name, written = frozenset(labels[href.unit]), fold(unquote(href.reading)).strip()
            if written.startswith("mailto:"):
                recipients = ANY_ADDRESS.findall(written.partition("?")[0])
                yield from (_address_tie(name, address) for address in recipients)
                continue
            for url in self._targets(href):
                if handle := identifiers.handle_in(url, self._rules):
                    yield PageTie(name, " ".join(handle), written, handle=handle[1])
                else:
                    yield PageTie(name, url_key(url), written)

    def _targets(self, href: Field) -> Iterator[str]:
        for base in [""] if _SCHEME.match(href.reading) else self._bases:
            with suppress(ValueError):
                yield urljoin(base, href.reading.strip())

    @cached_property
    def _bases(self) -> set[str]:
        """Every address that a relative link on the page could count from."""
        url = self.exhibit.url or ""
        bases = {url}
        for part in _native.read_html_parts(
            (self._profile.path / self.exhibit.path).read_bytes(), partial=True
        ):
            frame = part.location if part.location and "://" in part.location else url
            bases.add(frame)
            with suppress(ValueError):
                for stated in map(unescape_html, _BASE.findall(part.text)):
                    bases.update((urljoin(frame, stated), urljoin(url, stated)))
        return bases


def _mailbox(text: str) -> list[PageTie]:
    text = identifiers.decoded_header(text)
    text = text if "@" in text else with_signs(text)
    # A name may itself look like an address. The true one is then in angle brackets.
    addresses = ANY_ADDRESS.findall(text)
    addresses = [address for address in addresses if f"<{address}>" in text] or addresses
    for address in addresses:
        before, _, after = text.rpartition(address)
        text = f"{before} {after}"
    return [_address_tie(frozenset(name_words(text)), address) for address in addresses]


def _address_tie(name: frozenset[str], address: str) -> PageTie:
    key = address_key(address)
    return PageTie(name, key, fold(address), mail_host=key.rpartition("@")[2])
