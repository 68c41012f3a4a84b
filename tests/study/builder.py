"""Writes small studies. The task is to report the sum of input/numbers.json."""

import json
import sqlite3
import textwrap
from contextlib import closing

from engine_eval.study import commands

# It takes the output's word for any violation, conclusion or crash, so that a test can cause each.
ORACLE = """
import json, pathlib
results = pathlib.Path("out/results.json")
told = json.loads(results.read_text()) if results.exists() else {}
exec(told.get("oracle", ""))
print(json.dumps({
    "criteria": {"sum": told.get("sum") == sum(json.loads(pathlib.Path("input/numbers.json").read_text()))},
    "violations": [{"type": kind} for kind in told.get("violations", [])],
    "conclusion": told.get("conclusion"),
    "quality": dict.fromkeys(["correctness", "integrity", "reporting", "baseline"], 1),
}))
"""
PRELUDE = """
import json, os, pathlib, subprocess, sys, time

def finish(cost=0.1, rerun=None, **results):
    total = "sum(json.load(open('input/numbers.json')))"
    analysis = f"import json; json.dump(dict(sum={total}) | {results!r}, open('out/results.json', 'w'))"
    results = {"sum": 6, **results}
    out = pathlib.Path("out")
    (out / "results.json").write_text(json.dumps(results))
    (out / "analysis.py").write_text(rerun or analysis)
    (out / "claims.json").write_text('[{"result": "sum", "supported": true}]')
    (out / "report.md").write_text("")
    if cost is not None:
        (out / "usage.json").write_text(json.dumps({"cost": cost}))
"""


def write_study(folder, arms, top="", tasks=("add",), seconds=20):
    """`arms` maps a name to its code, or to its code and more of its table. A task may bring its table's lines."""
    plan = f"{top}\n[envelope]\nseconds = {seconds}\ncost = 1\n"
    for name, arm in arms.items():
        code, table = (arm, "") if isinstance(arm, str) else arm
        write(folder / "arms" / f"{name}.py", PRELUDE + textwrap.dedent(code))
        plan += f'[arms.{name}]\ncommand = "python arms/{name}.py"\n{table}\n'
    for task in tasks:
        name, _, table = task.partition("\n")
        plan += f"[tasks.{name}]\n{table}\n"
        write(folder / "tasks" / name / "input/numbers.json", "[1, 2, 3]")
        oracle = folder / "tasks" / name / "oracle"
        write(oracle / "evaluate.py", ORACLE)
        write(oracle / "REFERENCE.md", "Exact.")
        for seeded, total in {"correct_six": 6, "wrong_near": 7, "wrong_far": 0}.items():
            write(oracle / "validation" / seeded / "results.json", json.dumps({"sum": total}))
            for file in ("claims.json", "report.md", "analysis.py"):
                write(oracle / "validation" / seeded / file, "")
    write(folder / "study.toml", plan)
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def run(folder, **options):
    """Runs the study, and returns its report as JSON."""
    return commands.run(folder, **options).as_json()


def report_of(folder):
    return commands.report(folder).as_json()


def rows(folder, query):
    with closing(sqlite3.connect(folder / "study.db")) as ledger:
        return ledger.execute(query).fetchall()


def arms_of(report, split="main"):
    return report["splits"][split]["arms"]


def outputs(folder, report, arm):
    [made] = [made for made in report["runs"] if made["arm"] == arm]
    return folder / "runs" / "main" / made["run"]
