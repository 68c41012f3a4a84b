"""What `compare` finds between two reports on one Case."""

import re
from collections import Counter
from collections.abc import Iterator

from engine_eval.investigation.report.model import RunFields
from engine_eval.investigation.report.run_model import RunResult
from engine_eval.reports.changes import Change, Effect, cost_change, flips


def run_changes(old: RunFields, new: RunFields) -> Iterator[Change]:
    """Every gain, loss and note."""
    yield from flips(_achieved(old), _achieved(new))
    yield from _shortfall_changes(old, new)
    before, after = _faults(old), _faults(new)
    for name, count in (after - before).items():
        yield Change(Effect.LOST, f"new finding: {name} ({count} more)")
    for name, count in (before - after).items():
        yield Change(Effect.GAINED, f"finding gone: {name} ({count} fewer)")
    was, now = _totals(old), _totals(new)
    for name in ("wrong Joints", "unkeyed proposals"):
        if was[name] != now[name]:
            yield Change(Effect.NOTE, f"{name}: {was[name]} to {now[name]}")
    for name, unit in (("time", "s"), ("peak memory", "MiB")):
        yield from cost_change(name, was[name], now[name], unit)


def _totals(report: RunFields) -> dict[str, float]:
    runs = report.runs.values()
    return {
        "wrong Joints": sum(len(run.wrong) for run in runs),
        "unkeyed proposals": sum(len(run.unkeyed) for run in runs),
        "time": sum(run.cost.seconds or 0 for run in runs),
        "peak memory": max((run.cost.peak_memory_bytes or 0 for run in runs), default=0) / 2**20,
    }


def _achieved(report: RunFields) -> dict[str, bool]:
    held = {"the bar": report.bar.met}
    for name, run in report.runs.items():
        held |= {
            f"{name}: {row.key} ({row.reach})": row.found
            for row in run.rows
            if row.supported or row.required
        }
        held |= {
            f"{name}: the gap {key}": True for key in run.gaps.found if report.track == "rules"
        }
    return held


def _faults(report: RunFields) -> Counter[str]:
    found: Counter[str] = Counter()
    for finding in report.gate.findings:
        # Without its offsets and list positions, which move whenever anything else does.
        message = re.sub(r"\[\d+\]| \d+\.\.\d+", "", finding.message)
        where = ", ".join(filter(None, (finding.run or "the process", finding.exhibit)))
        found[f"{finding.clause} in {where}: {message}"] += 1
    for name, run in report.runs.items():
        found.update(f"the forbidden Joint {match.key} in {name}" for match in run.forbidden)
    for failure in report.failures:
        found.update(f"no answer to {name} in pass {failure.pass_number}" for name in failure.runs)
    return found


def _shortfall_changes(old: RunFields, new: RunFields) -> Iterator[Change]:
    before, after = _shortfalls(old), _shortfalls(new)
    for kind, run in {**before, **after}:
        was, now = before[kind, run], after[kind, run]
        if was == now:
            continue
        effect = Effect.GAINED if now < was else Effect.LOST
        if (
            now > was
            and run in old.runs
            and run in new.runs
            and _is_from_new_rows(kind, old.runs[run], new.runs[run])
        ):
            effect = Effect.NOTE
        yield Change(
            effect, f"{run or 'all runs'}: short of the bar on {kind} by {now}, from {was}"
        )


def _shortfalls(report: RunFields) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for shortfall in report.bar.other_shortfalls():
        counts[shortfall.kind, shortfall.run or ""] += shortfall.count
    return counts


def _is_from_new_rows(kind: str, old: RunResult, new: RunResult) -> bool:
    """A row that was not found before had no citations to compare, so finding it is never
    a loss.
    """
    was = {row.key: set(row.uncovered) for row in old.rows if row.found}
    now = {row.key: set(row.uncovered) for row in new.rows if row.found}
    has_new_rows = bool(now.keys() - was.keys())
    is_thinner = any(now[key] - was[key] for key in was.keys() & now.keys())
    return has_new_rows and (kind == "precision" or (kind == "coverage" and not is_thinner))
