"""Writes a report, the engine's results and its logs beside the Case."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from engine_eval.common.files import write_json, write_text
from engine_eval.common.render import render
from engine_eval.investigation.answers import Answers
from engine_eval.investigation.case import Case
from engine_eval.investigation.report.document import log_name
from engine_eval.investigation.report.explorer import Explorer
from engine_eval.investigation.report.summary import engine_line
from engine_eval.investigation.scoring import Scored

_TEMPLATES = Path(__file__).with_name("templates")


def write_report(case: Case, answers: Answers, report: dict[str, Any], scored: Scored) -> None:
    out = case.out
    for run, outcome in scored.passes[0].outcomes.items():
        if outcome.reply and not outcome.failure:
            write_json(out / "results" / f"{run}.json", outcome.reply.data, indent=None)
    for number, done in enumerate(scored.passes, 1):
        write_text(out / log_name(number), done.transcript())
    write_text(out / "report.md", render(_TEMPLATES / "report.md", engine_line=engine_line(report), **report))
    write_text(out / "report.html", _html(case, answers, report, scored))
    write_json(out / "report.json", report)


def _html(case: Case, answers: Answers, report: dict[str, Any], scored: Scored) -> str:
    script = (_TEMPLATES / "explorer.js").read_text(encoding="utf-8")
    source = f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
    explorer = Explorer(case, answers).data(scored.runs, report)
    values = {"engine_line": engine_line(report), "explorer": explorer, "script": script, "script_source": source}
    return render(_TEMPLATES / "report.html", **values, **report)
