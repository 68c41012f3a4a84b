"""What the engine has read: the eligible Captures, and who holds which identifier."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from engine_eval import Exhibit, Field, Holders, Profile
from engine_eval.builtin.rules import identifiers
from engine_eval.builtin.rules.identifiers import MAILBOX_HEADERS, MESSAGE_ID, REPLY_HEADERS, link_target
from engine_eval.builtin.rules.params import Params

_FIELDS = ("link.href", "link.text", "text.address", "text.url", "header.message-id", *MAILBOX_HEADERS, *REPLY_HEADERS)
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
        self.own = self._own_identifiers() if params.guard_own_identifier else set()
        self._shared_hosts = {
            f"host:{identifiers.ascii_host(host)}" for host in (*identifiers.listed_hosts(), *profile.shared_hosts())
        }
        self._named: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for subject in self.subjects.values():
            if subject.kind != "document":
                self._named[" ".join(subject.name.split())] += (subject.id,)
        # Captures by URL, less the fragment.
        self.captured: dict[str, list[Exhibit]] = defaultdict(list)
        for exhibit in self.read.values():
            self.captured[link_target(exhibit.url or "").partition("#")[0]].append(exhibit)
        self.holders: dict[str, list[str]] = defaultdict(list)
        self.ties: list[Tie] = []
        self._read_fields()
        # For each tied address or handle in lower case, every spelling of it that some Exhibit holds.
        self.respelt: dict[str, list[str]] = {tie.identifier.lower(): [] for tie in self.ties}
        for identifier in self.holders:
            if (spellings := self.respelt.get(identifier.lower())) is not None:
                spellings.append(identifier)
        self.words = profile.word_index(self.read)

    def held_by(self, identifier: str) -> list[str]:
        return self.holders.get(identifier, [])

    def count(self, identifier: str) -> Holders:
        return Holders(count=len(self.held_by(identifier)), of=len(self.read))

    def is_common(self, identifier: str) -> bool:
        widely_held = len(self.held_by(identifier)) > self.params.common_host_share * len(self.read)
        return self.params.guard_common_host and (widely_held or identifier in self._shared_hosts)

    def may_support(self, exhibit_id: str) -> bool:
        return not (self.params.guard_ai_origin and self.read[exhibit_id].source_class == "ai-origin")

    def link(self, target: str) -> str:
        """A link target as an identifier."""
        return f"link:{target if self.params.guard_fragment else target.partition('#')[0]}"

    def _own_identifiers(self) -> set[str]:
        own = set()
        for value in self.profile.own_identifiers():
            target = link_target(value)
            own |= {self.link(target), *self.accounts.in_prose(value)}
        return own

    def _read_fields(self) -> None:
        for exhibit in self.read.values():
            self.holders[self.link(link_target(exhibit.url or ""))].append(exhibit.id)
        by_exhibit = groupby(self.profile.fields(names=_FIELDS), attrgetter("exhibit_id"))
        for number, (exhibit_id, fields) in enumerate(by_exhibit):
            if number % _YIELD_EVERY == 0:
                self.progress()
            if exhibit_id in self.read:
                for identifier in sorted(self._read_exhibit(self.read[exhibit_id], list(fields))):
                    self.holders[identifier].append(exhibit_id)

    def _read_exhibit(self, exhibit: Exhibit, fields: list[Field]) -> set[str]:
        """Notes the Exhibit's ties, and returns the identifiers that it holds."""
        base = exhibit.url or ""
        held = set()
        names = {field.unit: field for field in fields if field.name == "link.text" and field.reading in self._named}
        for field in fields:
            account, name, label = None, None, names.get(field.unit)
            if field.name == "link.href":
                target = link_target(field.reading, base)
                account, name = self.accounts.in_url(target), label and label.reading
                # Only a link that might lead to a Capture is ever asked about.
                if target.partition("#")[0] in self.captured:
                    held.add(self.link(target))
            elif field.name in MAILBOX_HEADERS:
                (name, account), label = identifiers.mailbox(field), None
            elif field.name.startswith("header."):
                held.update(f"message:{message}" for message in MESSAGE_ID.findall(field.reading))
            else:
                account = self.accounts.in_field(field, base)
            if account:
                held |= {account, identifiers.host_of(account) or account}
                if name and name in self._named and account not in self.own:
                    self.ties.append(Tie(self._named[name], account, exhibit.id, field, label))
        # It holds its own URL already.
        return held - {self.link(link_target(base))}


def _why_not_read(exhibit: Exhibit, extractor_version: int) -> str | None:
    if exhibit.kind != "capture":
        return "kind-not-read"
    if exhibit.build_outcome != "built":
        return f"build-{exhibit.build_outcome or 'missing'}"
    if exhibit.extractor_version != extractor_version:
        return "build-older"
    return None if exhibit.has_text else "no-text"
