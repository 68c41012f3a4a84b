"""`engine-eval retrieval --run`: scores a ranking that was made elsewhere."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from blake3 import blake3

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.files import write_json
from engine_eval.common.folder import claimed
from engine_eval.common.text import plural
from engine_eval.reports.page import Page, Section
from engine_eval.retrieval.earlier_report import keep_if_paid_for
from engine_eval.retrieval.ranking import metrics, trec
from engine_eval.retrieval.ranking.model import LEADING_METRIC, Ranking, RankingReport


def score_run(run: Path, qrels: Path, out: Path, *, as_beir: bool) -> RankingReport:
    """Writes report.json and report.html. BEIR leaves out a document that has its query's id."""
    grades, rankings = trec.read_qrels(qrels), trec.read_run(run)
    if not grades.keys() & rankings.keys():
        raise EvalError(f"{run}: none of its queries is in {qrels}")
    if as_beir:
        rankings = {
            name: [each for each in ranked if each != name] for name, ranked in rankings.items()
        }
    ranking = metrics.score(grades, rankings)
    ranking.run = str(run)
    notes = []
    if unranked := len(grades.keys() - rankings.keys()):
        notes.append(f"Scored 0, as the run lacks them: {plural(unranked, 'query', 'queries')}.")
    if unjudged := len(rankings.keys() - grades.keys()):
        notes.append(
            f"Left out, as they have no judgements: {plural(unjudged, 'query', 'queries')}."
        )
    report = RankingReport(
        verdict=f"{LEADING_METRIC} {ranking.metrics[LEADING_METRIC]} over "
        f"{plural(len(grades), 'query', 'queries')}",
        exit_code=Exit.PASSED,
        qrels=str(qrels),
        qrels_hash=blake3(
            ascii(sorted((name, sorted(of.items())) for name, of in grades.items())).encode()
        ).hexdigest(16),
        ranking=ranking,
        notes=notes,
    )
    with claimed(out):
        keep_if_paid_for(out)
        section = Section("Ranking", list(ranking_rows({run.name: ranking})), notes)
        Page(report.verdict, [f"{run}, judged by {qrels}"], [section]).write(out / "report.html")
        write_json(out / "report.json", report.as_json())
    return report


def ranking_rows(rankings: Mapping[str, Ranking]) -> Iterator[list[str]]:
    """A table with a row for each metric, and a column of means with their 95% intervals for each
    ranking.
    """
    yield ["Metric [95% interval]", *rankings]
    for name in next(iter(rankings.values())).metrics:
        yield [name, *(str(ranking.metrics[name]) for ranking in rankings.values())]
