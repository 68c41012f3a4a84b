"""Scores one Case over a grid of an engine's parameters."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Literal

from engine_eval.cases.case import Case
from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.cases.suite.files import Table
from engine_eval.cases.suite.load import BUNDLED_CASE
from engine_eval.common.errors import EvalError, Exit, UntrustedError
from engine_eval.common.files import read_toml, validated, write_text
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural
from engine_eval.gate.controls import reasons_for_distrust
from engine_eval.host.system import System, SystemOptions
from engine_eval.investigation.controls import judge_controls
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.outcomes import transcript
from engine_eval.investigation.passes import Setup, Work, run_pass
from engine_eval.investigation.profile_copies import ProfileCopies, profile_copies
from engine_eval.investigation.report.document import engine_info
from engine_eval.investigation.running import Runner
from engine_eval.investigation.scoring import score_passes
from engine_eval.investigation.sweep_report import Point, SweepReport, SweptAxis
from engine_eval.profile import earlier_runs
from engine_eval.reports.verdict import Problem, decide

MAX_POINTS = 10_000


class Axis(Table):
    """The values to try for one parameter."""

    values: list[object]
    # Which end of the feasible range proposes less.
    cautious: Literal["low", "high"] | None = None


def sweep(
    where: CaseOptions, options: SystemOptions, axes: dict[str, Axis], progress: Progress = silent
) -> SweepReport:
    """Scores every combination of the axes' values in one pass each, and writes the report."""
    runner = Runner(options, where.secret_paths())
    axes = axes or _bundled_axes(runner.engine)
    if not axes or runner.settings.system.is_self_test:
        raise EvalError(
            "name a real engine and what to vary, such as --vary threshold=1,2,4 or --vary "
            "threshold=0:1:0.25"
        )
    size = math.prod(len(axis.values) for axis in axes.values())
    if size > MAX_POINTS:
        raise EvalError(f"the grid has {size:,} points, and the limit is {MAX_POINTS:,}")
    with opened_case(where, progress) as (case, key), profile_copies(case) as copies:
        if (where.out / "sweep.json").exists():
            earlier_runs.keep_if_costly(where.out, keep_cases=True)
        gate = runner.gate(key)
        controls = judge_controls(gate, case, runner.control_passes(case, gate))
        points: list[Point] = []
        for values in product(*(axis.values for axis in axes.values())):
            progress("Sweeping", len(points), size)
            points.append(_point(runner, case, copies, gate, dict(zip(axes, values, strict=True))))
            if reasons := reasons_for_distrust(gate, controls):
                raise UntrustedError(reasons[0])
        report = _report(runner, case, axes, points)
        report.write(where.out)
    return report


def _bundled_axes(engine: System) -> dict[str, Axis]:
    """The grid that a bundled engine's defaults come from, less the parameters that the user has
    set.
    """
    if not engine.plugin or not engine.plugin.bundled:
        return {}
    path = BUNDLED_CASE / "sweep.toml"
    grid = validated(dict[str, dict[str, Axis]], read_toml(path), path).get(engine.plugin.name, {})
    return {name: axis for name, axis in grid.items() if name not in engine.options.params}


def _point(
    runner: Runner, case: Case, copies: ProfileCopies, gate: Gate, params: dict[str, object]
) -> Point:
    setup = Setup(runner.program, {**runner.engine.options.params, **params})
    done = run_pass(setup, Work(case.record.requests, copies))
    scored = score_passes([done], case, gate)
    log = case.out / "logs" / "sweep.log"
    if scored.failures:
        write_text(log, transcript(done, scored.outcomes[0]))
    unmet = [
        f"{failure.cause} (the last failed point's log is {log})" for failure in scored.failures
    ]
    unmet += map(str, scored.unmet)
    shown = list(map(scored.display.text, unmet))
    return Point(params=params, met=not unmet, failed=bool(scored.failures), unmet=shown)


def _report(runner: Runner, case: Case, axes: dict[str, Axis], points: list[Point]) -> SweepReport:
    feasible = [point.params for point in points if point.met]

    def caution(params: Mapping[str, object]) -> list[int]:
        return [
            axis.values.index(params[name]) * (1 if axis.cautious == "high" else -1)
            for name, axis in axes.items()
        ]

    swept = {}
    for name, axis in axes.items():
        working = [params[name] for params in feasible]
        swept[name] = SweptAxis(
            values=axis.values, feasible=[value for value in axis.values if value in working]
        )
    problem = Problem(Exit.CRASHED if all(point.failed for point in points) else Exit.FAILED)
    verdict = decide(
        f"{len(feasible):,} of {plural(len(points), 'point')} meet the bar",
        [] if feasible else [problem],
    )
    return SweepReport(
        verdict=verdict.line,
        exit_code=verdict.exit_code,
        engine=engine_info(runner.settings),
        variant=case.record.variant,
        captures=case.record.captures,
        axes=swept,
        cautious=max(feasible, key=caution)
        if feasible and all(axis.cautious for axis in axes.values())
        else None,
        points=points,
        offline=not runner.settings.allow_connect,
    )
