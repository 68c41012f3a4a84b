"""What the engine has read: the eligible Captures, and who holds which identifier."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import groupby
from operator import attrgetter

from engine_eval import Exhibit, Field, Holders, Profile, read_html_parts
from engine_eval.builtin.rules import identifiers
from engine_eval.builtin.rules.identifiers import MAILBOX_HEADERS, MESSAGE_ID, REPLY_HEADERS, folded, link_target
from engine_eval.builtin.rules.params import Params
from engine_eval.builtin.rules.phrases import phrase_pattern

MESSAGE_FIELDS = ("header.message-id", *REPLY_HEADERS)
URL_FIELDS = ("link.href", "text.url")
_FIELDS = ("link.text", "text.address", *URL_FIELDS, *MAILBOX_HEADERS, *MESSAGE_FIELDS)
# A comment is matched too, so that a <base> inside one is passed over.
_BASE = re.compile(r"""<!--.*?(?:-->|\Z)|<base\s(?:[^<>]*?\s)?href\s*=\s*["']?([^"'\s<>]*)""", re.I | re.DOTALL)
_YIELD_EVERY = 2000


@dataclass(frozen=True)
class Tie:
    """One structural unit that holds a Subject's name and an address or handle."""

    # More than one where Subjects share the name.
    subject_ids: tuple[str, ...]
    identifier: str
    exhibit_id: str
    value: Field
    # The link's text. A header mailbox holds the name within `value`.
    name: Field | None


class Corpus:
    def __init__(self, profile: Profile, params: Params, progress: Callable[..., None]) -> None:
        self.profile, self.params, self.progress = profile, params, progress
        self.subjects = {subject.id: subject for subject in profile.subjects()}
        self.accounts = identifiers.Accounts(profile)
        self.withheld: list[Exhibit] = []
        self.read: dict[str, Exhibit] = {}
        self.not_read: Counter[tuple[str, str]] = Counter()
        for exhibit in profile.exhibits():
            if exhibit.withheld and params.guard_withheld:
                self.withheld.append(exhibit)
            elif reason := _why_not_read(exhibit, profile.extractor_version):
                self.not_read[exhibit.kind, reason] += 1
            else:
                self.read[exhibit.id] = exhibit
        self._own = self._own_identifiers() if params.guard_own_identifier else set()
        self._shared_hosts = {
            f"host:{identifiers.ascii_host(host)}" for host in (*identifiers.listed_hosts(), *profile.shared_hosts())
        }
        # Subjects by name. Namesakes share an entry.
        self.named: dict[str, tuple[str, ...]] = {}
        for subject in self.subjects.values():
            if subject.kind != "document":
                self.named[folded(subject.name)] = (*self.named.get(folded(subject.name), ()), subject.id)
        # How many Captures have each URL, less the fragment.
        self.captured = Counter(self.url(exhibit_id).partition("#")[0] for exhibit_id in self.read)
        self._holders: dict[str, list[str]] = defaultdict(list)
        # By URL or message identity: the Exhibits that it names, and those that link or reply to it.
        self.referents: dict[str, list[str]] = defaultdict(list)
        self.referrers: dict[str, list[str]] = defaultdict(list)
        self.ties: list[Tie] = []
        self._bases = lru_cache(64)(self._read_bases)
        self._searched = cache(self._search)
        self._read_fields()
        self.ties_of: dict[str, list[Tie]] = defaultdict(list)
        self.ties_at: dict[str, list[Tie]] = defaultdict(list)
        for tie in self.ties:
            self.ties_at[self.meeting_point(tie.identifier)].append(tie)
            for subject_id in tie.subject_ids:
                self.ties_of[subject_id].append(tie)
        # For each tied address or handle in lower case, every spelling of it that some Exhibit holds.
        self.respelt: dict[str, list[str]] = {tie.identifier.lower(): [] for tie in self.ties}
        for identifier in self._holders:
            if (spellings := self.respelt.get(identifier.lower())) is not None:
                spellings.append(identifier)
        self.words = profile.word_index(self.read)

    def text(self, exhibit_id: str) -> str:
        """A file that has gone is a changed Exhibit like any other: it holds nothing, and the run goes on."""
        try:
            return self.profile.text(exhibit_id)
        except OSError:
            return ""

    def url(self, exhibit_id: str) -> str:
        return link_target(self.read[exhibit_id].url or "")

    def target(self, field: Field) -> str:
        """Where a link leads. A relative one counts from its own frame's address."""
        if not identifiers.is_relative(field.reading):
            return link_target(field.reading)
        base = self._bases(field.exhibit_id).get(field.part or 0, self.url(field.exhibit_id))
        return link_target(identifiers.joined(base, field.reading))

    def in_field(self, field: Field) -> tuple[str | None, ...]:
        """The address, handle or link target that a field holds."""
        if field.name in URL_FIELDS:
            target = self.target(field)
            return self.accounts.in_url(target), self.link(target)
        if field.name in MAILBOX_HEADERS:
            return (identifiers.mailbox(field)[1],)
        return (identifiers.address(field.reading),) if field.name == "text.address" else ()

    def held_by(self, identifier: str) -> list[str]:
        return self._holders.get(identifier) or self._searched(identifier)

    def count(self, identifier: str) -> Holders:
        return Holders(count=len(self.held_by(identifier)), of=len(self.read))

    def is_common(self, identifier: str) -> bool:
        widely_held = len(self.held_by(identifier)) > self.params.common_host_share * len(self.read)
        return self.params.guard_common_host and (widely_held or identifier in self._shared_hosts)

    def is_own(self, identifier: str) -> bool:
        """However its letters are cased, and whichever of its URLs a profile is reached by."""
        account = self.accounts.in_url(identifier.removeprefix("link:"))
        return identifier.lower() in self._own or (account is not None and account.lower() in self._own)

    def meeting_point(self, identifier: str) -> str:
        """What another Subject's tie must have in common with this identifier: its host, if that says anything."""
        host = identifiers.host_of(identifier)
        return host if host and not self.is_common(host) else identifier

    def may_support(self, exhibit_id: str) -> bool:
        return not (self.params.guard_ai_origin and self.read[exhibit_id].source_class == "ai-origin")

    def link(self, target: str) -> str:
        """A link target as an identifier."""
        return f"link:{target if self.params.guard_fragment else target.partition('#')[0]}"

    def _own_identifiers(self) -> set[str]:
        own = set()
        for value in self.profile.own_identifiers():
            own |= {self.link(link_target(value)), *self.accounts.in_prose(value)}
        return {identifier.lower() for identifier in own}

    def _read_fields(self) -> None:
        for exhibit_id in self.read:
            url = self.link(self.url(exhibit_id))
            self._holders[url].append(exhibit_id)
            self.referents[url].append(exhibit_id)
        by_exhibit = groupby(self.profile.fields(names=_FIELDS), attrgetter("exhibit_id"))
        for number, (exhibit_id, fields) in enumerate(by_exhibit):
            if number % _YIELD_EVERY == 0:
                self.progress()
            if exhibit_id in self.read:
                self._read_exhibit(exhibit_id, list(fields))

    def _read_exhibit(self, exhibit_id: str, fields: list[Field]) -> None:
        """Notes the Exhibit's ties, and the identifiers that it holds."""
        held: set[str] = set()
        leads: set[str] = set()
        messages: set[str] = set()
        labels = {f.unit: f for f in fields if f.name == "link.text" and folded(f.reading) in self.named}
        for field in fields:
            account, name, label = None, None, None
            if field.name in URL_FIELDS:
                target = self.target(field)
                account = self.accounts.in_url(target)
                if field.name == "link.href" and (label := labels.get(field.unit)):
                    name = folded(label.reading)
                # Most URLs lead to no Capture. Those are searched for only if a question names one.
                if target.partition("#")[0] in self.captured:
                    (leads if field.name == "link.href" else held).add(self.link(target))
            elif field.name in MAILBOX_HEADERS:
                name, account = identifiers.mailbox(field)
            elif field.name in MESSAGE_FIELDS:
                found = (f"message:{message}" for message in MESSAGE_ID.findall(field.reading))
                (leads if field.name in REPLY_HEADERS else messages).update(found)
            elif field.name == "text.address":
                account = identifiers.address(field.reading)
            if account:
                held |= {account, identifiers.host_of(account) or account}
                if name and name in self.named and not self.is_own(account):
                    self.ties.append(Tie(self.named[name], account, exhibit_id, field, label))
        # It holds its own URL already.
        held = (held | leads | messages) - {self.link(self.url(exhibit_id))}
        for index, values in ((self._holders, held), (self.referrers, leads), (self.referents, messages)):
            for value in sorted(values):
                index[value].append(exhibit_id)

    def _read_bases(self, exhibit_id: str) -> dict[int, str]:
        """By part number, the URL that relative links count from."""
        exhibit = self.read[exhibit_id]
        try:
            parts = read_html_parts((self.profile.path / exhibit.path).read_bytes(), partial=True)
        except (OSError, ValueError):
            return {}
        bases = {}
        for number, part in enumerate(parts):
            # A frame that has no address of its own, such as about:blank, takes the page's.
            url = part.location if number and part.location and "://" in part.location else exhibit.url or ""
            stated = next((found[1] for found in _BASE.finditer(part.text) if found[1] is not None), "")
            bases[number] = identifiers.joined(url, html.unescape(stated))
        return bases

    def _search(self, identifier: str) -> list[str]:
        """The holders of what is not indexed: a name, or a URL that leads to no Capture."""
        kind, _, value = identifier.partition(":")
        if kind == "name":
            pattern = phrase_pattern(value)
            found = [holder for holder in self._may_hold_name[value] if pattern.search(self.text(holder))]
            found += [tie.exhibit_id for subject in self.named.get(value, ()) for tie in self.ties_of[subject]]
        elif kind == "link":
            fields = (field for field in self.profile.fields(names=URL_FIELDS) if field.exhibit_id in self.read)
            found = [field.exhibit_id for field in fields if self.link(self.target(field)) == identifier]
        else:
            found = []
        return list(dict.fromkeys(found))

    @cached_property
    def _may_hold_name(self) -> dict[str, list[str]]:
        """The index folds case, so it finds more than hold the exact name."""
        names = [folded(subject.name) for subject in self.subjects.values()]
        return {name: holders for name, (_, holders) in zip(names, self.words.find(names), strict=True)}


def _why_not_read(exhibit: Exhibit, extractor_version: int) -> str | None:
    if exhibit.kind != "capture":
        return "kind-not-read"
    if exhibit.build_outcome != "built":
        return f"build-{exhibit.build_outcome or 'missing'}"
    if exhibit.extractor_version != extractor_version:
        return "build-older"
    return None if exhibit.has_text else "no-text"
