"""All that a retriever's searches gave: the checks, and the rankings that the metrics are taken
from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine_eval.reports.misses import Misses
from engine_eval.retrieval.earlier_report import remove_earlier_rankings
from engine_eval.retrieval.modes import DEPTH
from engine_eval.retrieval.plain.catalogue import unique_ids
from engine_eval.retrieval.ranking import metrics, trec
from engine_eval.retrieval.ranking.model import Ranking
from engine_eval.retrieval.report_model import CaseCheck
from engine_eval.retrieval.sources.scan import Key, Scan


class RankedIds:
    """Turns a ranking into ids that are ours, so that no text of the retriever's gets into a run
    file.
    """

    def __init__(self, scan: Scan) -> None:
        self.by_key = unique_ids(scan)

    def of(self, keys: Sequence[Key | None]) -> list[str]:
        """Each document once. A result that is no document keeps its place."""
        ids = (
            (key and self.by_key.get(key)) or f"unknown-result-{at}"
            for at, key in enumerate(keys, 1)
        )
        return list(dict.fromkeys(ids))[: DEPTH.results]


@dataclass
class Answers:
    """`rankings` are by mode, and then by query."""

    grades: metrics.Grades
    needs: metrics.Needs | None = None
    checks: list[CaseCheck] = field(default_factory=list)
    rankings: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # By mode, the queries that count in it, where those are not all.
    asked: dict[str, list[str]] = field(default_factory=dict)
    # By mode. Only a suite has them.
    misses: dict[str, Misses] = field(default_factory=dict)

    def scored(self, folder: Path) -> dict[str, Ranking]:
        """Each mode's metrics. Writes its run file, and the judgements, into the folder."""
        remove_earlier_rankings(folder)
        scored = {}
        for mode, rankings in self.rankings.items():
            if grades := {name: self.grades[name] for name in self.asked.get(mode, self.grades)}:
                scored[mode] = metrics.score(grades, rankings, self.needs)
                scored[mode].run = str(folder / f"run.{mode}.txt")
                trec.write_run(folder / f"run.{mode}.txt", rankings, mode)
        if scored:
            trec.write_qrels(folder / "qrels.txt", self.grades)
        return scored
