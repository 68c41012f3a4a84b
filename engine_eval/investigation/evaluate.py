"""The main job: build a Case, score an engine on it, and write the report."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.host.access import SUITE_SECRETS
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits
from engine_eval.investigation.answers import Answers
from engine_eval.investigation.build.case import build_case
from engine_eval.investigation.build.saved_pages import find_saved_pages
from engine_eval.investigation.case import Case
from engine_eval.investigation.contender import Contender, EngineOptions
from engine_eval.investigation.controls import Controls
from engine_eval.investigation.fake import fake_result
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.passes import Setup
from engine_eval.investigation.report.document import build_section, report_document
from engine_eval.investigation.report.files import write_report
from engine_eval.investigation.scoring import score_engine
from engine_eval.investigation.suite.load import Suite, load_suite
from engine_eval.profile import layout

StrPath = str | os.PathLike[str]
DEFAULT_OUT = "out/engine-eval"
MIN_CAPTURES, DEFAULT_CAPTURES, MAX_CAPTURES = 200, 1000, 1_000_000
PHASES = ("build", "score", "all")


@dataclass(frozen=True)
class CaseOptions:
    """Which Case to build or open. A size or variant left out is the default, or that of the Case there."""

    out: Path
    phase: str = "all"
    captures: int | None = None
    variant: str | None = None
    filler_from: Path | None = None
    suite: Path | None = None

    def secret_paths(self) -> list[Path]:
        # The guard knows a suite by its files, wherever it comes upon one. This covers a suite under a system folder.
        return [self.out, *(self.suite / name for name in SUITE_SECRETS if self.suite)]

    def __post_init__(self) -> None:
        if self.phase not in PHASES:
            raise EvalError(f"--eval-phase is one of {', '.join(PHASES)}, not '{self.phase}'")
        if self.captures is not None and not MIN_CAPTURES <= self.captures <= MAX_CAPTURES:
            raise EvalError(
                f"--eval-captures must be at least {MIN_CAPTURES} and at most {MAX_CAPTURES:,}, not {self.captures}"
            )


def evaluate(
    engine: str | None = None,
    *,
    command: str | Sequence[str] | None = None,
    out: StrPath = DEFAULT_OUT,
    phase: str = "all",
    captures: int | None = None,
    variant: str | None = None,
    filler_from: StrPath | None = None,
    suite: StrPath | None = None,
    params: Mapping[str, Any] | None = None,
    require_bar: bool = False,
    disable_plugins: Iterable[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    max_memory: int | str | None = None,
    allow_read: Iterable[StrPath] = (),
    allow_connect: Iterable[str] = (),
) -> dict[str, Any]:
    """Does what `engine-eval run` does, and returns what `report.json` holds.

    A failing engine is a report whose `exitCode` is not 0. Bad input and a broken Case raise `EvalError`.
    """
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect)
    return run(
        CaseOptions(
            Path(out), phase, captures, variant, *(Path(path) if path else None for path in (filler_from, suite))
        ),
        EngineOptions(engine, command, params or {}, tuple(disable_plugins), limits, require_bar),
    )


def run(where: CaseOptions, options: EngineOptions, progress: Progress = silent) -> dict[str, Any]:
    contender = Contender(options, where.secret_paths())
    with opened_case(where, progress) as (case, answers):
        if where.phase == "build":
            return {"variant": case.record.variant, "build": build_section(case), "exitCode": 0}
        layout.clear_scores(where.out)
        gate = Gate(contender.catalogue, contender.plugin, answers)
        fake_results = {run: fake_result(answers, run) for run in answers.runs}
        replay = fake_results if contender.is_fake else None
        scored = score_engine(
            Setup(contender.program, case.record.requests, options.params, replay), case, gate, progress
        )
        progress("Controls", 0, 1)
        controls = Controls(gate, case, contender.fake, fake_results).run_all()
        report = report_document(case, gate, scored, controls, contender)
        write_report(case, answers, report, scored)
        return report


@contextmanager
def opened_case(where: CaseOptions, progress: Progress) -> Iterator[tuple[Case, Answers]]:
    """Builds the Case or checks the one that is there, and keeps other commands out of its folder."""
    if where.phase == "score":
        layout.require_case(where.out)
        with claimed(where.out):
            layout.settle(where.out)
            case = Case(where.out)
            _check_is_as_asked(case, where)
            case.check_files()
            suite = _suite(case.record.variant, where.suite or case.record.suite)
            if case.record.suite_hash and suite.digest() != case.record.suite_hash:
                raise EvalError(
                    f"the suite {suite.folder} differs, outside its key, from the one that the Case in {where.out} "
                    "was built from; leave out --eval-phase=score"
                )
            yield case, Answers(suite.key, case.record)
        return
    suite = _suite(where.variant or "a", where.suite)
    user_pages = find_saved_pages(where.filler_from) if where.filler_from else []
    with claimed(where.out):
        build_case(suite, where.captures or DEFAULT_CAPTURES, user_pages, where.out, progress)
        case = Case(where.out)
        yield case, Answers(suite.key, case.record)


def _suite(variant: str, folder: StrPath | None) -> Suite:
    return load_suite(variant, Path(folder), Path(folder, "key")) if folder else load_suite(variant)


def _check_is_as_asked(case: Case, where: CaseOptions) -> None:
    record = case.record
    if where.suite and record.suite is None:
        raise EvalError(f"the Case in {where.out} was built from the bundled suite; leave out --eval-phase=score")
    captures = record.captures - len(record.user_pages)
    if where.variant not in (None, record.variant) or where.captures not in (None, captures):
        raise EvalError(
            f"the Case in {where.out} is variant {record.variant} with {captures} Captures; "
            "leave out --variant and --eval-captures to score it, or build another"
        )
