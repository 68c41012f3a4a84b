"""Checks a retriever's answers in each state of a document's lifecycle."""

from functools import partial

from engine_eval.common.progress import Progress
from engine_eval.contract.retrieval import SearchResult
from engine_eval.retrieval import checks, edits
from engine_eval.retrieval.case_checks import record_answer
from engine_eval.retrieval.cases import FreshnessCase
from engine_eval.retrieval.checks import contains_text
from engine_eval.retrieval.lifecycle import (
    BYSTANDER_ID,
    BYSTANDER_QUERY,
    EDITS_SCOPE,
    LATER,
    SCOPE,
    STATE_COUNT,
    ScratchWorkspace,
    State,
)
from engine_eval.retrieval.modes import BUDGETS, NEEDS_ENCODER
from engine_eval.retrieval.report_model import StateCheck
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Scan


class StateChecker:
    """Takes a retriever through the sandbox's states, and keeps track of what it should hold."""

    def __init__(self, session: Session, sandbox: ScratchWorkspace, case: FreshnessCase) -> None:
        self._session, self._sandbox, self._case = session, sandbox, case
        self._key = (SCOPE, sandbox.original.id)
        self._old_body = sandbox.original.body
        self._held = Scan()
        # What went wrong in the last sync or rebuild.
        self._error: RetrieverError | None = None
        self._unembedded: list[tuple[str, str]] = []
        # Whether an edit to one document made it index others again.
        self.refills = False
        self._modes_that_found_it: set[str] = set()

    def check_all(self, progress: Progress) -> list[StateCheck]:
        """One check for each state in each mode.

        Of a state's steps, the first that fails is the one reported.
        """
        reported: dict[tuple[int, str], StateCheck] = {}
        for state in self._sandbox.states():
            progress("Simulating", state.number, STATE_COUNT)
            self._enter(state)
            for mode, supported in self._session.supports.items():
                check = StateCheck.unjudged(
                    state=state.number, name=f"{state.number}. {state.name}", mode=mode
                )
                if supported:
                    self._ask(state, check)
                earlier = reported.get((state.number, mode))
                if earlier is None or earlier.passed:
                    reported[state.number, mode] = check
        for check in reported.values():
            if (
                check.passed
                and check.expected == "absent"
                and check.mode not in self._modes_that_found_it
            ):
                check.record_not_exercised()
        return list(reported.values())

    def _enter(self, state: State) -> None:
        self._unembedded = []
        if state.step:
            self._error = None
        try:
            if state.step == "rebuild":
                self._session.rebuild()
            elif state.step == "sync":
                scan = self._sandbox.scan()
                # Only a complete scan retires the documents that it lacks.
                kept = self._held.documents if scan.faults else {}
                self._held.documents = kept | scan.documents
                synced = self._session.sync(scan)
                if state.edit:
                    has_encoded_another = (
                        bool(synced.texts) and (SCOPE, BYSTANDER_ID) not in synced.unseen
                    )
                    self.refills |= (
                        has_encoded_another
                        or max(synced.claimed.indexed, synced.claimed.embedded) > 1
                    )
                if state.new_body:
                    self._unembedded += checks.check_embedded(
                        synced, {self._key: scan.documents[self._key]}
                    )
        except RetrieverError as error:
            self._error = error

    def _ask(self, state: State, check: StateCheck) -> None:
        if self._error:
            check.record_error(self._error)
            return
        budget = BUDGETS[check.mode]
        query = state.query or self._case.query
        # A title cannot steer an excerpt to the right place in a long body, and relevance is not
        # under test.
        is_long = 2 * len(self._old_body.encode()) > (budget.bytes or 0)
        if self._case.contains and is_long and not state.revised:
            query += f" {self._case.contains}"
        try:
            result = self._session.search(SCOPE, query, check.mode, budget, state.as_of)
            bystander = self._session.search(
                SCOPE, BYSTANDER_QUERY, check.mode, budget, state.as_of
            )
            stale = (
                list(edits.stale_failures(state.edit, partial(self._ask_edits, check.mode)))
                if state.edit
                else []
            )
        except RetrieverError as error:
            check.record_error(error)
            return
        self._session.keep(result.model_dump(mode="json"), state=state.number, mode=check.mode)
        failures = [*self._state_failures(state, result), *stale]
        # The general checks would mostly repeat a failure of the state's own, so they are made only
        # if there is none.
        for answer in (result, bystander):
            if not failures:
                failures += checks.check_result(
                    answer, SCOPE, budget, self._held.documents, state.as_of
                )
        if check.mode == NEEDS_ENCODER:
            failures += self._unembedded
        if not checks.rank_of(bystander, [(SCOPE, BYSTANDER_ID)]):
            failures.append(
                ("bystander", "the second document, which never changed, was not found")
            )
        if state.number == 1 and checks.rank_of(result, [self._key]):
            self._modes_that_found_it.add(check.mode)
        check.judge(failures)
        check.expected = "found" if state.found else "absent"
        check.as_of = state.as_of.isoformat()
        record_answer(check, result, SCOPE, self._held)

    def _ask_edits(self, mode: str, query: str) -> list[tuple[str | None, str | None]]:
        result = self._session.search(EDITS_SCOPE, query, mode, BUDGETS[mode], LATER)
        return [(hit.id, hit.excerpt) for hit in result.hits]

    def _state_failures(self, state: State, result: SearchResult) -> checks.Failures:
        excerpts = [hit.excerpt for hit in result.hits if (hit.scope, hit.id) == self._key]
        if state.query and not excerpts:
            yield "revision", "words that only the new body has do not find the document"
        elif state.number == 1 and not excerpts:
            yield (
                "presence",
                "the case's query does not find the document at all, so later states show little",
            )
        elif bool(excerpts) != state.found:
            yield (
                "presence",
                "the document was not found" if state.found else "the document was still returned",
            )
        elif state.revised and any(contains_text(self._old_body, excerpt) for excerpt in excerpts):
            yield "revision", "an excerpt comes from the old body"
        elif excerpts:
            yield from checks.check_contains(excerpts, self._case.contains)
        if state.fault and (result.status != "partial" or "source-fault" not in result.gaps):
            yield (
                "fault",
                "after an incomplete scan the status must be partial, with the gap source-fault",
            )
        elif state.fault is False and "source-fault" in result.gaps:
            yield "fault", "it reported a source fault, and there was none"
