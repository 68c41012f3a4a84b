"""A study's report as people read it."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

from engine_eval.common.text import plural
from engine_eval.reports.page import Page, Picture, Section

_SECONDARY = {
    "successIgnoringEnvelope": "Success, ignoring the envelope",
    "unsupportedClaims": "Unsupported claims",
    "reproducibility": "Reproduced",
    "infeasibleDetected": "Infeasible tasks detected",
    "nullDetected": "Null effects detected",
    "falseBlocking": "False blocking",
    "recovery": "Recovered after an interruption",
    "latencySeconds": "Seconds",
    "tokens": "Tokens (the arm's own estimate)",
    "cost": "Cost (the arm's own estimate)",
    "interventions": "Interventions",
    "humanMinutes": "Human minutes",
}
_APART = {
    "statuses": "How runs ended",
    "infrastructureErrors": "Attempts lost to infrastructure errors",
    "abandonedAttempts": "Attempts under way when the study was stopped",
    "yFirstAttempt": "Y on first attempts alone",
    "evaluatorErrors": "Evaluator errors",
    "notFinished": "Runs not finished",
}
_RUNS_SHOWN = 500
_STATEMENTS = [
    "Blinding is imperfect for any human or model reader: an arm's style shows in its output.",
    "Oracles see no arm's name.",
    "A figure that was not measured reads unavailable or unknown, never 0.",
    "Quality is over the runs in which it was measured. A run that ran out of attempts counts as 0.",
    "Brackets hold 95% intervals over tasks, with repeats clustered within their task.",
]


def shown(value: Any) -> str:
    if not isinstance(value, dict):
        return f"{value:,.4g}" if isinstance(value, float) else str(value)
    if "interval" in value:
        unjudged = f", with {value['unjudged']} unjudged as 0" if value.get("unjudged") else ""
        return f"{value['value']:.2f} {_bracket(value['interval'])}{unjudged}"
    if "total" in value:
        return f"{value['total']:,.6g} in {plural(value['runsReporting'], 'run')}"
    return ", ".join(f"{name} {shown(item)}" for name, item in value.items()) or "none"


def _bracket(interval: tuple[float, float]) -> str:
    return f"[{interval[0]:.2f}, {interval[1]:.2f}]"


def primary_table(split: Mapping[str, Any]) -> list[list[str]]:
    open_runs = any(arm["y"] != arm["yAtBest"] for arm in split["arms"].values())
    return [
        ["Arm", "Y", "Runs", *(["Y if unjudged runs succeeded"] * open_runs)],
        *(
            [name, shown(arm["y"]), f"{arm['y']['count']:g}/{arm['runs']}", *([shown(arm["yAtBest"])] * open_runs)]
            for name, arm in split["arms"].items()
        ),
    ]


def comparison_table(split: Mapping[str, Any]) -> list[list[str]]:
    open_runs = any(c["bounds"][0] != c["bounds"][1] for c in split["comparisons"])
    rows = [
        [
            " minus ".join(c["arms"]),
            f"{c['difference']:+.2f} {_bracket(c['interval'])}",
            _bracket(c["correctedInterval"]),
            f"{c['correctedP']:.3f}",
            *["{:+.2f} to {:+.2f}".format(*c["bounds"])] * open_runs,
        ]
        for c in split["comparisons"]
    ]
    return [
        ["Pair", "Difference in Y", "Corrected interval", "Corrected p", *["Unjudged runs could make it"] * open_runs],
        *rows,
    ]


def headline(report: Mapping[str, Any]) -> tuple[str, bool]:
    """Where the study stands, and whether its evaluators held."""
    arms = [arm for split in report["splits"].values() for arm in split["arms"].values()]
    runs, unfinished, errors = (sum(arm[name] for arm in arms) for name in ("runs", "notFinished", "evaluatorErrors"))
    line = f"{runs - unfinished:,} of {plural(runs, 'run')} finished"
    line += f"; an oracle failed on {errors:,}" * bool(errors) + "; a trial, which does not count" * report["trial"]
    if report["guardLayers"] is not None and (missing := sorted({"seccomp", "landlock"} - set(report["guardLayers"]))):
        line += f"; not guarded by {' or '.join(missing)}"
    return line, not errors


def study_page(report: Mapping[str, Any]) -> Page:
    line, sound = headline(report)
    sections = [section for name, split in report["splits"].items() for section in _split(name, split, report)]
    allowed = [
        [
            name,
            *(", ".join(given[what]) or "none" for what in ("connect", "read", "env")),
            "yes" if given["check"] else "no",
        ]
        for name, given in report["allowed"].items()
    ]
    limits = [
        "An arm can also read its program's installation, and the folder of any file that it names by its whole path."
    ]
    if report["privateShm"] is False:
        limits.append("The runs shared /dev/shm, so one could have left something there for another.")
    sections.append(
        Section(
            "What each arm was allowed", [["Arm", "Hosts", "Paths", "Variables", "Contract check"], *allowed], limits
        )
    )
    sections.append(_runs(report["runs"]))
    if grader := report["grader"]:
        rows = [[arm, shown(score), shown(grader["sharesFamily"][arm])] for arm, score in grader["meanScore"].items()]
        agreed = grader["agreedOnSeeded"]
        notes = [f"{name.title()}: {grader[name]}" for name in ("model", "prompt", "rubric")]
        notes.append(f"It was right on {agreed['count']} of {agreed['of']} seeded outputs. It feeds no endpoint.")
        sections.append(
            Section("Supplementary grader", [["Arm", "Mean score", "Shares its model family"], *rows], notes)
        )
    notes = [
        *_STATEMENTS,
        *(f"Only {', '.join(arms)} produced {name}." for name, arms in list(report["filesOfSomeArms"].items())[:50]),
        *(f"The split {name} has not been run." for name in report["splitsNotRun"]),
        *(f"Amended at {a['at']} ({', '.join(a['changed'])}): {a['reason']}" for a in report["amendments"]),
        *[f"Amendments dropped or replaced {report['runsDroppedByAmendment']} runs, which the ledger keeps."]
        * bool(report["runsDroppedByAmendment"]),
    ]
    sections.append(Section("Reading this report", notes=notes))
    return Page(report["title"], [f"{line}.", *report["notes"]], sections, "" if sound else "bad")


def _runs(runs: list[Mapping[str, Any]]) -> Section:
    shown_runs = sorted(runs, key=lambda run: run["y"] == 1)[:_RUNS_SHOWN]
    rows = [
        [
            *(run[name] for name in ("run", "arm", "task", "repeat")),
            "unknown" if run["y"] is None else run["y"],
            ": ".join(filter(None, (run["status"] or "not finished", run["evaluatorError"] or run["cause"]))),
        ]
        for run in shown_runs
    ]
    notes = [f"report.json has the other {len(runs) - len(rows):,}."] * (len(runs) > len(rows))
    return Section("Runs", [["Run", "Arm", "Task", "Repeat", "Y", "How it ended"], *rows], notes)


def _split(name: str, split: Mapping[str, Any], report: Mapping[str, Any]) -> Iterator[Section]:
    arms = split["arms"]
    suffix = f" ({name})" * (len(report["splits"]) > 1)

    def by_arm(labels: Mapping[str, str], within: str | None = None) -> list[list[str]]:
        rows = (
            [label, *(shown((arm[within] if within else arm)[key]) for arm in arms.values())]
            for key, label in labels.items()
        )
        return [["", *arms], *rows]

    size = f"{plural(split['tasks'], 'task')}, {plural(report['repeats'], 'repeat')} each"
    meaning = f"Y is scientific success within the envelope, with no intervention. {size}."
    yield Section(f"Primary endpoint{suffix}", primary_table(split), [meaning])
    if split["comparisons"]:
        note = "Paired by task, with Bonferroni's correction. An interval that holds 0 leaves the question open."
        yield Section(
            f"Paired differences{suffix}",
            comparison_table(split),
            [note],
            Picture(f"differences-{name}.png", _plot(split["comparisons"])),
        )
    parts = {"total": "Quality"} | {part: f"{part} (weight {weight:g})" for part, weight in report["weights"].items()}
    yield Section(f"Quality{suffix}", by_arm(parts, "quality"))
    kinds = next(iter(arms.values()))["violations"]
    yield Section(f"Runs with a violation{suffix}", by_arm({kind: kind for kind in kinds}, "violations"))
    refused = [
        f"{arm} was refused: {', '.join(own['refusedConnections'][:10])}"
        for arm, own in arms.items()
        if own["refusedConnections"]
    ]
    yield Section(f"Secondary endpoints{suffix}", by_arm(_SECONDARY), refused)
    yield Section(f"Infrastructure and evaluators{suffix}", by_arm(_APART))


def _plot(comparisons: list[dict[str, Any]]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 1.1 + 0.4 * min(len(comparisons), 200)), layout="constrained")
    axes = figure.subplots()
    for row, pair in enumerate(comparisons):
        for interval, width in (("correctedInterval", 1), ("interval", 4)):
            axes.plot(pair[interval], [row, row], color="#1f56c4", linewidth=width, solid_capstyle="butt")
        axes.plot(pair["difference"], row, "o", color="#1c2330")
    axes.axvline(0, color="#586174", linestyle=":")
    axes.set_yticks(range(len(comparisons)), [" minus ".join(pair["arms"]) for pair in comparisons])
    axes.set(
        xlim=(-1.05, 1.05), ylim=(len(comparisons) - 0.5, -0.5), xlabel="Difference in Y (thick: 95%; thin: corrected)"
    )
    axes.spines[["top", "right"]].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, dpi=150)
    return png.getvalue()
