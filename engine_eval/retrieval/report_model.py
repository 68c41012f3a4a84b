"""The reports of `retrieval` and `freshness`. They hold ids, titles, scores and failed queries, but
no body.

This module must import without the `retrieval` extra, because `compare` and `schema` use it.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self

from pydantic import Field

from engine_eval.common.errors import Exit
from engine_eval.common.text import plural
from engine_eval.contract.base import Model
from engine_eval.host.system import SystemInfo
from engine_eval.reports.changes import Change, Effect, cost_change, flips
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.junit import Ending, JunitCase
from engine_eval.reports.misses import Misses
from engine_eval.reports.report import Report
from engine_eval.retrieval.modes import PLAIN
from engine_eval.retrieval.ranking.model import LEADING_METRIC, Ranking

Metrics = dict[str, dict[str, float] | Literal["not supported"]]
# Smaller moves in a ranking metric are shown, and are no regression.
_METRIC_NOISE = 0.001
# The one sees a fact slip down the ranking, and the other sees it lost.
_ON_A_SUITE = (LEADING_METRIC, "AllEvidence@10")
_ENDINGS: dict[str, Ending] = {"passed": "passed", "failed": "failure", "error": "error"}


class Failure(Model):
    """One rule that the retriever broke."""

    check: str = Field(
        description="The rule's name, such as rank or budget; error if there was no usable answer."
    )
    message: str = Field(description="What was wrong. It quotes no document.")


class Check(Model):
    """How one sync or search fared. A field that does not apply to it keeps its default."""

    passed: bool | None = Field(description="Whether it passed; null if it was not judged.")
    outcome: Literal["passed", "failed", "error", "not supported", "not exercised"] = Field(
        description="How it ended."
    )
    failures: list[Failure] = Field(description="Why it did not pass.")

    @classmethod
    def unjudged(cls, **fields: object) -> Self:
        """A check that reads "not supported" until `judge` or `record_error` is called."""
        return cls.model_validate(
            {"passed": None, "outcome": "not supported", "failures": [], **fields}
        )

    def judge(self, failures: Iterable[tuple[str, str]]) -> None:
        """Passes the check unless there is a failure. Each is a rule's name and a message."""
        self.failures = [Failure(check=rule, message=message) for rule, message in failures]
        self.passed = not self.failures
        self.outcome = "passed" if self.passed else "failed"

    def record_not_exercised(self) -> None:
        """Takes back a pass that shows nothing."""
        self.passed, self.outcome = None, "not exercised"

    def record_error(self, error: Exception) -> None:
        """Fails the check because the retriever gave no usable answer."""
        self.judge([("error", f"the retriever {error}")])
        self.outcome = "error"

    def reasons(self) -> str:
        """The failures' messages, on one line."""
        return "; ".join(failure.message for failure in self.failures)


class SyncCounts(Model):
    """What one sync did."""

    indexed: int = Field(description="The documents that the retriever says it indexed.")
    embedded: int = Field(description="The documents that it says it embedded.")
    retired: int = Field(description="The documents that it says it dropped.")
    encoder_texts: int | None = Field(
        description="The texts that our encoder was given; null if it was never used."
    )


class SyncCheck(Check):
    """Two syncs of the same documents. After an error, only the outcome is given."""

    first: SyncCounts | None = Field(None, description="The first sync.")
    second: SyncCounts | None = Field(None, description="The second sync, which should do nothing.")
    counts: Literal["self-reported", "counted at the encoder"] | None = Field(
        None, description="Whether our encoder could confirm the retriever's counts."
    )
    reused_index: bool | None = Field(
        None, description="Whether a finished index was there already."
    )
    seconds: float | None = Field(None, description="The time that the first sync took.")


class BudgetUse(Model):
    """What a search was allowed to return, and what it did."""

    results: int = Field(description="The most results allowed.")
    bytes: int | None = Field(description="The most UTF-8 bytes allowed for all excerpts together.")
    bytes_used: int = Field(description="The bytes that the excerpts took.")


class ReportedHit(Model):
    """One result, without its excerpt."""

    id: str | None = Field(
        description="The document's id, as a case names it; null if there is no such document."
    )
    title: str | None = Field(
        description="The document's title; null if there is no such document."
    )
    scope: str | None = Field(
        description="The document's scope; null if there is no such document."
    )
    score: float = Field(description="The retriever's score.")
    reason: str = Field(description="Whether it matched by words, by meaning or by both.")
    excerpt_truncated: bool = Field(
        description="Whether the retriever marked the excerpt as shortened."
    )


class SearchCheck(Check):
    """A check in one mode. The fields after `mode` are given if it was a single search, and was
    answered.
    """

    name: str = Field(description="The name of the case or the state.")
    mode: str = Field(description="lexical, hybrid or automatic; search for a plain retriever.")
    status: str | None = Field(
        None, description="Whether the retriever called its answer complete or partial."
    )
    abstained: bool | None = Field(None, description="Whether it declined to answer.")
    gaps: list[str] = Field([], description="The limits that it declared on its answer.")
    budget: BudgetUse | None = Field(None, description="The mode's budget, and how much was used.")
    results: list[ReportedHit] = Field(
        [], description="The results in rank order, up to twice as many as allowed."
    )


class CaseCheck(SearchCheck):
    """One case in one mode. With --beir, all of the collection's queries in one mode."""

    project_id: str | None = Field(
        None, description="The scope that was searched; null for every scope."
    )
    abstain: bool | None = Field(None, description="Whether the case expects an abstention.")
    rank: int | None = Field(
        None, description="The rank of the first relevant result; null if there was none."
    )
    query: str | None = Field(None, description="If the check failed, what was asked.")
    relevant_ids: list[str] = Field([], description="If it failed, the documents that were wanted.")
    true_rank: int | None = Field(
        None, description="If it failed, the first one's rank in a search 100 deep."
    )


class TrivialRetriever(Model):
    """A control: a retriever that is perfect but for one gross fault."""

    name: str = Field(description="Its fault.")
    passes: bool = Field(
        description="Whether it would pass every case, so that the cases cannot tell it from a "
        "good one."
    )
    advice: str = Field(description="What to add to the cases if it would.")


class StateCheck(SearchCheck):
    """One state of the document's lifecycle, in one mode."""

    state: int = Field(
        description="The state's number, from 1 to 12, or to 6 for a plain retriever."
    )
    expected: Literal["found", "absent"] | None = Field(
        None, description="Whether the document should be returned."
    )
    as_of: str | None = Field(None, description="The simulated time of the search, in ISO 8601.")


class SnapshotInfo(Model):
    """The copy of the sources that was searched."""

    origins: list[str] = Field(description="The paths that it was copied from.")
    documents: int = Field(description="The number of documents.")
    scopes: dict[str, int] = Field(description="The number of documents in each scope.")
    left_behind: dict[str, int] = Field(
        description="How many files and attachments were passed over, by kind."
    )
    faults: list[str] = Field(description="Each source that could not be read, with the cause.")
    digest: str = Field(description="A hash of every document's scope, id, title and body.")


class EncoderInfo(Model):
    """The sentence encoder that the retriever was given."""

    name: str = Field(description="The model's name on Hugging Face.")
    space: str = Field(description="Names the embedding space, by the hashes of the model's files.")


class DocumentInfo(Model):
    """A document of the snapshot."""

    scope: str = Field(description="Its scope.")
    id: str = Field(description="Its id in that scope.")
    title: str = Field(description="Its title.")


class Conclusion(Model):
    """Which retriever ran, where, and how it ended."""

    verdict: str = Field(description="The outcome in one line.")
    exit_code: int = Field(description="The command's exit status.")
    passed: bool = Field(description="Whether the exit status is 0.")
    retriever: SystemInfo = Field(description="The retriever under test.")
    modes: dict[str, Literal["supported", "not supported"]] = Field(
        description="Each mode that was asked for."
    )
    claims: list[str] | None = Field(
        None, description="What a plain retriever can do; null with the full contract."
    )
    breakdown: str | None = Field(
        description="Why the retriever stopped answering altogether, if it did."
    )
    guard: GuardReport = Field(description="What the guard saw.")
    log: str = Field(description="The path of the retriever's log, which may hold private text.")
    workspace: str = Field(
        description="The path of the workspace. A temporary one is gone, with its log."
    )
    report: str = Field(description="The path that this report was written to.")


class RetrieverReport(Conclusion, Report):
    """What the reports of `retrieval` and `freshness` share."""

    notes: list[str] = Field(description="What the report does not show.")

    @abstractmethod
    def search_checks(self) -> Sequence[SearchCheck]:
        """The check of each case or state, in each mode."""

    def changes_since(self, old: Self) -> Iterator[Change]:
        """The checks that came to pass, or ceased to."""
        was, now = old._achievements(), self._achievements()
        # A check that one of them does not support was neither lost nor gained.
        both = {
            name
            for name in was.keys() & now.keys()
            if was[name] is not None and now[name] is not None
        }
        yield from flips(
            {name: bool(was[name]) for name in was if name in both},
            {name: bool(now[name]) for name in both},
        )
        if others := sum(
            value is not None for name, value in (*was.items(), *now.items()) if name not in both
        ):
            yield Change(
                Effect.NOTE, f"left out: {plural(others, 'check')} that only one of them supports"
            )

    def can_be_compared(self) -> bool:
        """Always. Weak cases cannot show that a retriever is good, but they can show that it got
        worse.
        """
        return True

    def junit_cases(self) -> Iterator[JunitCase]:
        """One test for each check, one for the network, and one for the retriever's process."""
        for check in self.search_checks():
            yield _junit_case(check.mode, check.name, check)
        yield JunitCase(
            "guard", "network", _ENDINGS.get(self.guard.network, "skipped"), self.guard.network
        )
        yield JunitCase(
            "evaluation", "answered", "error" if self.breakdown else "passed", self.breakdown or ""
        )
        if self.exit_code == Exit.UNTRUSTED:
            yield JunitCase("evaluation", "the cases", "error", self.verdict)

    def _modes_asked(self) -> dict[str, object]:
        """A plain retriever has no modes to choose among, so it can be compared with any other."""
        return {} if PLAIN in self.modes else {"the modes": list(self.modes)}

    def _achievements(self) -> dict[str, bool | None]:
        passed = {f"{check.name}, {check.mode}": check.passed for check in self.search_checks()}
        return passed | {"staying off the network": self.guard.network != "failed"}


class RetrievalReport(RetrieverReport):
    """The report of `retrieval`."""

    kind: Literal["retrieval"] = Field("retrieval", description="Which evaluation made the report.")
    snapshot: SnapshotInfo = Field(description="The documents that were searched.")
    encoder: EncoderInfo | None = Field(description="The encoder; null if no mode needed one.")
    sync: SyncCheck = Field(description="The check of the two syncs.")
    search_seconds: float = Field(description="The time that all the searches took.")
    cases_hash: str = Field(
        description="A hash of the cases, or of the collection's queries and judgements."
    )
    cases: list[CaseCheck] = Field(description="Each case in each mode.")
    metrics: Metrics | None = Field(
        description="On a collection, a world or a suite, each mode's means; otherwise null."
    )
    ranking: dict[str, Ranking] = Field(
        {}, description="By mode, the metrics with intervals, and each query's scores."
    )
    controls: list[TrivialRetriever] = Field(
        [], description="With cases, whether trivial retrievers would pass them."
    )
    variant: str | None = Field(
        None, description="The world, if the documents and queries are a world's."
    )
    suite: str | None = Field(None, description="The suite's folder, if they are a suite's.")
    misses: dict[str, Misses] = Field(
        {}, description="On a suite, by mode, the questions whose facts were not near the top."
    )

    def search_checks(self) -> Sequence[SearchCheck]:
        """Each case in each mode."""
        return self.cases

    def measured_modes(self) -> dict[str, dict[str, float]]:
        """The metrics of the modes that have any."""
        return {
            mode: values
            for mode, values in (self.metrics or {}).items()
            if isinstance(values, dict)
        }

    def material(self) -> dict[str, object]:
        """The same documents, cases and modes."""
        return {
            "the documents": self.snapshot.digest,
            "the cases": self.cases_hash,
            **self._modes_asked(),
        }

    def changes_since(self, old: Self) -> Iterator[Change]:
        """The checks that flipped, then the moves in the metrics and the times."""
        yield from super().changes_since(old)
        if None not in (old.sync.passed, self.sync.passed):
            yield from flips(
                {"the sync": bool(old.sync.passed)}, {"the sync": bool(self.sync.passed)}
            )
        yield from (
            self._ranking_changes(old) if old.ranking and self.ranking else self._mean_changes(old)
        )
        # Building an index and reusing one are different work.
        if old.sync.reused_index == self.sync.reused_index:
            yield from cost_change("sync", old.sync.seconds, self.sync.seconds, "s")
        yield from cost_change("searches", old.search_seconds, self.search_seconds, "s")

    def _ranking_changes(self, old: Self) -> Iterator[Change]:
        for was, before in old.ranking.items():
            for now, after in self.ranking.items():
                if was == now or PLAIN in (was, now):
                    label = f"{now} " if was == now else f"{was} to {now}, "
                    yield from after.changes_since(before, label, _ON_A_SUITE if self.suite else ())
                    if was in old.misses and now in self.misses:
                        yield from self.misses[now].changes_since(old.misses[was], label)

    def _mean_changes(self, old: Self) -> Iterator[Change]:
        """A report of the first release has only the means."""
        earlier = old.measured_modes()
        for mode, values in self.measured_modes().items():
            for name, value in values.items():
                if name in earlier.get(mode, {}):
                    yield _metric_change(f"{mode} {name}", earlier[mode][name], value)

    def junit_cases(self) -> Iterator[JunitCase]:
        """A test for the syncs comes before the others."""
        yield _junit_case("sync", "sync", self.sync)
        yield from super().junit_cases()


class FreshnessReport(RetrieverReport):
    """The report of `freshness`."""

    kind: Literal["freshness"] = Field("freshness", description="Which evaluation made the report.")
    document: DocumentInfo = Field(description="The document whose lifecycle was simulated.")
    checks: list[StateCheck] = Field(description="Each state in each mode.")
    refills: bool = Field(
        False, description="Whether an edit was seen to make it index unchanged documents again."
    )

    def search_checks(self) -> Sequence[SearchCheck]:
        """Each state in each mode."""
        return self.checks

    def material(self) -> dict[str, object]:
        """The same document and modes."""
        return {"the document": self.document, **self._modes_asked()}


def _junit_case(group: str, name: str, check: Check) -> JunitCase:
    return JunitCase(
        group, name, _ENDINGS.get(check.outcome, "skipped"), check.reasons() or check.outcome
    )


def _metric_change(name: str, before: float, after: float) -> Change:
    effect = Effect.GAINED if after > before else Effect.LOST
    if abs(after - before) < _METRIC_NOISE:
        effect = Effect.NOTE
    return Change(effect, f"{name}: {before:.3f} to {after:.3f}")
