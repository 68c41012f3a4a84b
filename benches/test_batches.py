"""A batch of twenty Cases: on two cores, on a cluster, and killed part-way."""

import json
import subprocess
import sys

from tests.cluster import cluster, wait_until

BATCH = (sys.executable, "-m", "engine_eval", "run", "--engine=rules", "--variant=gen:1-20")


def batch(out, *flags):
    subprocess.run([*BATCH, "--out", out, *flags], check=True, stdout=subprocess.DEVNULL)
    return json.loads((out / "report.json").read_text())["measures"]


def finished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("trials/*/trial.json")}


def test_two_jobs(tmp_path, compare):
    two, one = (
        (lambda: batch(tmp_path / "two", "--jobs=2")),
        (lambda: batch(tmp_path / "one", "--jobs=1")),
    )
    compare("gen:1-20, two jobs", "one job", two, one, faster=1.6, rounds=1)


def test_killed_resumed_and_on_a_cluster(tmp_path, row):
    out = tmp_path / "killed"
    with subprocess.Popen([*BATCH, "--out", out, "--jobs=2"]) as running:
        wait_until(lambda: len(finished(out)) >= 8, running)
        running.kill()
    kept = finished(out)
    measures = batch(out, "--jobs=2", "--resume")
    again = len(kept.items() - finished(out).items())
    row(
        "gen:1-20, killed and resumed",
        "",
        f"{again} of {len(kept)} finished Trials ran again",
        "0",
        not again,
    )
    with cluster(tmp_path) as (address, _):
        same = batch(tmp_path / "dask", "--scheduler", address) == measures
    row(
        "gen:1-20 on Dask",
        "this machine",
        "the same measures" if same else "other measures",
        "the same",
        same,
    )
