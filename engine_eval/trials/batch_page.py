"""A batch's report as people read it: on a terminal, and as a page that links to each Trial's."""

from collections.abc import Iterator
from pathlib import Path

from engine_eval.common.files import write_json
from engine_eval.common.text import plural, table
from engine_eval.reports.page import Link, Page, Section
from engine_eval.reports.weak_spots import table_rows
from engine_eval.trials.batch_report import BatchReport, TrialEntry

_LINES_SHOWN, _KINDS_SHOWN = 8, 5
_LABELS = {
    "recall": "Recall",
    "wrongJoints": "Wrong Joints",
    "barMet": "Bar met",
    "gatePassed": "Gate passed",
}
_NOTES = [
    "Each interval treats the Trials on one Case as one cluster, "
    "so more Cases narrow it and more repeats hardly do.",
    "A Trial that failed stays in every denominator. It counts as neither meeting the bar nor "
    "passing the gate.",
]
_ON_WEAK_SPOTS = (
    "A missed Joint counts under each kind of markup that it has, "
    "so the kinds near 1.00 are the causes. "
    "Markup and the Joints beside a trap are counted only for the rules by which the engine found "
    "anything."
)


def write_batch_report(report: BatchReport, folder: Path) -> None:
    """Writes report.html, report.md and, last, report.json."""
    sections = [Section("Measures", _measure_rows(report), _NOTES)]
    if weak := table_rows(report.weak_spots):
        sections.append(Section("Weak spots", weak, [_ON_WEAK_SPOTS]))
    if report.ranked_misses():
        sections.append(Section("What was missed most often", _miss_rows(report)))
    rows = [
        _trial_row(trial) for trial in sorted(report.trials, key=lambda trial: not trial.exit_code)
    ]
    sections.append(
        Section("Trials", [["Case", "Repeat", "Verdict", "Recall", "Wrong Joints"], *rows])
    )
    tone = "bad" if report.exit_code else "warn" if weak or report.ranked_misses() else "good"
    Page(report.verdict, [_heading(report)], sections, tone).write(
        folder / "report.html", folder / "report.md"
    )
    write_json(folder / "report.json", report.as_json())


def batch_lines(report: BatchReport, folder: Path) -> Iterator[str]:
    """The measures, the commonest misses and the first Trials that failed."""
    yield from (_heading(report), "", *table(_measure_rows(report)), "")
    if weak := table_rows(report.weak_spots, _KINDS_SHOWN):
        yield from (*table(weak), "")
    if report.ranked_misses():
        yield from (*table(_miss_rows(report)[: _LINES_SHOWN + 1]), "")
    failed = [trial for trial in report.trials if trial.exit_code]
    for trial in failed[:_LINES_SHOWN]:
        yield f"{folder / trial.folder}: {trial.verdict}"
    if len(failed) > _LINES_SHOWN:
        yield f"The report has the other {len(failed) - _LINES_SHOWN:,} that did not pass."
    yield f"Report: {folder / 'report.html'}"


def _heading(report: BatchReport) -> str:
    cases = len({trial.variant for trial in report.trials})
    return (
        f"Engine: {report.engine}. {plural(len(report.trials), 'Trial')} on "
        f"{plural(cases, 'Case')}."
    )


def _measure_rows(report: BatchReport) -> list[list[str]]:
    rows = [["Measure", "Value", "95% interval"]]
    for name, measure in report.measures.items():
        rows.append(
            [_LABELS.get(name, name), str(measure), f"{measure.low:.2f} to {measure.high:.2f}"]
        )
    return rows


def _miss_rows(report: BatchReport) -> list[list[str]]:
    ranked = [[f"{count}/{len(report.trials)}", what] for what, count in report.ranked_misses()]
    return [["Trials", "The engine"], *ranked]


def _trial_row(trial: TrialEntry) -> list[object]:
    has_page = trial.manifest_head is not None
    case = Link(trial.variant, f"{trial.folder}/report.html") if has_page else trial.variant
    return [case, trial.repeat, trial.verdict, trial.counts["recall"], trial.counts["wrongJoints"]]
