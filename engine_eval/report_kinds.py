"""Every kind of report, and how a stored one is read."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from engine_eval.ask.report.kind import AskReport
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated
from engine_eval.investigation.report.kind import RunReport
from engine_eval.investigation.sweep_report import SweepReport
from engine_eval.migrations import upgraded
from engine_eval.quotes.report import QuotesReport
from engine_eval.reports.report import Report
from engine_eval.retrieval.ranking.model import RankingReport
from engine_eval.retrieval.report_model import FreshnessReport, RetrievalReport
from engine_eval.study.report_model import StudyReport
from engine_eval.trials.batch_report import BatchReport

KINDS: tuple[type[Report], ...] = (
    RunReport,
    BatchReport,
    SweepReport,
    RetrievalReport,
    FreshnessReport,
    StudyReport,
    QuotesReport,
    AskReport,
    RankingReport,
)
AnyReport = Annotated[
    RunReport
    | BatchReport
    | SweepReport
    | RetrievalReport
    | FreshnessReport
    | StudyReport
    | QuotesReport
    | AskReport
    | RankingReport,
    Field(discriminator="kind"),
]
# Where a run, a study and a sweep keep their report.
_IN_A_FOLDER = ("report.json", "reports/report.json", "sweep.json")


def load_report(path: Path) -> Report:
    """The report in this file or folder. One whose evaluation could not be trusted is refused."""
    if path.is_dir():
        places = [path / name for name in _IN_A_FOLDER]
        path = next(filter(Path.exists, places), places[0])
    data = read_json(path)
    if not isinstance(data, dict) or "kind" not in data:
        raise EvalError(f"{path}: not the report.json of an engine-eval command")
    data = upgraded("report", data, path)
    report: Report = validated(AnyReport, data, f"{path} is damaged")  # type: ignore[arg-type]
    if not report.can_be_compared():
        raise EvalError(f"{path}: that evaluation could not be trusted, so it cannot be compared")
    return report
