"""Names things for people. Whatever an engine wrote passes through here on its way to a report."""

from collections.abc import Iterable

from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.common.text import shorten
from engine_eval.contract.secret import REDACTED
from engine_eval.investigation.measures.proposals import Proposal

_LISTED = 5
# A report's own terms, such as "not exercised", stay even if an engine leaked the same words.
_LONGEST_TERM = 16


class DisplayText:
    """Turns an engine's words and our ids into short text with no secret in it."""

    def __init__(self, answer_key: ResolvedKey, leaked_lines: Iterable[str] = ()) -> None:
        """`leaked_lines` is what the twin showed to follow the secrets, though the search may not
        recognise it.
        """
        self._leaked = set(map(_folded, leaked_lines)) - {""}
        record = answer_key.record
        self._secret = answer_key.marks.secret
        self._withheld = {exhibit.exhibit_id for exhibit in record.withheld}
        self._names = {page.exhibit_id: f"page {name}" for name, page in record.pages.items()}
        self._names |= {subject.id: subject.name for subject in record.subjects.values()}

    def text(self, text: str, limit: int = 300) -> str:
        """Any text from the engine, redacted and cut to `limit` characters."""
        # Redacted before it is cut: a cut could leave too few words to recognise.
        return (
            REDACTED
            if self._holds_a_leaked_line(text)
            else shorten(self._secret.redact(text), limit)
        )

    def redacted(self, text: str) -> str:
        """Any text of a report, our own included, with nothing secret left in it."""
        is_leak = len(text) > _LONGEST_TERM and self._holds_a_leaked_line(text)
        return REDACTED if is_leak else self._secret.redact(text)

    def _holds_a_leaked_line(self, text: str) -> bool:
        return bool(self._leaked) and not self._leaked.isdisjoint(map(_folded, text.split("\n")))

    def claim(self, proposal: Proposal) -> str:
        """A proposal's claim, or a placeholder if it rests on a withheld Exhibit."""
        return REDACTED if self._draws_on_withheld(proposal) else self.text(proposal.joint.claim)

    def subjects(self, proposal: Proposal) -> dict[str, str]:
        """Each Subject's name, by our id for it."""
        hidden = self._draws_on_withheld(proposal)
        return {
            s: REDACTED if hidden and s not in self._names else self.name(s)
            for s in proposal.subjects
        }

    def _draws_on_withheld(self, proposal: Proposal) -> bool:
        """Such a Joint's claim, or a name that it brings, may quote less than the leak check can
        see.
        """
        joint = proposal.joint
        unmarked = (span for span in joint.no_longer_counted if span.availability != "withheld")
        return any(
            s.exhibit_id in self._withheld
            for s in (*proposal.cited, *joint.unreviewed, *joint.dismissed, *unmarked)
        )

    def name(self, identity: str) -> str:
        """A Subject or an Exhibit, by our id for it."""
        return self._names.get(identity) or self.text(identity.removeprefix("name:"), 80)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def listed(items: Iterable[str]) -> str:
    """The first few distinct items, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    rest = f" and {len(distinct) - _LISTED:,} more" if len(distinct) > _LISTED else ""
    return ", ".join(distinct[:_LISTED]) + rest
