"""A study's report as people read it: the page, and the summary on a terminal."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from engine_eval.common.text import plural, table
from engine_eval.reports.page import Page, Picture, Section
from engine_eval.study.report_model import StudyReport
from engine_eval.study.report_parts import (
    Comparison,
    GraderReport,
    Interval,
    JudgedRate,
    Latency,
    Rate,
    Split,
    Total,
)

# The label of each field of `ArmEndpoints` in these two tables.
_SECONDARY = {
    "success_ignoring_envelope": "Success, ignoring the envelope",
    "unsupported_claims": "Unsupported claims",
    "reproducibility": "Reproduced",
    "infeasible_detected": "Infeasible tasks detected",
    "null_detected": "Null effects detected",
    "false_blocking": "False blocking",
    "recovery": "Recovered after an interruption",
    "latency_seconds": "Seconds",
    "tokens": "Tokens (the arm's own estimate)",
    "cost": "Cost (the arm's own estimate)",
    "interventions": "Interventions",
    "human_minutes": "Human minutes",
}
_INFRASTRUCTURE = {
    "statuses": "How runs ended",
    "infrastructure_errors": "Attempts lost to infrastructure errors",
    "abandoned_attempts": "Attempts under way when the study was stopped",
    "y_first_attempt": "Y on first attempts alone",
    "evaluator_errors": "Evaluator errors",
    "not_finished": "Runs not finished",
}
_RUNS_SHOWN = 500


def summary_lines(report: StudyReport, folder: Path) -> Iterator[str]:
    """For a terminal: Y and its differences, then the first few failures.

    `folder` is the study's.
    """
    for name, split in report.splits.items():
        yield from [
            f"Split {name}, {plural(split.tasks, 'task')}",
            "",
            *table(_primary_table(split)),
            "",
        ]
        if split.comparisons:
            yield from [*table(_comparison_table(split)), ""]
    oracles_failed, arms_lost = [], []
    for run in report.runs:
        if run.evaluator_error:
            oracles_failed.append(
                f"{run.run}: the oracle of {run.task} failed: {run.evaluator_error}"
            )
        if run.status == "infrastructure_error":
            arms_lost.append(
                f"{run.run}: {run.arm} ran out of attempts: {run.cause}. Its logs are in runs/."
            )
    yield from (oracles_failed + arms_lost)[:5]
    yield from report.notes
    yield f"Report: {(folder / 'trial' if report.trial else folder) / 'reports' / 'report.html'}"


def study_page(report: StudyReport) -> Page:
    """The whole report."""
    sections = [section for name in report.splits for section in _split_sections(report, name)]
    sections += [_allowances(report), _runs(report)]
    if report.grader:
        sections.append(_grader(report.grader))
    sections.append(Section("Reading this report", notes=list(_reading_notes(report))))
    return Page(
        report.title,
        [f"{report.verdict}.", *report.notes],
        sections,
        "bad" if report.exit_code else "",
    )


def _shown(value: object) -> str:
    match value:
        case JudgedRate() if value.unjudged:
            return (
                f"{value.value:.2f} {_bracket(value.interval)}, with {value.unjudged} unjudged as 0"
            )
        case Rate():
            return f"{value.value:.2f} {_bracket(value.interval)}"
        case Total():
            return f"{value.total:,.6g} in {plural(value.runs_reporting, 'run')}"
        case Latency() | dict():
            return (
                ", ".join(f"{name} {_shown(item)}" for name, item in dict(value).items()) or "none"
            )
    return f"{value:,.4g}" if isinstance(value, float) else str(value)


def _bracket(interval: Interval) -> str:
    return f"[{interval[0]:.2f}, {interval[1]:.2f}]"


def _primary_table(split: Split) -> list[list[str]]:
    rows = [["Arm", "Y", "Runs", "Y if unjudged runs succeeded"]]
    for name, arm in split.arms.items():
        rows.append([name, _shown(arm.y), f"{arm.y.count:g}/{arm.runs}", _shown(arm.y_at_best)])
    has_unjudged = any(arm.y != arm.y_at_best for arm in split.arms.values())
    return rows if has_unjudged else [row[:-1] for row in rows]


def _comparison_table(split: Split) -> list[list[str]]:
    rows = [
        [
            "Pair",
            "Difference in Y",
            "Corrected interval",
            "Corrected p",
            "Unjudged runs could make it",
        ]
    ]
    for pair in split.comparisons:
        difference = f"{pair.difference:+.2f} {_bracket(pair.interval)}"
        corrected = [_bracket(pair.corrected_interval), f"{pair.corrected_p:.3f}"]
        rows.append(
            [
                " minus ".join(pair.arms),
                difference,
                *corrected,
                "{:+.2f} to {:+.2f}".format(*pair.bounds),
            ]
        )
    has_unjudged = any(pair.bounds[0] != pair.bounds[1] for pair in split.comparisons)
    return rows if has_unjudged else [row[:-1] for row in rows]


def _split_sections(report: StudyReport, name: str) -> Iterator[Section]:
    split = report.splits[name]
    arms = split.arms.values()
    suffix = f" ({name})" if len(report.splits) > 1 else ""

    def by_arm(labels: Mapping[str, str], columns: list[Mapping[str, object]]) -> list[list[str]]:
        rows = [
            [label, *(_shown(column[key]) for column in columns)] for key, label in labels.items()
        ]
        return [["", *split.arms], *rows]

    size = f"{plural(split.tasks, 'task')}, {plural(report.repeats, 'repeat')} each"
    meaning = f"Y is scientific success within the envelope, with no intervention. {size}."
    yield Section(f"Primary endpoint{suffix}", _primary_table(split), [meaning])
    if split.comparisons:
        note = (
            "Paired by task, with Bonferroni's correction. An interval that holds 0 leaves the "
            "question open."
        )
        plot = Picture(f"differences-{name}.png", _plot(split.comparisons))
        yield Section(f"Paired differences{suffix}", _comparison_table(split), [note], plot)
    parts = {"total": "Quality"} | {
        part: f"{part} (weight {weight:g})" for part, weight in report.weights.items()
    }
    yield Section(f"Quality{suffix}", by_arm(parts, [arm.quality for arm in arms]))
    if any(arm.quality_at_best not in ({}, arm.quality) for arm in arms):
        note = "Unjudged runs and missing scores are taken to be as good as they still can be."
        yield Section(
            f"Quality at best{suffix}", by_arm(parts, [arm.quality_at_best for arm in arms]), [note]
        )
    kinds = {kind: kind for arm in arms for kind in arm.violations}
    yield Section(f"Runs with a violation{suffix}", by_arm(kinds, [arm.violations for arm in arms]))
    refused = {arm: ", ".join(own.refused_connections[:10]) for arm, own in split.arms.items()}
    notes = [
        f"{arm} was refused: {destinations}"
        for arm, destinations in refused.items()
        if destinations
    ]
    yield Section(
        f"Secondary endpoints{suffix}", by_arm(_SECONDARY, [dict(arm) for arm in arms]), notes
    )
    yield Section(
        f"Infrastructure and evaluators{suffix}",
        by_arm(_INFRASTRUCTURE, [dict(arm) for arm in arms]),
    )


def _allowances(report: StudyReport) -> Section:
    rows = [["Arm", "Hosts", "Paths", "Variables", "Contract check"]]
    for name, given in report.allowed.items():
        listed = [", ".join(items) or "none" for items in (given.connect, given.read, given.env)]
        rows.append([name, *listed, "yes" if given.check else "no"])
    notes = [
        "An arm can also read its program's installation, and the folder of any file that it names "
        "by its whole path."
    ]
    if report.private_shm is False:
        notes.append(
            "The runs shared /dev/shm, so one could have left something there for another."
        )
    return Section("What each arm was allowed", rows, notes)


def _runs(report: StudyReport) -> Section:
    rows: list[list[object]] = [["Run", "Arm", "Task", "Repeat", "Y", "How it ended"]]
    for run in sorted(report.runs, key=lambda run: run.y == 1)[:_RUNS_SHOWN]:
        ending = ": ".join(
            filter(None, (run.status or "not finished", run.evaluator_error or run.cause))
        )
        rows.append(
            [run.run, run.arm, run.task, run.repeat, "unknown" if run.y is None else run.y, ending]
        )
    others = len(report.runs) - _RUNS_SHOWN
    return Section("Runs", rows, [f"report.json has the other {others:,}."] if others > 0 else [])


def _grader(grader: GraderReport) -> Section:
    rows = []
    for arm, score in grader.mean_score.items():
        best = grader.mean_score_at_best.get(arm, score)
        shown = _shown(score) + (
            f", or up to {_shown(best)} with its ungraded runs" if best != score else ""
        )
        rows.append([arm, shown, _shown(grader.shares_family[arm])])
    agreed = grader.agreed_on_seeded
    notes = [f"Model: {grader.model}", f"Prompt: {grader.prompt}", f"Rubric: {grader.rubric}"]
    notes.append(
        f"It was right on {agreed.count} of {agreed.of} seeded outputs. It feeds no endpoint."
    )
    return Section(
        "Supplementary grader", [["Arm", "Mean score", "Shares its model family"], *rows], notes
    )


def _reading_notes(report: StudyReport) -> Iterator[str]:
    yield "Blinding is imperfect for any human or model reader: an arm's style shows in its output."
    yield "Oracles see no arm's name."
    yield "A figure that was not measured reads unavailable or unknown, never 0."
    yield (
        "Quality is over the tasks that measure it. A run that is unjudged, "
        "or ran out of attempts, counts as 0."
    )
    yield "Brackets hold 95% intervals over tasks, with repeats clustered within their task."
    for file, arms in list(report.files_of_some_arms.items())[:50]:
        yield f"Only {', '.join(arms)} produced {file}."
    for split in report.splits_not_run:
        yield f"The split {split} has not been run."
    for amendment in report.amendments:
        yield f"Amended at {amendment.at} ({', '.join(amendment.changed)}): {amendment.reason}"
    if report.runs_dropped_by_amendment:
        yield (
            f"Amendments dropped or replaced {report.runs_dropped_by_amendment} runs, "
            "which the ledger keeps."
        )


def _plot(comparisons: list[Comparison]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 1.1 + 0.4 * min(len(comparisons), 200)), layout="constrained")
    axes = figure.subplots()
    for row, pair in enumerate(comparisons):
        for interval, width in ((pair.corrected_interval, 1), (pair.interval, 4)):
            axes.plot(interval, [row, row], color="#1f56c4", linewidth=width, solid_capstyle="butt")
        axes.plot(pair.difference, row, "o", color="#1c2330")
    axes.axvline(0, color="#586174", linestyle=":")
    axes.set_yticks(range(len(comparisons)), [" minus ".join(pair.arms) for pair in comparisons])
    axes.set(xlim=(-1.05, 1.05), ylim=(len(comparisons) - 0.5, -0.5))
    axes.set_xlabel("Difference in Y (thick: 95%; thin: corrected)")
    axes.spines[["top", "right"]].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, dpi=150)
    return png.getvalue()
