"""`engine-eval freshness`: does a retriever forget what is no longer true, and only that?"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.retrieval import SearchResult
from engine_eval.retrieval import checks, lifecycle, model, outcome, workspace
from engine_eval.retrieval.cases import Finder, FreshnessCase
from engine_eval.retrieval.evaluate import prepared_encoder
from engine_eval.retrieval.lifecycle import BYSTANDER_ID, BYSTANDER_QUERY, SCOPE, State
from engine_eval.retrieval.modes import BUDGETS
from engine_eval.retrieval.pages import write_report
from engine_eval.retrieval.session import Candidate, RetrieverError, RetrieverOptions, Session, started
from engine_eval.retrieval.sources.scan import Scan

NOTES = [
    "The dates and the faults were simulated, on a copy of one document.",
    "asOf filters the latest revision; it does not rebuild history.",
    "These checks say nothing about relevance.",
]


@dataclass(frozen=True)
class Options:
    workspace: Path
    case: Path
    modes: list[str]
    out: Path | None = None
    model_cache: Path | None = None
    junit: Path | None = None


def run(
    options: Options, retriever: RetrieverOptions, progress: Progress = silent, tell: Callable[[str], None] = print
) -> dict[str, Any]:
    candidate = Candidate(retriever)
    case = validated(FreshnessCase, read_json(options.case), options.case)
    with workspace.opened(options.workspace, reuse=True) as space:
        space.protect_origins(options.out, options.junit)
        snapshot = space.scan()
        key = Finder(snapshot).find(case.scope_id, [case.document_id], case.contains, str(options.case))[0]
        original = snapshot.documents[key]
        if not original.body.strip():
            raise EvalError(f"{options.case}: '{case.document_id}' has no text; choose another document")
        encoder = prepared_encoder(space, options.modes, options.model_cache, tell)
        program = candidate.program([options.case, space.path, *filter(None, [options.out])])
        with claimed(options.out) if options.out else nullcontext():
            folder = space.new_folder("freshness")
            sandbox = lifecycle.Sandbox(folder / "sandbox", original, case.query, case.contains)
            (folder / "index").mkdir()
            if encoder:
                model.copy_model(model.find_model(encoder, tell), encoder := folder / "encoder")
            with started(program, retriever.params, folder / "index", encoder, folder / "retriever.log") as session:
                supported = outcome.supported_modes(session, options.modes)
                walk = _Walk(session, case, original.id, original.body)
                results: dict[tuple[int, str], dict[str, Any]] = {}
                for state in sandbox.states():
                    progress("Simulating", state.number, 12)
                    walk.enter(state, sandbox)
                    for mode in options.modes:
                        check = walk.check(state, mode) if mode in supported else outcome.unsupported()
                        # Of a state's steps, the first that fails is the one reported.
                        if results.get((state.number, mode), {}).get("passed") is not False:
                            named = {"state": state.number, "name": f"{state.number}. {state.name}", "mode": mode}
                            results[state.number, mode] = named | check
            report: dict[str, Any] = outcome.report_frame(
                "freshness", candidate, session, list(results.values()), folder
            ) | {
                "workspace": str(space.path),
                "report": str((options.out or folder) / "report.json"),
                "document": {"scope": original.scope, "id": original.id, "title": original.title},
                "modes": {m: "supported" if m in supported else outcome.NOT_SUPPORTED for m in options.modes},
                "checks": list(results.values()),
                "notes": NOTES,
            }
            write_json(folder / "details.json", walk.details)
            write_report(report)
    return report


class _Walk:
    def __init__(self, session: Session, case: FreshnessCase, document_id: str, old_body: str) -> None:
        self.details: list[dict[str, Any]] = []
        self._session, self._case, self._key, self._old_body = session, case, (SCOPE, document_id), old_body
        # What the retriever should now hold.
        self._held = Scan()
        self._error: RetrieverError | None = None

    def enter(self, state: State, sandbox: lifecycle.Sandbox) -> None:
        try:
            if state.step == "sync":
                scan = sandbox.scan()
                self._held.documents = (self._held.documents if scan.faults else {}) | scan.documents
                self._session.sync(scan)
            elif state.step == "rebuild":
                self._session.rebuild()
            if state.step:
                self._error = None
        except RetrieverError as error:
            self._error = error

    def check(self, state: State, mode: str) -> dict[str, Any]:
        budget = BUDGETS[mode]
        if self._error:
            return outcome.errored(self._error)
        try:
            result, other = (
                self._session.search(SCOPE, q, mode, budget, state.as_of) for q in (self._case.query, BYSTANDER_QUERY)
            )
        except RetrieverError as error:
            return outcome.errored(error)
        self.details.append({"state": state.number, "mode": mode, **result.model_dump(mode="json")})
        failures = list(self._failures(state, result))
        if not failures:
            failures += checks.check_result(result, SCOPE, budget, self._held.documents, state.as_of)
        if not checks.rank_of(other, [(SCOPE, BYSTANDER_ID)]):
            failures.append(("bystander", "the second document, which never changed, was not found"))
        expected = {"expected": "found" if state.found else "absent", "asOf": state.as_of.isoformat()}
        return expected | outcome.judged(failures) | outcome.answer_section(result, SCOPE, budget, self._held)

    def _failures(self, state: State, result: SearchResult) -> checks.Failures:
        excerpts = [hit.excerpt for hit in result.hits if (hit.scope, hit.id) == self._key]
        if bool(excerpts) != state.found:
            yield "presence", "the document was not found" if state.found else "the document was still returned"
        elif state.revised and any(checks.holds(self._old_body, excerpt) for excerpt in excerpts):
            yield "revision", "an excerpt comes from the old body"
        elif excerpts and self._case.contains and not any(checks.holds(e, self._case.contains) for e in excerpts):
            yield "contains", "the document was found, but its excerpt lacks the expected text"
        if state.fault and (result.status != "partial" or "source-fault" not in result.gaps):
            yield "fault", "after an incomplete scan the status must be partial, with the gap source-fault"
        elif state.fault is False and "source-fault" in result.gaps:
            yield "fault", "it reported a source fault, and there was none"
