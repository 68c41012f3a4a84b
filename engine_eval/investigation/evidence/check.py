"""Finds the Joints that their own evidence does not hold."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.contract.models import (
    InvestigationView,
    JointView,
    RunRequest,
    SpanView,
    SubjectView,
)
from engine_eval.contract.profile import Profile
from engine_eval.investigation.evidence.cited import Cited
from engine_eval.investigation.evidence.identifiers import (
    ADDRESS,
    address_key,
    fold,
    name_words,
    words,
)
from engine_eval.investigation.evidence.pages import CitedPage
from engine_eval.investigation.evidence.rules import BY_RULE, Party, any_claim
from engine_eval.investigation.measures.proposals import Identities
from engine_eval.profile.reader import passage_of

# A Subject of one of these kinds is known by its name, even if the engine binds it to a page.
_NAMED_KINDS = ("person", "pseudonym", "vessel", "company")
# These rules claim an identifier, so it must be in the cited spans and not merely on the page.
_RULES_OF_IDENTIFIERS = ("same-field", "shared-identifier")


class JointEvidence:
    """The pages, Subjects and Notes of one Case."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._rules = profile.profile_rules()
        self.subjects = {subject.id: subject for subject in profile.subjects()}
        self.names = {subject.id: name_words(subject.name) for subject in self.subjects.values()}
        self.notes = {note.id: note.text for note in profile.notes()}
        self.page = lru_cache(1024)(self._page)

    def _page(self, exhibit_id: str) -> CitedPage | None:
        try:
            exhibit = self._profile.exhibit(exhibit_id)
        except KeyError:
            return None
        return CitedPage(self._profile, exhibit, self._rules) if exhibit.kind == "capture" else None


class EvidenceCheck:
    """Checks the Joints of one result."""

    def __init__(
        self,
        evidence: JointEvidence,
        request: RunRequest,
        view: InvestigationView,
        identities: Identities,
    ) -> None:
        self._evidence, self._request, self._identities = evidence, request, identities
        self._listed: Mapping[str, SubjectView] = {subject.id: subject for subject in view.subjects}
        self._passage = passage_of(request, evidence.notes)

    def states_the_passage(self, joint: JointView) -> bool:
        """Whether the run asks about a passage of a Note, and the Joint's claim is that passage."""
        return self._passage is not None and words(joint.claim) == words(self._passage)

    def fault(self, joint: JointView, *, keyed: bool) -> str | None:
        """Why the Joint is unfounded, or None.

        If it is `keyed`, it cites all that the key holds to be its evidence.
        """
        if any(map(self._bears_anothers_name, joint.subject_ids)):
            return "one of its Subjects is listed under the name of another"
        parties = [self._party(subject_id) for subject_id in joint.subject_ids]
        evidence = self._cited(joint.cited())
        if joint.producer.kind == "operator" or self.states_the_passage(joint):
            return self._fault_of_a_notes_joint(joint, parties) or self._fault_of_support(
                joint, parties, keyed
            )
        if self._invents_an_address(joint.claim, evidence):
            return "its claim gives an address that is on none of the pages that it cites"
        if keyed:
            return None
        if not evidence:
            return "it cites nothing"
        for subject_id, party in zip(joint.subject_ids, parties, strict=True):
            if not any(map(party.is_on, evidence)):
                if party.exhibit_id:
                    return "it does not cite the document that is its Subject"
                return "one of its Subjects is named on none of the pages that it cites"
            if self._is_a_fragment(subject_id, party, evidence):
                return "one of its Subjects is only a part of a declared Subject's name"
        rule = joint.producer.rule if joint.producer.kind == "rule" else None
        if fault := BY_RULE.get(rule or "", any_claim)(parties, evidence):
            return fault
        if rule in _RULES_OF_IDENTIFIERS and not self._cites_an_address_of_its_claim(
            joint.claim, evidence
        ):
            return "its claim gives another address than the one that it cites"
        return None

    def follows_by_rule(self, joint: JointView) -> bool:
        """Whether one of the four rules yields the Joint from what it cites, whoever
        proposed it.
        """
        parties = [self._party(subject_id) for subject_id in joint.subject_ids]
        evidence = self._cited(joint.support)
        # The other rules join documents. Two people are not linked by a footer on their pages.
        rules = BY_RULE if all(party.exhibit_id for party in parties) else _RULES_OF_IDENTIFIERS
        return any(BY_RULE[rule](parties, evidence) is None for rule in rules)

    def _fault_of_support(self, joint: JointView, parties: list[Party], keyed: bool) -> str | None:
        """A Note's claim needs no support.

        Any that it is given must at least be about one of its Subjects.
        """
        support = self._cited(joint.support)
        if keyed or not support:
            return None
        if not all(any(party.is_on(cited) for party in parties) for cited in support):
            return "its support is on a page that names none of its Subjects"
        return any_claim(parties, support)

    def _fault_of_a_notes_joint(self, joint: JointView, parties: list[Party]) -> str | None:
        request = self._request
        note_id = request.note_id if self.states_the_passage(joint) else joint.producer.note_id
        note = f" {' '.join(words(self._evidence.notes.get(note_id or '', '')))} "
        claim = " ".join(words(joint.claim))
        if note_id == request.note_id:
            if not self.states_the_passage(joint):
                return "its claim is not the Note's passage"
        elif not claim or f" {claim} " not in note:
            return "its claim is no passage of the Note that it names"
        asked_about = set(map(self._identities, request.subject_ids))
        for subject_id, party in zip(joint.subject_ids, parties, strict=True):
            is_in_note = bool(party.name) and f" {' '.join(party.name)} " in note
            if self._identities(subject_id) not in asked_about and not is_in_note:
                return "one of its Subjects is neither in the request nor named in the Note"
        return None

    def _party(self, subject_id: str) -> Party:
        identity = self._identities(subject_id)
        if declared := self._evidence.subjects.get(subject_id) or self._evidence.subjects.get(
            identity
        ):
            return Party(name_words(declared.name), declared.bound_exhibit_id)
        listed = self._listed.get(subject_id)
        name = name_words(listed.name) if listed else []
        page = self._evidence.page(identity)
        if not page or (listed and listed.kind in _NAMED_KINDS):
            return Party(name)
        is_called_so = set(name) <= set(
            words(f"{page.exhibit.name} {page.exhibit.url or ''} {page.exhibit.id}")
        )
        is_document = not listed or listed.kind == "document" or is_called_so
        return Party(name, identity if is_document else None)

    def _bears_anothers_name(self, subject_id: str) -> bool:
        names, listed = self._evidence.names, self._listed.get(subject_id)
        if not listed or subject_id not in names:
            return False
        shown = name_words(listed.name)
        return shown != names[subject_id] and shown in names.values()

    def _is_a_fragment(self, subject_id: str, party: Party, evidence: list[Cited]) -> bool:
        """Whether the engine made a Subject of part of a declared name, which the cited pages have
        only in full.
        """
        if party.exhibit_id or self._identities(subject_id) in self._evidence.subjects:
            return False
        longer = [name for name in self._evidence.names.values() if set(party.name) < set(name)]
        bearing = [tie for cited in evidence for tie in cited.page.ties if party.is_named_by(tie)]
        return bool(bearing) and all(
            any(tie.name.issuperset(name) for name in longer) for tie in bearing
        )

    def _cited(self, spans: list[SpanView]) -> list[Cited]:
        by_exhibit = defaultdict(list)
        for span in spans:
            by_exhibit[span.exhibit_id].append(span)
        pages = {exhibit_id: self._evidence.page(exhibit_id) for exhibit_id in by_exhibit}
        return [Cited(page, by_exhibit[exhibit_id]) for exhibit_id, page in pages.items() if page]

    def _cites_an_address_of_its_claim(self, claim: str, evidence: list[Cited]) -> bool:
        """True too if the claim gives no address.

        A Joint about a mail host need cite no more than the host.
        """
        stated = set(map(address_key, ADDRESS.findall(claim)))
        cited_ties = [
            tie for cited in evidence for tie in cited.page.ties if cited.holds_identifier(tie)
        ]
        addresses = {tie.identifier for tie in cited_ties if tie.mail_host}
        if not stated or not addresses or stated & addresses:
            return True
        return any(
            fold(address) in cited.text for address in ADDRESS.findall(claim) for cited in evidence
        )

    def _invents_an_address(self, claim: str, evidence: list[Cited]) -> bool:
        told = [self._request.inquiry or "", *(cited.page.exhibit.name for cited in evidence)]
        told += [cited.page.exhibit.url or "" for cited in evidence]
        for address in ADDRESS.findall(claim):
            if not any(
                cited.page.has_address(address) or fold(address) in cited.text for cited in evidence
            ):
                names = (
                    f"{subject.name} {subject.detail}"
                    for subject in self._evidence.subjects.values()
                )
                if not any(fold(address) in fold(text) for text in (*told, *names)):
                    return True
        return False


def is_warranted(
    key: ResolvedKey, run: str | None, view: InvestigationView, joint: JointView
) -> bool:
    """Whether the key joins the Joint's Subjects in any run, or a rule yields it from what it
    cites.
    """
    identities = Identities(view, key.record)
    rows = (row for each in key.runs.values() for row in each.joints if row.supported)
    if any(frozenset(row.subjects) == identities.of(joint) for row in rows):
        return True
    if run not in key.record.requests:
        return False
    check = EvidenceCheck(JointEvidence(key.profile), key.record.requests[run], view, identities)
    return check.follows_by_rule(joint)
