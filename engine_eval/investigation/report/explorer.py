"""What report.html draws: each run's Subjects and Joints, with every cited span in its stored text."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

from engine_eval.contract.models import SpanView
from engine_eval.contract.secret import REDACTED
from engine_eval.investigation.answers import Answers, KeyedJoint
from engine_eval.investigation.case import Case
from engine_eval.investigation.measures.proposals import Proposal, place
from engine_eval.investigation.measures.run import RunScore
from engine_eval.investigation.wording import Wording
from engine_eval.profile.reader import StoredProfile

_AROUND, _MARKED, _SPANS = 110, 700, 12
_ORDER = ("forbidden", "missed", "wrong", "found", "unkeyed")


class Explorer:
    def __init__(self, case: Case, answers: Answers) -> None:
        self._profile, self._answers, self._words = StoredProfile(case.profile), answers, Wording(answers)
        self._withheld = {exhibit.exhibit_id for exhibit in answers.record.withheld}
        self._stored = lru_cache(256)(self._read)
        self._numbers: dict[object, int] = {}
        # Joints refer to these by number, since many cite the same place.
        self._excerpts: list[dict[str, Any]] = []

    def data(self, scores: dict[str, RunScore], report: dict[str, Any]) -> dict[str, Any]:
        runs = [self._run(name, score, report["runs"][name]) for name, score in scores.items()]
        return {"runs": runs, "excerpts": self._excerpts}

    def _run(self, name: str, score: RunScore, told: dict[str, Any]) -> dict[str, Any]:
        rows: dict[Proposal, list[KeyedJoint]] = defaultdict(list)
        for row, proposals in score.found:
            for proposal in proposals:
                rows[proposal].append(row)
        barred = {proposal.signature: row for row, proposal in score.forbidden}
        broken = {id(span): reason for span, reason in score.spans.unresolved}
        wrong, fixtures = set(score.wrong), self._answers.fixtures
        joints: list[dict[str, Any]] = []
        for proposal in score.proposals:
            absence, matched = barred.get(proposal.signature), rows[proposal]
            keyed = [absence] if absence else matched
            traps = [[trap] for trap in absence.spans if any(map(trap.overlaps, proposal.cited))] if absence else []
            joints.append(
                {
                    "status": "forbidden"
                    if absence
                    else "wrong"
                    if proposal in wrong
                    else "found"
                    if matched
                    else "unkeyed",
                    "claim": self._words.claim(proposal),
                    "reach": self._words.text(proposal.reach, 60),
                    "subjects": sorted(proposal.subjects),
                    "notes": [f"Key row {row.key}. {fixtures.get(row.fixture, '')}" for row in keyed],
                    "cited": [self._excerpt(span, broken.get(id(span))) for span in proposal.cited[:_SPANS]],
                    "more": max(0, len(proposal.cited) - _SPANS),
                    "planted": self._planted(traps + _places(matched), proposal.cited),
                }
            )
        reasons = {row["key"]: row["why"] for row in told["rows"]}
        for row in (row for row in score.missed if row.by_rule or row.required):
            why = reasons[row.key]
            joints.append(
                {
                    "status": "missed",
                    "claim": f"{row.key}: {', '.join(map(self._words.name, row.subjects))}",
                    "reach": row.reach,
                    "subjects": row.subjects,
                    "notes": [why["reason"], why["tests"], *([] if row.required else ["The bar does not require it."])],
                    "cited": [],
                    "more": 0,
                    "planted": self._planted(_places([row]), []),
                }
            )
        joints.sort(key=lambda joint: _ORDER.index(str(joint["status"])))
        # Subjects go by number from here, so that no id of the engine's making reaches the page.
        subjects = {
            subject: n for n, subject in enumerate(dict.fromkeys(s for joint in joints for s in joint["subjects"]))
        }
        for joint in joints:
            joint["subjects"] = [subjects[subject] for subject in joint["subjects"]]
        hidden = {s for p in score.proposals for s, shown in self._words.subjects(p).items() if shown == REDACTED}
        return {
            "name": name,
            "question": told["question"],
            "subjects": [REDACTED if subject in hidden else self._name(subject) for subject in subjects],
            "joints": joints,
        }

    def _name(self, subject: str) -> str:
        if (name := self._words.name(subject)) == subject:
            try:
                return self._profile.exhibit(subject).name[:80]
            except KeyError:
                pass
        return name

    def _planted(self, planted: list[list[SpanView]], cited: list[SpanView]) -> list[int]:
        def shown(places: list[SpanView]) -> SpanView:
            """The place that was cited, else the one in a header or link, else the first."""
            return min(places, key=lambda at: (not any(map(at.overlaps, cited)), at.locator.field is None))

        return [self._excerpt(shown(places), None) for places in planted]

    def _excerpt(self, span: SpanView, problem: str | None) -> int:
        key = (span.exhibit_id, place(span), problem, problem and span.value)
        if key not in self._numbers:
            self._numbers[key] = len(self._excerpts)
            self._excerpts.append(self._cut(span, problem))
        return self._numbers[key]

    def _cut(self, span: SpanView, problem: str | None) -> dict[str, Any]:
        at = span.locator
        part = "" if at.part is None else f" {at.part}"
        where = f"{self._name(span.exhibit_id)}, {at.representation}{part}, {at.start} to {at.end}"
        if span.exhibit_id in self._withheld:
            return {"where": where, "text": ["", REDACTED, ""], "problem": "It lies in a withheld Exhibit."}
        units = self._stored(span.exhibit_id, at.representation, at.part)
        start = max(at.start, 0)
        end = max(min(at.end, start + _MARKED), start)
        edges = [(max(start - _AROUND, 0), start), (start, end), (end, end + _AROUND * (end >= at.end))]
        text = [units[2 * first : 2 * last].decode("utf-16-le", "ignore") for first, last in edges]
        text[1] += "…" * (end < at.end)
        # What it claims to have read is left out: it could be a few words of anything, withheld text too.
        return {"where": where, "text": text, "problem": problem and f"It does not resolve: {problem}."}

    def _read(self, exhibit_id: str, representation: str, part: int | None) -> bytes:
        try:
            if representation == "html-part":
                text = dict(enumerate(self._profile.html(exhibit_id)))[-1 if part is None else part]
            else:
                text = (
                    self._profile.text(exhibit_id)
                    if representation == "text"
                    else self._profile.exhibit(exhibit_id).url or ""
                )
        except (KeyError, ValueError):
            return b""
        return text.encode("utf-16-le")


def _places(rows: list[KeyedJoint]) -> list[list[SpanView]]:
    return [places for row in rows for places in row.spans.values()]
