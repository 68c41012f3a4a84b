"""What report.html draws: each run's Subjects and Joints, with every cited span in its
stored text.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import KeyedAbsence, KeyedJoint, ResolvedKey, counts_in_recall
from engine_eval.contract.models import SpanView
from engine_eval.contract.secret import REDACTED
from engine_eval.investigation.display_text import DisplayText
from engine_eval.investigation.measures.proposals import Proposal, place
from engine_eval.investigation.measures.run import RunScore
from engine_eval.investigation.report.run_model import RunResult

_AROUND, _MARKED, _SPANS = 110, 700, 12
_ORDER = ("forbidden", "unfounded", "missed", "wrong", "found", "unkeyed")


@dataclass
class _Joint:
    """One entry of the list. `cited` and `planted` hold the numbers of excerpts."""

    status: str
    claim: str
    reach: str
    subjects: Sequence[str]
    notes: list[str]
    planted: list[int]
    cited: list[int] = field(default_factory=list)
    # How many more spans it cites.
    more: int = 0


@dataclass(frozen=True)
class _Excerpt:
    where: str
    # The text before the span, the span, and the text after it.
    text: list[str]
    problem: str | None


class Explorer:
    """Collects the data for `explorer.js`."""

    def __init__(self, case: Case, key: ResolvedKey, display: DisplayText) -> None:
        self._profile = case.stored
        self._fixtures = key.fixtures
        self._display = display
        self._withheld = {exhibit.exhibit_id for exhibit in key.record.withheld}
        self._stored = lru_cache(256)(self._read)
        self._numbers: dict[object, int] = {}
        # Joints refer to these by number, since many cite the same place.
        self._excerpts: list[_Excerpt] = []

    def data(
        self, scores: Mapping[str, RunScore], results: Mapping[str, RunResult]
    ) -> dict[str, object]:
        """JSON values for the page."""
        runs = [self._run(name, score, results[name]) for name, score in scores.items()]
        return {"runs": runs, "excerpts": list(map(vars, self._excerpts))}

    def _run(self, name: str, score: RunScore, result: RunResult) -> dict[str, object]:
        joints = [*self._proposed(score), *self._missed(score, result)]
        joints.sort(key=lambda joint: _ORDER.index(joint.status))
        # Subjects go by number from here, so that no id of the engine's making reaches the page.
        subjects = dict.fromkeys(subject for joint in joints for subject in joint.subjects)
        numbers = {subject: number for number, subject in enumerate(subjects)}
        hidden = set()
        for proposal in score.proposals:
            hidden |= {
                subject
                for subject, shown in self._display.subjects(proposal).items()
                if shown == REDACTED
            }
        return {
            "name": name,
            "question": result.question,
            "subjects": [
                REDACTED if subject in hidden else self._name(subject) for subject in subjects
            ],
            "joints": [
                vars(joint) | {"subjects": [numbers[each] for each in joint.subjects]}
                for joint in joints
            ],
        }

    def _proposed(self, score: RunScore) -> Iterator[_Joint]:
        rows: dict[Proposal, list[KeyedJoint]] = defaultdict(list)
        for row, proposals in score.found:
            for proposal in proposals:
                rows[proposal].append(row)
        barred = {proposal.signature: row for row, proposal in score.forbidden}
        broken = {id(span): reason for span, reason in score.spans.unresolved}
        wrong, unfounded = set(score.wrong), dict(score.unfounded)
        for proposal in score.proposals:
            keyed: Sequence[KeyedJoint | KeyedAbsence] = rows[proposal]
            status = "found" if keyed else "unkeyed"
            planted = _places(rows[proposal])
            if absence := barred.get(proposal.signature):
                status, keyed = "forbidden", [absence]
                planted[:0] = [
                    [trap] for trap in absence.spans if any(map(trap.overlaps, proposal.cited))
                ]
            elif proposal in wrong:
                status = "wrong"
            notes = [f"Key row {row.key}. {self._fixtures.get(row.fixture, '')}" for row in keyed]
            if proposal in unfounded:
                status = "forbidden" if absence else "unfounded"
                notes.insert(0, f"It is unfounded, because {unfounded[proposal]}.")
            yield _Joint(
                status=status,
                claim=self._display.claim(proposal),
                reach=self._display.text(proposal.reach, 60),
                subjects=sorted(proposal.subjects),
                notes=notes,
                cited=[
                    self._excerpt(span, broken.get(id(span))) for span in proposal.cited[:_SPANS]
                ],
                more=max(0, len(proposal.cited) - _SPANS),
                planted=self._planted(planted, proposal.cited),
            )

    def _missed(self, score: RunScore, result: RunResult) -> Iterator[_Joint]:
        for row, told in zip(score.key.joints, result.rows, strict=True):
            if told.why and (counts_in_recall(row.reach, score.track) or row.required):
                notes = [told.why.reason, told.why.tests]
                if not row.required:
                    notes.append("The bar does not require it.")
                claim = f"{row.key}: {', '.join(told.subjects)}"
                yield _Joint(
                    "missed",
                    claim,
                    row.reach,
                    row.subjects,
                    notes,
                    self._planted(_places([row]), []),
                )

    def _name(self, subject: str) -> str:
        if (name := self._display.name(subject)) == subject:
            try:
                return self._profile.exhibit(subject).name[:80]
            except KeyError:
                pass
        return name

    def _planted(self, planted: list[list[SpanView]], cited: list[SpanView]) -> list[int]:
        def shown(places: list[SpanView]) -> SpanView:
            """The place that was cited, else the one in a header or link, else the first."""
            return min(
                places, key=lambda at: (not any(map(at.overlaps, cited)), at.locator.field is None)
            )

        return [self._excerpt(shown(places), None) for places in planted]

    def _excerpt(self, span: SpanView, problem: str | None) -> int:
        key = (span.exhibit_id, place(span), problem, problem and span.value)
        if key not in self._numbers:
            self._numbers[key] = len(self._excerpts)
            self._excerpts.append(self._cut(span, problem))
        return self._numbers[key]

    def _cut(self, span: SpanView, problem: str | None) -> _Excerpt:
        at = span.locator
        part = "" if at.part is None else f" {at.part}"
        where = f"{self._name(span.exhibit_id)}, {at.representation}{part}, {at.start} to {at.end}"
        if span.exhibit_id in self._withheld:
            return _Excerpt(where, ["", REDACTED, ""], "It lies in a withheld Exhibit.")
        units = self._stored(span.exhibit_id, at.representation, at.part)
        start = max(at.start, 0)
        end = max(min(at.end, start + _MARKED), start)
        is_cut = end < at.end
        edges = [
            (max(start - _AROUND, 0), start),
            (start, end),
            (end, end if is_cut else end + _AROUND),
        ]
        text = [units[2 * first : 2 * last].decode("utf-16-le", "ignore") for first, last in edges]
        if is_cut:
            text[1] += "…"
        # What it claims to have read is left out: it could be a few words of anything, withheld
        # text too.
        return _Excerpt(where, text, problem and f"It does not resolve: {problem}.")

    def _read(self, exhibit_id: str, representation: str, part: int | None) -> bytes:
        try:
            if representation == "html-part":
                text = dict(enumerate(self._profile.html(exhibit_id)))[-1 if part is None else part]
            elif representation == "text":
                text = self._profile.text(exhibit_id)
            else:
                text = self._profile.exhibit(exhibit_id).url or ""
        except (KeyError, ValueError):
            return b""
        return text.encode("utf-16-le")


def _places(rows: list[KeyedJoint]) -> list[list[SpanView]]:
    return [places for row in rows for places in row.spans.values()]
