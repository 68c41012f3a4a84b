"""The report of a sweep, as sweep.json holds it and as people read it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from engine_eval.common.errors import Exit
from engine_eval.common.files import write_json
from engine_eval.common.text import plural
from engine_eval.contract.base import Model
from engine_eval.investigation.report.model import EngineInfo
from engine_eval.reports.changes import Change, flips
from engine_eval.reports.junit import Ending, JunitCase
from engine_eval.reports.page import Page, Picture, Section
from engine_eval.reports.render import render
from engine_eval.reports.report import Report

_PLOT = Path(__file__).with_name("report") / "templates" / "sweep.svg"
_ONE_PASS = (
    "Each point is one pass, so determinism and tampering are not checked. "
    "Confirm a choice with engine-eval run."
)


class SweptAxis(Model):
    """One parameter that was varied."""

    values: list[object] = Field(description="The values tried.")
    feasible: list[object] = Field(description="Those with which some point meets the bar.")


class Point(Model):
    """One combination of values."""

    params: dict[str, object] = Field(description="The value of each varied parameter.")
    met: bool = Field(description="Whether the engine met the bar with them.")
    failed: bool = Field(description="Whether it failed to answer.")
    unmet: list[str] = Field(description="What was lacking.")

    def __str__(self) -> str:
        return " ".join(
            f"{name}={json.dumps(value)}" for name, value in sorted(self.params.items())
        )


class SweepReport(Report):
    """The report of `sweep`."""

    kind: Literal["sweep"] = Field("sweep", description="Which evaluation made the report.")
    engine: EngineInfo = Field(
        description="The engine under test, with the parameters that were not varied."
    )
    variant: str = Field(description="The Case's variant.")
    captures: int = Field(description="The number of Captures in the Case.")
    axes: dict[str, SweptAxis] = Field(description="Each parameter that was varied.")
    cautious: dict[str, object] | None = Field(
        description="The feasible point that proposes least, if that is known."
    )
    points: list[Point] = Field(description="Each combination.")
    offline: bool | None = Field(
        None, description="False if the engine was allowed to reach a server."
    )

    def material(self) -> dict[str, object]:
        """The same Case and the same grid."""
        return {"the Case": (self.variant, self.captures), "the points": set(map(str, self.points))}

    def changes_since(self, old: Self) -> Iterator[Change]:
        """The points that came to meet the bar, or ceased to."""
        before, after = (
            {f"the bar at {point}": point.met for point in side.points} for side in (old, self)
        )
        return flips(before, after)

    def junit_cases(self) -> Iterator[JunitCase]:
        """One test for each point. Those that miss the bar fail only if all do."""
        missed: Ending = (
            "error"
            if self.exit_code == Exit.CRASHED
            else "failure"
            if self.exit_code
            else "skipped"
        )
        for point in self.points:
            yield JunitCase(
                "sweep", str(point), "passed" if point.met else missed, "; ".join(point.unmet)
            )

    def lines(self) -> Iterator[str]:
        """The summary, for a terminal and for the top of the page."""
        yield (
            f"Engine {self.engine.name}, variant {self.variant}, {plural(self.captures, 'Capture')}"
        )
        for name, axis in self.axes.items():
            yield (
                f"{name} can meet the bar at: "
                f"{', '.join(map(json.dumps, axis.feasible)) or 'no value tried'}"
            )
        if self.cautious:
            flags = [f"--param {name}={json.dumps(value)}" for name, value in self.cautious.items()]
            yield f"The cautious end: {' '.join(flags)}"
        if self.exit_code:
            yield f"At the first point: {self.points[0].unmet[0]}"
        yield _ONE_PASS

    def write(self, folder: Path) -> None:
        """Writes sweep.json and sweep.html."""
        write_json(folder / "sweep.json", self.as_json())
        rows = [[*self.axes, "Bar", "First reason"]]
        for point in self.points:
            rows.append(
                [
                    *map(str, point.params.values()),
                    "passed" if point.met else "failed",
                    "".join(point.unmet[:1]),
                ]
            )
        note = (
            "A value is marked feasible if some point with it meets the bar. "
            "The table has each combination."
        )
        plot = Picture("sweep.svg", render(_PLOT, axes=self.axes).encode())
        sections = [Section("Feasible range", notes=[note], picture=plot), Section("Points", rows)]
        Page(self.verdict, list(self.lines()), sections, "bad" if self.exit_code else "good").write(
            folder / "sweep.html"
        )
