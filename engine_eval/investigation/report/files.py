"""Writes a report, the engine's results and its logs beside the Case."""

import base64
import hashlib
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.common.files import write_json, write_text
from engine_eval.investigation.outcomes import transcript
from engine_eval.investigation.report.document import log_name
from engine_eval.investigation.report.explorer import Explorer
from engine_eval.investigation.report.kind import RunReport
from engine_eval.investigation.scoring import ScoredPasses
from engine_eval.reports.render import render
from engine_eval.trials.trial import Trial

TEMPLATES = Path(__file__).with_name("templates")


def write_report(
    report: RunReport, trial: Trial, case: Case, key: ResolvedKey, scored: ScoredPasses
) -> None:
    """report.json comes last, so a folder that has it has everything."""
    out = case.out
    for run, outcome in scored.outcomes[0].items():
        if outcome.reply and not outcome.failure:
            write_json(out / "results" / f"{run}.json", outcome.reply.data, indent=None)
    for number, (done, outcomes) in enumerate(zip(trial.passes, scored.outcomes, strict=True), 1):
        write_text(out / log_name(number), transcript(done, outcomes))
    write_text(out / "report.md", render(TEMPLATES / "report.md", **dict(report)))
    script = (TEMPLATES / "explorer.js").read_text(encoding="utf-8")
    script_source = (
        f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
    )
    explorer = Explorer(case, key, scored.display).data(scored.runs, report.runs)
    page = render(
        TEMPLATES / "report.html",
        **dict(report),
        explorer=explorer,
        script=script,
        script_source=script_source,
    )
    write_text(out / "report.html", page)
    write_json(out / "report.json", report.as_json())
