"""Scores one Case over a grid of an engine's parameters."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, Literal

from engine_eval.common.errors import EvalError, Exit, UntrustedError
from engine_eval.common.files import read_toml, validated, write_json, write_text
from engine_eval.common.page import Page, Picture, Section
from engine_eval.common.progress import Progress, silent
from engine_eval.common.render import render
from engine_eval.common.text import plural
from engine_eval.investigation.bar import unmet_in_runs
from engine_eval.investigation.case import Case
from engine_eval.investigation.contender import Contender, EngineOptions
from engine_eval.investigation.controls import Controls
from engine_eval.investigation.evaluate import CaseOptions, opened_case
from engine_eval.investigation.fake import fake_result
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.measures.run import score_run
from engine_eval.investigation.passes import Setup, run_pass
from engine_eval.investigation.suite.files import Table
from engine_eval.investigation.suite.load import BUNDLED_CASE
from engine_eval.investigation.wording import Wording

MAX_POINTS = 10_000
_ONE_PASS = (
    "Each point is one pass, so determinism and tampering are not checked. Confirm a choice with engine-eval run."
)


class Axis(Table):
    values: list[Any]
    # Which end of the feasible range proposes less.
    cautious: Literal["low", "high"] | None = None


def sweep(
    where: CaseOptions, options: EngineOptions, axes: dict[str, Axis], progress: Progress = silent
) -> dict[str, Any]:
    contender = Contender(options, where.secret_paths())
    if not axes and contender.plugin and contender.plugin.bundled:
        path = BUNDLED_CASE / "sweep.toml"
        grids = validated(dict[str, dict[str, Axis]], read_toml(path), path)
        axes = {name: axis for name, axis in grids.get(contender.plugin.name, {}).items() if name not in options.params}
    if not axes or contender.is_fake:
        raise EvalError(
            "name a real engine and what to vary, such as --vary threshold=1,2,4 or --vary threshold=0:1:0.25"
        )
    if (size := math.prod(len(axis.values) for axis in axes.values())) > MAX_POINTS:
        raise EvalError(f"the grid has {size:,} points, and the limit is {MAX_POINTS:,}")
    with opened_case(where, progress) as (case, answers):
        gate = Gate(contender.catalogue, contender.plugin, answers)
        controls = Controls(
            gate, case, contender.fake, {run: fake_result(answers, run) for run in answers.runs}
        ).run_all()
        points: list[dict[str, Any]] = []
        for values in product(*(axis.values for axis in axes.values())):
            if problems := [*gate.broken, *(f"the control {c.name}: {c.problem}" for c in controls if c.ok is False)]:
                raise UntrustedError(problems[0])
            progress("Sweeping", len(points), size)
            params = dict(zip(axes, values, strict=True))
            points.append({"params": params, **_point(contender, case, gate, {**options.params, **params})})
        report = _report(contender, case, axes, points)
        write_json(where.out / "sweep.json", report)
        _page(report).write(where.out / "sweep.html")
    return report


def _point(contender: Contender, case: Case, gate: Gate, params: Mapping[str, Any]) -> dict[str, Any]:
    answers = gate.answers
    done = run_pass(Setup(contender.program, case.record.requests, params), case.profile)
    scores = {run: score_run(o.view, answers, run, case.resolve, o.failure) for run, o in done.outcomes.items()}
    failures = list(dict.fromkeys(outcome.failure for outcome in done.outcomes.values() if outcome.failure))
    if failures:
        write_text(log := case.out / "logs" / "sweep.log", done.transcript())
        failures = [f"{failure} (the last failed point's log is {log})" for failure in failures]
    fired = sorted({breach.clause for breach in gate.inspect_pass(done, case.resolve)})
    unmet = [
        *failures,
        *(f"the gate failed: {clause}" for clause in fired),
        *map(str, unmet_in_runs(scores, answers)),
        *gate.broken,
    ]
    return {"met": not unmet, "failed": bool(failures), "unmet": [Wording(answers).text(reason) for reason in unmet]}


def _report(contender: Contender, case: Case, axes: dict[str, Axis], points: list[dict[str, Any]]) -> dict[str, Any]:
    feasible = [point["params"] for point in points if point["met"]]

    def caution(params: dict[str, Any]) -> list[int]:
        return [a.values.index(params[name]) * (1 if a.cautious == "high" else -1) for name, a in axes.items()]

    crashed = all(point["failed"] for point in points)
    return {
        "formatVersion": 1,
        "kind": "sweep",
        "verdict": f"{len(feasible):,} of {plural(len(points), 'point')} meet the bar",
        "exitCode": int(Exit.PASSED if feasible else Exit.CRASHED if crashed else Exit.FAILED),
        "engine": contender.about(),
        "variant": case.record.variant,
        "captures": case.record.captures,
        "axes": {
            name: {"values": axis.values, "feasible": [v for v in axis.values if any(p[name] == v for p in feasible)]}
            for name, axis in axes.items()
        },
        "cautious": max(feasible, key=caution) if feasible and all(axis.cautious for axis in axes.values()) else None,
        "points": points,
    }


def summary_lines(report: Mapping[str, Any]) -> Iterator[str]:
    yield f"Engine {report['engine']['name']}, variant {report['variant']}, {plural(report['captures'], 'Capture')}"
    for name, axis in report["axes"].items():
        yield f"{name} can meet the bar at: {', '.join(map(json.dumps, axis['feasible'])) or 'no value tried'}"
    if report["cautious"]:
        yield "The cautious end: " + " ".join(
            f"--param {name}={json.dumps(v)}" for name, v in report["cautious"].items()
        )
    if report["exitCode"]:
        yield f"At the first point: {report['points'][0]['unmet'][0]}"
    yield _ONE_PASS


def _page(report: Mapping[str, Any]) -> Page:
    plot = render(Path(__file__).with_name("report") / "templates" / "sweep.svg", axes=report["axes"])
    rows = [
        [*p["params"].values(), "passed" if p["met"] else "failed", "".join(p["unmet"][:1])] for p in report["points"]
    ]
    note = "A value is marked feasible if some point with it meets the bar. The table has each combination."
    sections = [
        Section("Feasible range", notes=[note], picture=Picture("sweep.svg", plot.encode())),
        Section("Points", [[*report["axes"], "Bar", "First reason"], *rows]),
    ]
    return Page(report["verdict"], list(summary_lines(report)), sections, "bad" if report["exitCode"] else "good")
