"""What changed between two reports on the same material."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json

Report = Mapping[str, Any]
GAINED, LOST, NOTE = "Gained", "Lost", "Note"
# Smaller moves in a ranking metric are shown, and are no regression.
_METRIC_NOISE = 0.001
_SHOWN_OTHERWISE = ("gate", "missed-joint", "missed-gap", "absence")


@dataclass(frozen=True)
class Change:
    kind: str
    what: str


def compare(old_path: Path, new_path: Path) -> list[Change]:
    old, new = _load(old_path), _load(new_path)
    if old["kind"] != new["kind"]:
        raise EvalError(f"the reports are not comparable: one is of {old['kind']}, the other of {new['kind']}")
    material, changes = _KINDS[old["kind"]]
    try:
        if differing := [name for name, value in material(old).items() if material(new)[name] != value]:
            raise EvalError(f"the reports are not comparable: they differ in {' and '.join(differing)}")
        return sorted(changes(old, new), key=lambda change: (LOST, GAINED, NOTE).index(change.kind))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise EvalError(f"{old_path} or {new_path} is damaged: {type(error).__name__}: {error}") from error


def _load(path: Path) -> Report:
    path = path / "report.json" if path.is_dir() else path
    report = read_json(path)
    if not isinstance(report, dict) or str(report.get("kind")) not in _KINDS:
        raise EvalError(f"{path}: not the report.json of run, retrieval or freshness")
    if report.get("formatVersion") != 1:
        raise EvalError(f"{path}: format version {report.get('formatVersion')} is unknown to this engine-eval")
    if report.get("untrusted"):
        raise EvalError(f"{path}: that evaluation could not be trusted, so it cannot be compared")
    return report


def _flips(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[Change]:
    """Each maps a good thing to whether it held."""
    yield from (
        Change(GAINED if new.get(name) else LOST, name)
        for name in {**old, **new}
        if bool(old.get(name)) != bool(new.get(name))
    )


def _cost(name: str, old: float | None, new: float | None, unit: str) -> Iterator[Change]:
    if old and new:
        yield Change(NOTE, f"{name}: {old:,.2f} to {new:,.2f} {unit} ({new / old - 1:+.0%})")


def _achieved(report: Report) -> dict[str, object]:
    held = {"the bar": report["bar"]["met"]}
    for name, run in report["runs"].items():
        held |= {
            f"{name}: {r['key']} ({r['reach']})": r["found"] for r in run["rows"] if r["supported"] or r["required"]
        }
        held |= {f"{name}: the gap {key}": True for key in run["gaps"]["found"]}
    return held


def _faults(report: Report) -> Counter[str]:
    found: Counter[str] = Counter()
    for finding in report["gate"]["findings"]:
        # Without its offsets and list positions, which move whenever anything else does.
        message = re.sub(r"\[\d+\]| \d+\.\.\d+", "", finding["message"])
        where = ", ".join(filter(None, (finding["run"] or "the process", finding["exhibit"])))
        found[f"{finding['clause']} in {where}: {message}"] += 1
    for name, run in report["runs"].items():
        found.update(f"the forbidden Joint {match['key']} in {name}" for match in run["forbidden"])
    found.update(f"no answer to {run} in pass {f['pass']}" for f in report["failures"] for run in f["runs"])
    return found


def _shortfalls(old: Report, new: Report) -> Iterator[Change]:
    """The ways of missing the bar that no row, gap or finding shows."""
    counts: defaultdict[tuple[str, str | None], list[int]] = defaultdict(lambda: [0, 0])
    for side, report in enumerate((old, new)):
        for short in report["bar"]["shortfalls"]:
            counts[short["kind"], short["run"]][side] += short["count"]
    for (kind, run), (was, now) in counts.items():
        if was == now or kind in _SHOWN_OTHERWISE:
            continue
        change = GAINED if now < was else NOTE if _is_from_new_rows(kind, old, new, run) else LOST
        yield Change(change, f"{run or 'all runs'}: short of the bar on {kind} by {now}, from {was}")


def _is_from_new_rows(kind: str, old: Report, new: Report, run: str | None) -> bool:
    """A row that was not found before had no citations to compare, so finding it is never a loss."""
    if kind not in ("precision", "coverage"):
        return False
    was, now = (
        {row["key"]: set(row["uncovered"]) for row in r["runs"][run]["rows"] if row["found"]} for r in (old, new)
    )
    is_thinner = any(now[key] - was[key] for key in was.keys() & now.keys())
    return bool(now.keys() - was.keys()) and not (kind == "coverage" and is_thinner)


def _investigation(old: Report, new: Report) -> Iterator[Change]:
    yield from _flips(_achieved(old), _achieved(new))
    yield from _shortfalls(old, new)
    before, after = _faults(old), _faults(new)
    yield from (Change(LOST, f"new finding: {name} ({count} more)") for name, count in (after - before).items())
    yield from (Change(GAINED, f"finding gone: {name} ({count} fewer)") for name, count in (before - after).items())
    runs = [report["runs"].values() for report in (old, new)]
    counts: dict[str, Callable[[Report], int]] = {
        "wrong Joints": lambda run: len(run["wrong"]),
        "unkeyed proposals": lambda run: len(run["unkeyed"]),
    }
    for name, count in counts.items():
        was, now = (sum(map(count, side)) for side in runs)
        yield from [Change(NOTE, f"{name}: {was} to {now}")] * (was != now)
    was, now = (sum(run["cost"]["seconds"] or 0 for run in side) for side in runs)
    yield from _cost("time", was, now, "s")
    less, more = (max(run["cost"]["peakMemoryBytes"] or 0 for run in side) / 2**20 for side in runs)
    yield from _cost("peak memory", less, more, "MiB")


def _checks(report: Report) -> dict[str, object]:
    held = {f"{check['name']}, {check['mode']}": check["passed"] for check in report.get("cases") or report["checks"]}
    return held | {
        "staying off the network": report["guard"]["network"] != "failed",
        "the sync": report.get("sync", {}).get("passed"),
    }


def _retrieval(old: Report, new: Report) -> Iterator[Change]:
    yield from _flips(_checks(old), _checks(new))
    for mode, before in (old.get("metrics") or {}).items():
        after = new["metrics"][mode]
        for name in before if isinstance(before, dict) and isinstance(after, dict) else ():
            moved = after[name] - before[name]
            kind = NOTE if abs(moved) < _METRIC_NOISE else GAINED if moved > 0 else LOST
            yield Change(kind, f"{mode} {name}: {before[name]:.3f} to {after[name]:.3f}")
    if "sync" in old:
        if old["sync"].get("reusedIndex") == new["sync"].get("reusedIndex"):
            yield from _cost("sync", old["sync"].get("seconds"), new["sync"].get("seconds"), "s")
        yield from _cost("searches", old["searchSeconds"], new["searchSeconds"], "s")


_KINDS: dict[str, tuple[Callable[[Report], dict[str, object]], Callable[[Report, Report], Iterator[Change]]]] = {
    "investigation": (
        lambda r: {"the Case": (r["variant"], r["suiteHash"], r["build"]["manifestHead"]), "the key": r["keyHash"]},
        _investigation,
    ),
    "retrieval": (
        lambda r: {
            "the documents": r["snapshot"]["digest"],
            "the cases": r["casesHash"],
            "the modes": list(r["modes"]),
        },
        _retrieval,
    ),
    "freshness": (lambda r: {"the document": r["document"], "the modes": list(r["modes"])}, _retrieval),
}
