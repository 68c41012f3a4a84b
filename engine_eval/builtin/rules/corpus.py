"""The engine's index of a Case: which Captures it may read, and which of them hold
each identifier.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter

from engine_eval import Exhibit, Field, Holders, Profile
from engine_eval.builtin.rules import identifiers
from engine_eval.builtin.rules.field_rows import fields_that_matter
from engine_eval.builtin.rules.identifiers import (
    MAILBOX_HEADERS,
    MESSAGE_ID,
    PLAIN_URL,
    REPLY_HEADERS,
    fold_spaces,
    link_target,
)
from engine_eval.builtin.rules.link_targets import LinkTargets
from engine_eval.builtin.rules.params import Params
from engine_eval.builtin.rules.phrases import find_phrase

MESSAGE_FIELDS = ("header.message-id", *REPLY_HEADERS)
URL_FIELDS = ("link.href", "text.url")
_PROGRESS_EVERY = 2000


@dataclass(frozen=True)
class Tie:
    """A link or a header mailbox that puts a Subject's name together with an address or handle."""

    # More than one where Subjects share the name.
    subject_ids: list[str]
    identifier: str
    exhibit_id: str
    value: Field
    # The link's text. A header mailbox holds the name within `value`.
    name: Field | None


class Corpus:
    """Built once for a pass, and shared by its runs.

    `identifiers` describes the strings that it is keyed by.
    """

    def __init__(self, profile: Profile, params: Params, progress: Callable[..., None]) -> None:
        self.profile, self.params, self.progress = profile, params, progress
        self.subjects = {subject.id: subject for subject in profile.subjects()}
        self.accounts = identifiers.Accounts(profile)
        # Each Exhibit is withheld, or read, or counted by its kind and the reason why it was not
        # read.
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
        shared_hosts = [*identifiers.listed_hosts(), *profile.shared_hosts()]
        self._shared_hosts = {f"host:{identifiers.ascii_host(host)}" for host in shared_hosts}
        self.subjects_by_name: dict[str, list[str]] = {}
        for subject in self.subjects.values():
            if subject.kind != "document":
                self.subjects_by_name.setdefault(fold_spaces(subject.name), []).append(subject.id)
        self._links = LinkTargets(profile, self.read)
        # How many Captures have each URL, less the fragment.
        self.capture_counts = Counter([url.partition("#")[0] for url in self._links.urls.values()])
        self._holders: dict[str, list[str]] = defaultdict(list)
        # By URL or message identity: the Exhibits that it names, and those that link or reply to
        # it.
        self.targets_of: dict[str, list[str]] = defaultdict(list)
        self.sources_of: dict[str, list[str]] = defaultdict(list)
        self.ties: list[Tie] = []
        self._searched = cache(self._search)
        with ThreadPoolExecutor(1) as beside:
            words = beside.submit(profile.word_index, self.read)
            self._read_fields()
        self.words = words.result()
        self.ties_by_subject: dict[str, list[Tie]] = defaultdict(list)
        self.ties_by_match_key: dict[str, list[Tie]] = defaultdict(list)
        for tie in self.ties:
            self.ties_by_match_key[self.match_key(tie.identifier)].append(tie)
            for subject_id in tie.subject_ids:
                self.ties_by_subject[subject_id].append(tie)
        # For each tied address or handle in lower case, every spelling of it that some Exhibit
        # holds.
        self.spellings: dict[str, list[str]] = {tie.identifier.lower(): [] for tie in self.ties}
        for identifier in self._holders:
            if identifier.lower() in self.spellings:
                self.spellings[identifier.lower()].append(identifier)

    def text(self, exhibit_id: str) -> str:
        """A Capture's text. A file that has gone counts as changed: it holds nothing, and the run
        goes on.
        """
        try:
            return self.profile.text(exhibit_id)
        except OSError:
            return ""

    def url(self, exhibit_id: str) -> str:
        """A Capture's own URL, in the form in which URLs are compared."""
        return self._links.urls[exhibit_id]

    def target(self, field: Field) -> str:
        """The URL that a link points to."""
        return self._links.of(field)

    def in_field(self, field: Field) -> tuple[str | None, ...]:
        """The address, handle or link target that a field holds."""
        if field.name in URL_FIELDS:
            target = self.target(field)
            return self.accounts.in_url(target), self.link_identifier(target)
        if field.name in MAILBOX_HEADERS:
            return (identifiers.mailbox(field)[1],)
        return (identifiers.address(field.reading),) if field.name == "text.address" else ()

    def held_by(self, identifier: str) -> list[str]:
        """The ids of the Exhibits that hold the identifier."""
        return self._holders.get(identifier) or self._searched(identifier)

    def count(self, identifier: str) -> Holders:
        """How many Exhibits hold the identifier, out of all that were read."""
        return Holders(count=len(self.held_by(identifier)), of=len(self.read))

    def is_common(self, identifier: str) -> bool:
        """Whether the identifier is too widely held to be evidence, or is a known shared
        mail host.
        """
        widely_held = len(self.held_by(identifier)) > self.params.common_host_share * len(self.read)
        return self.params.guard_common_host and (widely_held or identifier in self._shared_hosts)

    def is_own(self, identifier: str) -> bool:
        """Whether the identifier is the investigator's own, in any letter case and by any URL of
        the profile.
        """
        account = self.accounts.in_url(identifier.removeprefix("link:"))
        return identifier.lower() in self._own or (
            account is not None and account.lower() in self._own
        )

    def match_key(self, identifier: str) -> str:
        """What two ties must share to join their Subjects: the mail host if it is rare, else the
        identifier.
        """
        host = identifiers.host_of(identifier)
        return host if host and not self.is_common(host) else identifier

    def may_support(self, exhibit_id: str) -> bool:
        """Whether the Exhibit can be evidence. One that a model wrote cannot."""
        return not (
            self.params.guard_ai_origin and self.read[exhibit_id].source_class == "ai-origin"
        )

    def link_identifier(self, target: str) -> str:
        """A link target as an identifier."""
        return f"link:{target if self.params.guard_fragment else target.partition('#')[0]}"

    def _own_identifiers(self) -> set[str]:
        own = set()
        for value in self.profile.own_identifiers():
            own |= {self.link_identifier(link_target(value)), *self.accounts.in_prose(value)}
        return {identifier.lower() for identifier in own}

    def _read_fields(self) -> None:
        own_urls = {
            exhibit_id: self.link_identifier(url) for exhibit_id, url in self._links.urls.items()
        }
        for exhibit_id, url in own_urls.items():
            self._holders[url].append(exhibit_id)
            self.targets_of[url].append(exhibit_id)
        pages, prefixes, is_plain = self.capture_counts, self.accounts.prefixes, PLAIN_URL.fullmatch

        def may_name_a_capture_or_account(url: str) -> bool:
            return not is_plain(url) or url in pages or url.startswith(prefixes)

        others = ("text.address", *MAILBOX_HEADERS, *MESSAGE_FIELDS)
        rows = fields_that_matter(
            self.profile, self.subjects_by_name, may_name_a_capture_or_account, others
        )
        for number, (exhibit_id, fields) in enumerate(groupby(rows, attrgetter("exhibit_id"))):
            if number % _PROGRESS_EVERY == 0:
                self.progress()
            if exhibit_id in own_urls:
                self._read_exhibit(exhibit_id, own_urls[exhibit_id], list(fields))

    def _read_exhibit(self, exhibit_id: str, own_url: str, fields: list[Field]) -> None:
        """Notes the Exhibit's ties, and the identifiers that it holds.

        Each link text in `fields` is a name.
        """
        labels = {field.unit: field for field in fields if field.name == "link.text"}
        for field in fields:
            account, name, label = None, None, None
            if field.name == "text.address":
                account = identifiers.address(field.reading)
            elif field.name in URL_FIELDS:
                target = self._links.of(field)
                account = self.accounts.in_url(target)
                if field.name == "link.href" and (label := labels.get(field.unit)):
                    name = label.reading
                # Most URLs lead to no Capture. Those are searched for only if a question names one.
                if target.partition("#")[0] in self.capture_counts:
                    link = self.link_identifier(target)
                    if link != own_url:
                        _add(self._holders[link], exhibit_id)
                    if field.name == "link.href":
                        _add(self.sources_of[link], exhibit_id)
            elif field.name in MAILBOX_HEADERS:
                name, account = identifiers.mailbox(field)
            elif field.name in MESSAGE_FIELDS:
                index = self.sources_of if field.name in REPLY_HEADERS else self.targets_of
                for message in MESSAGE_ID.findall(field.reading):
                    _add(self._holders[f"message:{message}"], exhibit_id)
                    _add(index[f"message:{message}"], exhibit_id)
            if account:
                _add(self._holders[account], exhibit_id)
                if host := identifiers.host_of(account):
                    _add(self._holders[host], exhibit_id)
                if name and name in self.subjects_by_name and not self.is_own(account):
                    self.ties.append(
                        Tie(self.subjects_by_name[name], account, exhibit_id, field, label)
                    )

    def _search(self, identifier: str) -> list[str]:
        """The holders of what is not indexed: a name, or a URL that leads to no Capture."""
        kind, _, value = identifier.partition(":")
        if kind == "name":
            found = [
                holder
                for holder in self._may_hold_name[value]
                if find_phrase(value, self.text(holder))
            ]
            for subject_id in self.subjects_by_name.get(value, ()):
                found += [tie.exhibit_id for tie in self.ties_by_subject[subject_id]]
        elif kind == "link":
            fields = (
                field
                for field in self.profile.fields(names=URL_FIELDS)
                if field.exhibit_id in self.read
            )
            found = [
                field.exhibit_id
                for field in fields
                if self.link_identifier(self.target(field)) == identifier
            ]
        else:
            found = []
        return list(dict.fromkeys(found))

    @cached_property
    def _may_hold_name(self) -> dict[str, list[str]]:
        """By Subject's name, the Captures that may hold it.

        The word index ignores case, so it finds too many.
        """
        names = [fold_spaces(subject.name) for subject in self.subjects.values()]
        return {
            name: holders for name, (_, holders) in zip(names, self.words.find(names), strict=True)
        }


def _add(holders: list[str], exhibit_id: str) -> None:
    """An Exhibit's rows are adjacent, so if it is in the list already, it is the last."""
    if not holders or holders[-1] != exhibit_id:
        holders.append(exhibit_id)


def _why_not_read(exhibit: Exhibit, extractor_version: int) -> str | None:
    if exhibit.kind != "capture":
        return "kind-not-read"
    if exhibit.build_outcome != "built":
        return f"build-{exhibit.build_outcome or 'missing'}"
    if exhibit.extractor_version != extractor_version:
        return "build-older"
    return None if exhibit.has_text else "no-text"
