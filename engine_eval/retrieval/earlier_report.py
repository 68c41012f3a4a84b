"""What becomes of the report that an output folder holds already."""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine_eval.profile import earlier_runs

_REPORT = "report.json"


def keep_if_paid_for(folder: Path) -> None:
    """Copies the folder's report into `earlier/`, if its run may have reached a server.

    Another command's run is set aside as that command would.
    """
    report = _report_in(folder)
    if report.get("kind") not in ("retrieval", "freshness"):
        earlier_runs.keep_if_costly(folder)
        return
    if report.get("guard", {}).get("offline", True):
        return
    written = (folder / _REPORT).stat().st_mtime_ns
    moment = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(written // 10**9))
    kept = folder / "earlier" / f"{moment}-{written % 10**9:09}"
    kept.mkdir(parents=True, exist_ok=True)
    for name in (_REPORT, "report.html", *_ranking_files(report)):
        with suppress(FileNotFoundError):
            shutil.copy2(folder / name, kept)


def remove_earlier_rankings(folder: Path) -> None:
    """Removes the run files and judgements that were written with the folder's report, and nothing
    else.
    """
    for name in _ranking_files(_report_in(folder)):
        (folder / name).unlink(missing_ok=True)


def _report_in(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(report := json.loads((folder / _REPORT).read_bytes()), dict):
            return report
    return {}


def _ranking_files(report: dict[str, Any]) -> list[str]:
    modes = report.get("ranking", {}) if report.get("kind") == "retrieval" else {}
    return [*(f"run.{mode}.txt" for mode in modes), "qrels.txt"] if modes else []
