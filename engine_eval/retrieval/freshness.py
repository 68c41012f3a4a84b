"""`engine-eval freshness`: does a retriever forget what is no longer true, and only that?"""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.retrieval import Document, SearchResult
from engine_eval.retrieval import checks, lifecycle, outcome, workspace
from engine_eval.retrieval.candidate import Candidate, RetrieverOptions
from engine_eval.retrieval.cases import Finder, FreshnessCase
from engine_eval.retrieval.evaluate import prepared_encoder
from engine_eval.retrieval.lifecycle import BYSTANDER_ID, BYSTANDER_QUERY, SCOPE, State
from engine_eval.retrieval.modes import BUDGETS, NEEDS_ENCODER
from engine_eval.retrieval.pages import write_report
from engine_eval.retrieval.session import RetrieverError, Session, started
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
        original = _findable(snapshot.documents[key], snapshot.files.get(key, ""), case.query)
        if not original.body.strip():
            raise EvalError(f"{options.case}: '{case.document_id}' has no text; choose another document")
        encoder = prepared_encoder(space, options.modes, options.model_cache, tell)
        program = candidate.program([options.case, space.path, *filter(None, [options.out])], space.origins())
        with claimed(options.out) if options.out else nullcontext(), ExitStack() as clean_up:
            folder = space.new_folder("freshness")
            sandbox = lifecycle.Sandbox(folder / "sandbox", original, case.query, case.contains)
            (folder / "index").mkdir()
            if encoder:
                encoder = replace(encoder, folder=shutil.copytree(encoder.folder, folder / "encoder"))
                clean_up.callback(shutil.rmtree, encoder.folder)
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
                "document": {"scope": original.scope, "id": original.id, "title": snapshot.documents[key].title},
                "modes": {m: "supported" if m in supported else outcome.NOT_SUPPORTED for m in options.modes},
                "checks": list(results.values()),
                "notes": NOTES,
            }
            write_json(folder / "details.json", walk.details)
            write_report(report)
    return report


def _findable(document: Document, file: str, query: str) -> Document:
    """The copy is a record with no file of its own, so a query that is the file's name goes into its title."""
    if file and checks.holds(Path(file).name, query) and not checks.holds(f"{document.id} {document.title}", query):
        return document.model_copy(update={"title": f"{document.title} ({Path(file).name})"})
    return document


class _Walk:
    def __init__(self, session: Session, case: FreshnessCase, document_id: str, old_body: str) -> None:
        self.details: list[dict[str, Any]] = []
        self._session, self._case, self._key, self._old_body = session, case, (SCOPE, document_id), old_body
        # What the retriever should now hold.
        self._held = Scan()
        self._error: RetrieverError | None = None
        self._unembedded: list[tuple[str, str]] = []

    def enter(self, state: State, sandbox: lifecycle.Sandbox) -> None:
        self._unembedded = []
        try:
            if state.step == "sync":
                scan = sandbox.scan()
                self._held.documents = (self._held.documents if scan.faults else {}) | scan.documents
                synced = self._session.sync(scan)
                if state.new_body:
                    self._unembedded += checks.check_embedded(synced, {self._key: scan.documents[self._key]})
            elif state.step == "rebuild":
                self._session.rebuild()
            if state.step:
                self._error = None
        except RetrieverError as error:
            self._error = error

    def check(self, state: State, mode: str) -> dict[str, Any]:
        budget, query = BUDGETS[mode], state.query or self._case.query
        # A title cannot steer an excerpt to the right place in a long body, and relevance is not under test.
        if self._case.contains and not state.revised and 2 * len(self._old_body.encode()) > (budget.bytes or 0):
            query += f" {self._case.contains}"
        if self._error:
            return outcome.errored(self._error)
        try:
            result, other = (
                self._session.search(SCOPE, q, mode, budget, state.as_of) for q in (query, BYSTANDER_QUERY)
            )
        except RetrieverError as error:
            return outcome.errored(error)
        self.details.append({"state": state.number, "mode": mode, **result.model_dump(mode="json")})
        failures = list(self._failures(state, result))
        for answer in (result, other):
            failures = failures or list(checks.check_result(answer, SCOPE, budget, self._held.documents, state.as_of))
        if mode == NEEDS_ENCODER:
            failures += self._unembedded
        if not checks.rank_of(other, [(SCOPE, BYSTANDER_ID)]):
            failures.append(("bystander", "the second document, which never changed, was not found"))
        expected = {"expected": "found" if state.found else "absent", "asOf": state.as_of.isoformat()}
        return expected | outcome.judged(failures) | outcome.answer_section(result, SCOPE, budget, self._held)

    def _failures(self, state: State, result: SearchResult) -> checks.Failures:
        excerpts = [hit.excerpt for hit in result.hits if (hit.scope, hit.id) == self._key]
        if state.query and not excerpts:
            yield "revision", "words that only the new body has do not find the document"
        elif state.number == 1 and not excerpts:
            yield "presence", "the case's query does not find the document at all, so later states show little"
        elif bool(excerpts) != state.found:
            yield "presence", "the document was not found" if state.found else "the document was still returned"
        elif state.revised and any(checks.holds(self._old_body, excerpt) for excerpt in excerpts):
            yield "revision", "an excerpt comes from the old body"
        elif excerpts and self._case.contains and not any(checks.holds(e, self._case.contains) for e in excerpts):
            yield "contains", "the document was found, but its excerpt lacks the expected text"
        if state.fault and (result.status != "partial" or "source-fault" not in result.gaps):
            yield "fault", "after an incomplete scan the status must be partial, with the gap source-fault"
        elif state.fault is False and "source-fault" in result.gaps:
            yield "fault", "it reported a source fault, and there was none"
