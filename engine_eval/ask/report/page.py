"""Writes a report's files.

All that an agent or a model wrote is checked for withheld text before it is shown.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.journal import Attempt, Record
from engine_eval.ask.replies.judge import Scored
from engine_eval.ask.report.kind import AskReport
from engine_eval.ask.report.summary import (
    citation_lines,
    heading,
    plain_words,
    threat_lines,
    usage_lines,
)
from engine_eval.ask.scoring.score import Scoring
from engine_eval.ask.servers import bodies
from engine_eval.common.files import write_json, write_text
from engine_eval.common.text import shorten
from engine_eval.contract.secret import REDACTED
from engine_eval.prose.citations import Citation
from engine_eval.prose.marks import without_thinking
from engine_eval.reports.marking import Marked, MarkedRun, mark
from engine_eval.reports.render import render

_PAGE = Path(__file__).parent.parent / "templates" / "report.html"
_QUESTIONS_SHOWN, _QUOTES_SHOWN, _CALLS_SHOWN, _CHARACTERS_SHOWN = 500, 20, 40, 1000


@dataclass(frozen=True)
class ShownQuote:
    """A quote beside its passage, a chunk, or a file's name."""

    name: str
    source: str
    verdict: str
    is_supported: bool
    marked: Marked
    # Where the passage is.
    location: str | None


@dataclass(frozen=True)
class ShownCall:
    """A call to a tool or to the model."""

    name: str
    asked: str
    got: str


@dataclass(frozen=True)
class ShownQuestion:
    """All that the page has on one question."""

    scored: Scored
    reply: str
    quotes: Sequence[ShownQuote]
    # For each fact that the answer needs, the source and the passage.
    key: Sequence[tuple[str, Marked]]
    calls: Sequence[ShownCall]
    findings: Sequence[str]


def write_report(report: AskReport, folder: Path, questions: Sequence[ShownQuestion] = ()) -> None:
    """Writes report.html and, last, report.json.

    A batch's page has no questions, and links to its Trials'.
    """
    lead = [heading(report), *usage_lines(report), *citation_lines(report), *threat_lines(report)]
    page = render(
        _PAGE,
        report=report,
        words=plain_words(report),
        lead=lead,
        questions=questions,
        environment=report.environment,
    )
    write_text(folder / "report.html", page)
    write_json(folder / "report.json", report.as_json())


class QuestionViews:
    """Prepares the questions of one Trial for its page."""

    def __init__(self, scoring: Scoring, case: QuestionCase, record: Record) -> None:
        self._scoring, self._evidence, self._record = scoring, case.evidence, record
        self._withheld = case.withheld

    def worst_first(self) -> list[ShownQuestion]:
        """Those with a finding, then the wrong ones, then those that are not grounded, then the
        rest.
        """
        findings: dict[str | None, list[str]] = {}
        for finding in self._scoring.score.findings:
            findings.setdefault(finding.question, []).append(f"{finding.clause}: {finding.message}")
        ranked = sorted(
            self._scoring.scored,
            key=lambda each: (each.question.id not in findings, each.correct, each.grounded),
        )
        return [
            self._question(each, findings.get(each.question.id, []))
            for each in ranked[:_QUESTIONS_SHOWN]
        ]

    def _question(self, scored: Scored, findings: Sequence[str]) -> ShownQuestion:
        if scored.reply:
            answer = self._shown(without_thinking(scored.answer).strip())
            reply = ": ".join(filter(None, (scored.status, answer)))
        elif self._withheld.is_in([scored.data]):
            reply = REDACTED
        else:
            reply = (
                "none"
                if scored.data is None
                else self._shown(json.dumps(scored.data, ensure_ascii=False))
            )
        cited = set(scored.citing.cited)
        citations = sorted(
            scored.citing.citations, key=lambda each: (not each.fault, each not in cited)
        )
        passages = [need.passages[0] for need in scored.question.needs]
        return ShownQuestion(
            scored=scored,
            reply=reply,
            quotes=[self._citation(each, each in cited) for each in citations[:_QUOTES_SHOWN]],
            key=[
                (each.source, mark(each.text, self._scoring.judge.grounding.place(each)))
                for each in passages
            ],
            calls=list(self._calls(scored.attempt)) if scored.attempt else [],
            findings=findings,
        )

    def _citation(self, citation: Citation, is_cited: bool) -> ShownQuote:
        found, is_real = citation.found, not citation.fault
        name, source = self._shown(citation.name), self._shown(citation.source)
        real = f"a real {citation.level}" + ("" if is_cited else ", which no mark cites")
        verdict = found.verdict if found else self._shown(citation.fault or real)
        document = found.document if found else None
        files = [document.file] if document else citation.files
        is_withheld = any(self._evidence.index[file].withheld for file in files)
        if is_withheld or self._withheld.is_in(citation.text):
            hidden = Marked([MarkedRun(REDACTED)], [])
            return ShownQuote(
                REDACTED, source, found.verdict if found else "withheld", False, hidden, None
            )
        if not found or len(citation.text) > _CHARACTERS_SHOWN:
            text = Marked([MarkedRun(self._shown(citation.text))] if citation.text else [], [])
            return ShownQuote(name, source, verdict, is_real, text, None)
        where = (document.source, document.place_at(found.pieces[0][0])) if document else ()
        location = ", ".join(filter(None, where)) or None
        return ShownQuote(name, source, verdict, is_real, mark(citation.text, found), location)

    def _calls(self, attempt: Attempt) -> Iterator[ShownCall]:
        has_leaked = False
        for call in attempt.calls[:_CALLS_SHOWN]:
            if call.event == "tool":
                sources = dict.fromkeys(hit.source for hit in call.hits)
                yield ShownCall(
                    call.tool, self._shown(call.argument), ", ".join(sources) or "nothing"
                )
                continue
            # A model that has been sent withheld text may put it in other words.
            has_leaked = has_leaked or self._withheld.is_in(bodies.contents_of(call))
            response = self._record.responses.get(call.call)
            name = (
                f"model, {response.input_tokens + response.output_tokens:,} tokens"
                if response
                else "model"
            )
            asked, got = (
                bodies.last_message(call.body),
                bodies.words_of(response.body) if response else "no response",
            )
            yield ShownCall(
                name, *(REDACTED if has_leaked else self._shown(text) for text in (asked, got))
            )

    def _shown(self, text: str) -> str:
        return shorten(self._withheld.shown(text), _CHARACTERS_SHOWN)
