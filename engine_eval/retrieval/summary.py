"""What a terminal shows of a retrieval or freshness report.

Like the reports, it holds no body text.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from engine_eval.common.text import plural, table
from engine_eval.retrieval.ranking.run_file import ranking_rows
from engine_eval.retrieval.report_model import (
    Check,
    FreshnessReport,
    RetrievalReport,
    RetrieverReport,
)
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.workspace import count_by_kind

_FAULTS_SHOWN = 10
_FAILURES_SHOWN = 20


def retrieval_lines(report: RetrievalReport) -> Iterator[str]:
    """What `retrieval` shows above its verdict."""
    snapshot, sync = report.snapshot, report.sync
    yield f"Retriever: {report.retriever}"
    yield (
        f"Snapshot: {plural(snapshot.documents, 'document')} in "
        f"{plural(len(snapshot.scopes), 'scope')}"
    )
    copied_from = report.suite or " and ".join(snapshot.origins)
    yield f"  Drawn as {report.variant}" if report.variant else f"  Copied from {copied_from}"
    yield from _missing_lines(snapshot.left_behind, snapshot.faults[:_FAULTS_SHOWN])
    if len(snapshot.faults) > _FAULTS_SHOWN:
        yield f"  and {len(snapshot.faults) - _FAULTS_SHOWN:,} more, which --list shows"
    if report.claims:
        yield (
            f"Indexed {sync.first.indexed:,}"
            if sync.first
            else "It was given no documents, and searched its own index."
        )
    elif sync.first:
        reused = "; the index was reused" if sync.reused_index else ""
        yield (
            f"Sync: indexed {sync.first.indexed:,} and embedded {sync.first.embedded:,} "
            f"({sync.counts}){reused}"
        )
    yield ""
    if not report.metrics:
        yield from [*_grid("Case", report), ""]
    if report.ranking:
        yield from table(list(ranking_rows(report.ranking)))
    yield from (
        f"{mode}: {values}"
        for mode, values in (report.metrics or {}).items()
        if isinstance(values, str)
    )
    for mode, misses in report.misses.items():
        if lines := list(misses.lines()):
            yield from ["", *[f"In {mode} mode:"] * (len(report.misses) > 1), *lines]
    labelled = [(f"{check.name}, {check.mode}", check) for check in report.cases]
    yield from [
        "",
        *_failure_lines(report, [("sync", sync), *labelled]),
        *report.guard.lines(),
        *report.notes,
        "",
    ]


def freshness_lines(report: FreshnessReport) -> Iterator[str]:
    """What `freshness` shows above its verdict."""
    yield from [f"Retriever: {report.retriever}", "", *_grid("State", report)]
    labelled = [(f"state {check.state}, {check.mode}", check) for check in report.checks]
    yield from ["", *_failure_lines(report, labelled), *report.guard.lines(), *report.notes, ""]


def closing_lines(report: RetrieverReport) -> Iterator[str]:
    """What both commands show below the verdict."""
    yield f"Report: {report.report}"
    if not Path(report.workspace).exists():
        yield (
            "The temporary workspace is gone. To keep one, with the excerpts and the log, "
            "add --workspace DIR"
        )
        return
    yield f"Workspace: {report.workspace}"
    if not (isinstance(report, RetrievalReport) and report.variant):
        yield (
            "It holds your private text. To delete just that folder: "
            f"rm -rf -- {shlex.quote(report.workspace)}"
        )


def draft_lines(written: int, wanted: int, path: Path) -> Iterator[str]:
    """What --draft-cases shows."""
    fewer = ", which is all that the documents gave" if written < wanted else ""
    yield (
        f"Drafted {plural(written, 'case')} in {path}{fewer}. They quote your documents, "
        "so keep the file private."
    )
    yield (
        "They repeat the documents' own words. Reword each as you would ask it, "
        "and then clear its 'drafted'."
    )
    yield f"Next: the same command with --cases {shlex.quote(str(path))}, and without --draft-cases"


def listing(scan: Scan) -> Iterator[str]:
    """What --list shows."""
    rows = [
        [scope or "(none)", name, document.title]
        for (scope, name), document in sorted(scan.documents.items())
    ]
    yield from table([["Scope", "Id", "Title"], *rows])
    yield from _missing_lines(scan.left_behind, scan.faults)


def _missing_lines(left_behind: Mapping[str, int], faults: list[str]) -> Iterator[str]:
    if left_behind:
        yield f"  Left behind: {count_by_kind(left_behind)}"
    yield from (f"  Could not read {fault}" for fault in faults)


def _grid(heading: str, report: RetrieverReport) -> list[str]:
    """The outcomes, with a row for each case or state and a column for each mode."""
    outcomes: dict[str, dict[str, str]] = {}
    for check in report.search_checks():
        outcomes.setdefault(check.name, dict.fromkeys(report.modes, "-"))[check.mode] = (
            check.outcome
        )
    rows = [[name, *by_mode.values()] for name, by_mode in outcomes.items()]
    return table([[heading, *report.modes], *rows])


def _failure_lines(report: RetrieverReport, labelled: Sequence[tuple[str, Check]]) -> Iterator[str]:
    """The failed checks, then each distinct error, then each distinct connection that the guard
    refused.
    """
    failed, errors = [], []
    for label, check in labelled:
        if check.outcome == "error":
            errors.append(f"Error: {check.reasons()}")
        else:
            failed += [
                f"Failed: {label}: {failure.message} ({failure.check})"
                for failure in check.failures
            ]
    yield from failed[:_FAILURES_SHOWN]
    if len(failed) > _FAILURES_SHOWN:
        yield f"{len(failed) - _FAILURES_SHOWN:,} more failures are in the report."
    if report.breakdown and not errors:
        errors.append(f"Error: the retriever {report.breakdown}")
    if errors:
        yield from dict.fromkeys(errors)
    if errors and Path(report.log).exists():
        yield f"  Its log, which may hold private text: {report.log}"
    refused = [seen for seen in report.guard.connections if not seen.allowed]
    yield from dict.fromkeys(
        f"Failed: the guard refused {seen.call} to {seen.destination}" for seen in refused
    )
