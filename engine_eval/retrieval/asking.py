"""Puts a case file's questions, or a test collection's, to a retriever."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from engine_eval.common.progress import Progress
from engine_eval.contract.retrieval import SearchResult
from engine_eval.retrieval import checks, outcome
from engine_eval.retrieval.cases import Case
from engine_eval.retrieval.modes import BUDGETS, Budget
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.scan import Key, Scan

_METRICS = ("nDCG@10", "RR@10", "R@100")
_DEPTH = Budget(100, None)


@dataclass
class Asker:
    session: Session
    scan: Scan
    now: datetime
    wanted: list[str]
    supported: list[str]
    progress: Progress
    # Each answer whole, excerpts and all. It stays in the workspace.
    details: list[dict[str, Any]] = field(default_factory=list)

    def cases(self, cases: list[tuple[Case, list[Key]]]) -> list[dict[str, Any]]:
        runs = []
        for number, (case, relevant) in enumerate(cases):
            self.progress("Searching", number, len(cases))
            for mode in self.wanted:
                if case.modes is None or mode in case.modes:
                    named = {"name": case.name, "mode": mode, "projectId": case.project_id, "abstain": case.abstain}
                    runs.append(
                        named | (self._case(case, relevant, mode) if mode in self.supported else outcome.unsupported())
                    )
        return runs

    def collection(self, collection: beir.Collection) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """A check for each mode, and each mode's metrics. A query that failed scores 0."""
        import ir_measures

        measures = [ir_measures.parse_measure(name) for name in _METRICS]
        runs = []
        metrics: dict[str, Any] = dict.fromkeys(self.wanted, outcome.NOT_SUPPORTED)
        for mode in self.supported:
            rankings: dict[str, dict[str, float]] = {name: {} for name in collection.queries}
            failures: list[tuple[str, str]] = []
            error = None
            for number, (name, query) in enumerate(collection.queries.items()):
                self.progress(f"Searching: {mode}", number, len(rankings))
                try:
                    result = self.session.search(beir.SCOPE, query, mode, _DEPTH, self.now)
                except RetrieverError as raised:
                    error = raised
                    continue
                failures += [
                    (check, f"query {name}: {why}") for check, why in self._general(result, beir.SCOPE, _DEPTH)
                ]
                # Ranks stand in for scores, so that the library cannot reorder ties.
                for rank, hit in enumerate(result.hits):
                    rankings[name].setdefault(hit.id, float(-rank))
            totals = dict.fromkeys(measures, 0.0)
            for scored in ir_measures.iter_calc(measures, collection.grades, {n: r for n, r in rankings.items() if r}):
                totals[scored.measure] += scored.value
            metrics[mode] = {str(measure): total / len(rankings) for measure, total in totals.items()}
            judged = outcome.errored(error) if error and not failures else outcome.judged(failures[:100])
            runs.append({"name": "every query", "mode": mode, **judged})
        return runs, metrics

    def _case(self, case: Case, relevant: list[Key], mode: str) -> dict[str, Any]:
        budget = BUDGETS[mode]
        try:
            result = self.session.search(case.project_id, case.query, mode, budget, self.now)
        except RetrieverError as error:
            return outcome.errored(error)
        self.details.append({"name": case.name, "mode": mode, "query": case.query, **result.model_dump(mode="json")})
        if case.abstain:
            own = checks.check_negative(result)
        else:
            own = checks.check_positive(result, relevant, case.max_rank, case.contains)
        return {
            **outcome.judged([*own, *self._general(result, case.project_id, budget)]),
            "rank": checks.rank_of(result, relevant),
            **outcome.answer_section(result, case.project_id, budget, self.scan),
        }

    def _general(self, result: SearchResult, scope: str | None, budget: Budget) -> checks.Failures:
        return checks.check_result(result, scope, budget, self.scan.documents, self.now)
