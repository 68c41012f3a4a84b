"""Has a retriever search for each question of a suite, and looks for the facts in its hits."""

from collections.abc import Sequence
from datetime import datetime

from engine_eval.ask.case.traits import FOR_ANOTHER_DATE, FROM_A_SIBLING, NOT_THE_PASSAGE, traits_of
from engine_eval.ask.replies.grounding import Grounding
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.progress import Progress
from engine_eval.prose.chunks import without_markup
from engine_eval.prose.excerpts import stems_in
from engine_eval.reports.misses import Misses, QuestionOutcome
from engine_eval.retrieval import checks
from engine_eval.retrieval.answers import Answers
from engine_eval.retrieval.modes import DEPTH
from engine_eval.retrieval.plain.catalogue import ReturnedPassage
from engine_eval.retrieval.plain.retriever import PlainRetriever
from engine_eval.retrieval.report_model import CaseCheck
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.beir import SCOPE
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.sources.suite import SuiteCorpus, fact_ids
from engine_eval.retrieval.withheld_text import WithheldText, withheld_failure

_FAILURES_KEPT = 100
# A question is missed unless its facts stand within this many places of the best that they could.
_PLACES_TO_SPARE = 2
_HITS_EXAMINED = 10
# A sibling's passage with this share of a fact's words is its version of that fact.
_SHARE_OF_WORDS = 0.8


class SuiteSearches:
    """Each hit takes a place in the ranking. One with a text counts only if that holds a fact."""

    def __init__(
        self,
        suite: SuiteCorpus,
        session: Session,
        plain: PlainRetriever | None,
        scan: Scan,
        now: datetime,
    ) -> None:
        self._session, self._plain, self._scan, self._now = session, plain, scan, now
        self._collection, case = suite.collection, suite.case
        self._questions = [
            each for each in case.key.questions if each.id in suite.collection.queries
        ]
        self._grounding = Grounding(case, case.evidence.matcher)
        self._traits = traits_of(case.evidence, self._questions)
        self._withheld = WithheldText(scan)

    def run(self, progress: Progress) -> Answers:
        """Makes one check for each supported mode. A query that failed scores 0."""
        answers = Answers(grades=self._collection.grades, needs=self._collection.needs)
        for mode in filter(self._session.supports.get, self._session.supports):
            self._ask_all(mode, answers, progress)
        return answers

    def _ask_all(self, mode: str, answers: Answers, progress: Progress) -> None:
        rankings, outcomes = answers.rankings.setdefault(mode, {}), {}
        failures, last_error, found_a_fact = list[tuple[str, str]](), None, False
        for number, question in enumerate(self._questions):
            progress(f"Searching: {mode}", number, len(self._questions))
            try:
                hits, faults = self._search(question.question, mode)
            except RetrieverError as error:
                hits, faults, last_error = [], [], error
            failures += [(rule, f"query {question.id}: {message}") for rule, message in faults]
            if question.needs:
                ranked = rankings[question.id] = self._ranked(question, hits)
                found_a_fact = found_a_fact or not set(ranked).isdisjoint(fact_ids(question))
                outcomes[question.id] = self._outcome(question, hits, ranked)
        if not (found_a_fact or last_error):
            failures.append(("rank", "no query got any of its facts; is the evidence loaded?"))
        answers.misses[mode] = Misses.of(outcomes)
        answers.checks.append(check := CaseCheck.unjudged(name="every query", mode=mode))
        check.judge(failures[:_FAILURES_KEPT])
        if last_error and not failures:
            check.record_error(last_error)

    def _search(self, query: str, mode: str) -> tuple[list[ReturnedPassage], list[tuple[str, str]]]:
        """Returns the hits, and the rules that they break."""
        faults: list[tuple[str, str]] = []
        if self._plain:
            hits = self._plain.search(SCOPE, query, DEPTH.results)
        else:
            result = self._session.search(SCOPE, query, mode, DEPTH, self._now)
            faults += checks.check_result(result, SCOPE, DEPTH, self._scan.documents, self._now)
            hits = [
                ReturnedPassage(
                    (hit.scope, hit.id) if (hit.scope, hit.id) in self._scan.documents else None,
                    checks.without_highlights(hit.excerpt),
                    hit.score,
                    self._withheld.file_in(hit.excerpt),
                )
                for hit in result.hits
            ]
        leaks = [
            withheld_failure(at, hit.withheld) for at, hit in enumerate(hits, 1) if hit.withheld
        ]
        return hits, [*leaks[:1], *faults]

    def _ranked(self, question: KeyedQuestion, hits: Sequence[ReturnedPassage]) -> list[str]:
        """Names each hit by the facts that it is the first to hold, or else by its place."""
        waiting, ranked = dict(enumerate(fact_ids(question))), []
        for place, hit in enumerate(hits, 1):
            file = hit.key[1] if hit.key else None
            held = [
                waiting.pop(number)
                for number in list(waiting)
                if file and self._grounding.holds(question, number, file, hit.text)
            ]
            ranked += held or [f"{file or 'unknown-result'}#hit-{place}"]
        return ranked[: DEPTH.results]

    def _outcome(
        self, question: KeyedQuestion, hits: Sequence[ReturnedPassage], ranked: Sequence[str]
    ) -> QuestionOutcome:
        depth = len(question.needs) + _PLACES_TO_SPARE
        facts = zip(fact_ids(question), question.needs, strict=True)
        lacking = {
            name: need.passages[0].source for name, need in facts if name not in ranked[:depth]
        }
        ahead = min([_HITS_EXAMINED, *(ranked.index(name) for name in lacking if name in ranked)])
        cause = _cause(question, hits[:ahead], set(lacking.values())) if lacking else None
        return QuestionOutcome(traits=self._traits[question.id], missed=bool(lacking), cause=cause)


def _cause(
    question: KeyedQuestion, hits: Sequence[ReturnedPassage], lacking: set[str]
) -> str | None:
    """Tells what came back ahead of the facts in the `lacking` files."""
    roles = {each.source: each.role for each in question.rivals}
    words = stems_in(without_markup(question.needs[-1].passages[0].text))
    files = [(hit.key[1], hit.text) for hit in hits if hit.key]
    for file, text in files:
        is_alike = text is None or len(words & stems_in(text)) >= _SHARE_OF_WORDS * len(words)
        if roles.get(file) == "another date":
            return FOR_ANOTHER_DATE
        if file in roles and is_alike:
            return FROM_A_SIBLING
    return NOT_THE_PASSAGE if any(file in lacking for file, _ in files) else None
