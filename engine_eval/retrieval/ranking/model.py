"""A ranking's scores, and what changed between two. It imports without the `retrieval` extra."""

from collections.abc import Collection, Iterator
from typing import Literal, Self

from pydantic import Field

from engine_eval.contract.base import Model
from engine_eval.reports.changes import Change, Effect
from engine_eval.reports.junit import JunitCase
from engine_eval.reports.report import Report
from engine_eval.trials.paired import paired_change

LEADING_METRIC = "nDCG@10"
_MOVERS_SHOWN = 5
# One place lower among the first few costs about this much of a metric.
_STEP = 0.1


class Mean(Model):
    """A metric's mean over the queries."""

    value: float = Field(description="The mean. A query that got no answer scores 0.")
    low: float = Field(description="The low end of its 95% interval.")
    high: float = Field(description="The high end.")

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


class QueryScore(Model):
    """How one query was ranked."""

    id: str = Field(description="The query's id, or the case's name.")
    rank: int | None = Field(
        description="The rank of its first relevant document; null if none is in the top 100."
    )
    scores: dict[str, float] = Field(description="Its value of each metric.")


class Ranking(Model):
    """The scores of one mode, or of one run file."""

    metrics: dict[str, Mean] = Field(
        description="nDCG@10, RR@10 and R@100. On a world, also AllEvidence@5, 10 and 20."
    )
    queries: list[QueryScore] = Field(description="Each query that has judgements.")
    run: str | None = Field(None, description="The path of its TREC run file.")

    def changes_since(
        self, old: Self, label: str, deciding: Collection[str] = ()
    ) -> Iterator[Change]:
        """A paired test of each metric, and then the queries that moved most.

        Any `deciding` metrics share one chance of error, and the rest are then only noted.
        """
        before = {query.id: query for query in old.queries}
        pairs = [(before[query.id], query) for query in self.queries if query.id in before]
        for name in [name for name in self.metrics if name in old.metrics] if pairs else ():
            was, now = ([pair[side].scores[name] for pair in pairs] for side in (0, 1))
            yield paired_change(
                label + name,
                was,
                now,
                ("query", "queries"),
                step=_STEP,
                comparisons=len(deciding) or 1,
                decides=not deciding or name in deciding,
            )
        moves = sorted(pairs, key=_move)
        fell, rose = (
            [pair for pair in moves if _move(pair) < 0],
            [pair for pair in reversed(moves) if _move(pair) > 0],
        )
        for earlier, later in (*fell[:_MOVERS_SHOWN], *rose[:_MOVERS_SHOWN]):
            scores = f"{earlier.scores[LEADING_METRIC]:.2f} to {later.scores[LEADING_METRIC]:.2f}"
            ranks = f"{earlier.rank or 'none'} to {later.rank or 'none'}"
            yield Change(
                Effect.NOTE,
                f"{label}query {later.id}: {LEADING_METRIC} {scores}, first relevant rank {ranks}",
            )


class RankingReport(Report):
    """A TREC run, scored against its judgements."""

    kind: Literal["ranking"] = Field("ranking", description="Which evaluation made the report.")
    qrels: str = Field(description="The path of the judgements.")
    qrels_hash: str = Field(description="A hash of them.")
    ranking: Ranking = Field(description="The scores.")
    notes: list[str] = Field(description="What was left out of them.")

    def material(self) -> dict[str, object]:
        """The same judgements."""
        return {"the judgements": self.qrels_hash}

    def changes_since(self, old: Self) -> Iterator[Change]:
        """The ranking's."""
        return self.ranking.changes_since(old.ranking, "")

    def junit_cases(self) -> Iterator[JunitCase]:
        """Scores fail nothing."""
        yield JunitCase("ranking", "scored", "passed")


def _move(pair: tuple[QueryScore, QueryScore]) -> float:
    return pair[1].scores[LEADING_METRIC] - pair[0].scores[LEADING_METRIC]
