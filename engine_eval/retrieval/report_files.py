"""Writes report.json and report.html. Like the JSON, the page holds no body text."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_json
from engine_eval.common.folder import claimed
from engine_eval.reports.page import Page, Section
from engine_eval.retrieval.earlier_report import keep_if_paid_for
from engine_eval.retrieval.ranking.run_file import ranking_rows
from engine_eval.retrieval.report_model import RetrievalReport, RetrieverReport, SearchCheck
from engine_eval.retrieval.sources.copy import keep_out_of
from engine_eval.retrieval.workspace import Workspace

DEFAULT_OUT = Path("out/retrieval")


@contextmanager
def report_folder(given: Path | None, space: Workspace) -> Iterator[Path | None]:
    """Claims the folder for a report.

    None stands for the workspace, which will do only if it is kept.
    """
    if given is None and not space.is_temporary:
        yield None
        return
    folder = given or _new_folder(space)
    try:
        with claimed(folder):
            keep_if_paid_for(folder)
            yield folder
    except BaseException:
        if given is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _new_folder(space: Workspace) -> Path:
    """It goes among the temporary files only if the current folder is an original, or cannot be
    written to.
    """
    moment = time.strftime("%Y-%m-%d-%H%M%S-")
    with suppress(EvalError, OSError):
        keep_out_of(space.origins(), [DEFAULT_OUT])
        DEFAULT_OUT.mkdir(parents=True, exist_ok=True)
        return Path(mkdtemp(prefix=moment, dir=DEFAULT_OUT)).resolve()
    return Path(mkdtemp(prefix=f"engine-eval-report-{moment}"))


def write_report(report: RetrieverReport) -> None:
    """Writes the report to the path that it names, and its page beside that."""
    checks = list(report.search_checks())
    notes = [*report.notes, *report.guard.lines()]
    sections = []
    if isinstance(report, RetrievalReport):
        checks.insert(0, SearchCheck(name="sync", mode="", **dict(report.sync)))
        notes += [f"Could not read {fault}" for fault in report.snapshot.faults]
        if report.ranking:
            sections.append(Section("Ranking", list(ranking_rows(report.ranking))))
        for mode, misses in report.misses.items():
            sections += misses.sections(f"Where it misses: {mode}")
    sections += [_checks_section(checks), Section("Reading this report", notes=notes)]
    path = Path(report.report)
    page = Page(
        report.verdict,
        [f"Retriever: {report.retriever}"],
        sections,
        "good" if report.passed else "bad",
    )
    page.write(path.with_suffix(".html"))
    write_json(path, report.as_json())


def _checks_section(checks: list[SearchCheck]) -> Section:
    """Those that failed come first."""
    rows = [["Name", "Mode", "Outcome", "Why", "Returned"]]
    for check in sorted(checks, key=lambda check: check.passed is not False):
        returned = (
            "abstained" if check.abstained else ", ".join(str(hit.id) for hit in check.results)
        )
        rows.append([check.name, check.mode, check.outcome, check.reasons(), returned])
    return Section("Checks", rows)
