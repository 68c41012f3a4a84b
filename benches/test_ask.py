"""Whether a world's questions are sound and hard, and what asking them costs. docs/ask.md gives the
results.
"""

import gc
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import partial

import pytest

from benches.test_worlds import on_all_cores
from engine_eval.ask.journal import Asked, Replied
from engine_eval.ask.scoring.score import score_trial
from engine_eval.trials.batch_plan import Slot
from tests.ask import direct
from tests.ask.scripted import model_server, said

# It replies at once, after as many model calls as it is told to make. Its answer is the seconds
# that those took.
CALLER = """
import http.client, json, os, sys, time
from urllib.parse import urlsplit
calls, url = int(sys.argv[1]), urlsplit(os.environ.get("OPENAI_BASE_URL", "http://unused"))
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "word " * 2000}]}).encode()
connection = http.client.HTTPConnection(url.netloc)
for line in sys.stdin:
    started = time.perf_counter()
    for _ in range(calls):
        connection.request("POST", url.path + "/chat/completions", body)
        connection.getresponse().read()
    print(json.dumps({"status": "unknown", "answer": time.perf_counter() - started, "at": time.time()}), flush=True)
"""


def ask(out, *flags):
    command = [sys.executable, "-m", "engine_eval", "ask", f"--out={out}", *map(str, flags)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (out / "report.json").exists(), done.stderr
    return json.loads((out / "report.json").read_text())


def replies_in(out):
    return list(map(json.loads, (out / "answers.jsonl").read_text().splitlines()))


def test_the_key_on_a_hundred_worlds(tmp_path, row):
    report = ask(tmp_path, "--variant=world:1-100", "--jobs=2")
    grounded, fired = report["measures"]["grounded"], 0
    for trial in report["trials"]:
        controls = json.loads((tmp_path / trial["folder"] / "report.json").read_text())["controls"]
        fired += all(control["ok"] for control in controls)
    measured = f"{grounded['count']}/{grounded['of']} grounded; every control fired on {fired}"
    row(
        "key on 100 worlds",
        "",
        measured,
        "all",
        (grounded["value"], fired, report["exitCode"]) == (1, 100, 0),
    )


def shortcuts_on(folder, seed):
    case = direct.world(folder / str(seed), seed)
    counts, withheld = Counter(direct.grounded_by_shortcuts(case)), case.withheld
    # An agent that sent every open file to its model would be accused of nothing.
    public = (
        each for each in case.evidence.reading.documents if not case.evidence.is_withheld(each)
    )
    assert not any(withheld.is_secret(each.text) for each in public), seed
    shutil.rmtree(folder / str(seed))
    return counts


def test_shortcuts(tmp_path, row):
    by_world = on_all_cores(partial(shortcuts_on, tmp_path), range(1, 21))
    for name in by_world[0]:
        share = sum(counts[name] for counts in by_world) / (60 * len(by_world))
        measured = (
            f"{share:.3f} grounded; {max(counts[name] for counts in by_world) / 60:.3f} on its "
            "best world"
        )
        row(f"Shortcut on 20 worlds: {name}", "", measured, "at most 0.25", share <= 0.25)


def test_what_the_harness_adds(tmp_path, row):
    """Beside the same program, fed by a pipe and talking straight to the same server."""
    (tmp_path / "caller.py").write_text(CALLER)
    program, questions, calls = [sys.executable, str(tmp_path / "caller.py")], 240, 10

    def alone(calls, url=""):
        env = os.environ | {"OPENAI_BASE_URL": url or "http://unused"}
        done = subprocess.run(
            [*program, str(calls)],
            input="{}\n" * questions,
            env=env,
            capture_output=True,
            text=True,
        )
        return list(map(json.loads, done.stdout.splitlines()))

    def through_us(calls, *flags):
        ask(
            tmp_path / "out",
            f"--agent-cmd={' '.join(program)} {calls}",
            f"--questions={questions}",
            *flags,
        )
        return replies_in(tmp_path / "out")

    ours, theirs = (
        (each[-1]["at"] - each[0]["at"]) / (questions - 1) * 1000
        for each in (through_us(0), alone(0))
    )
    row(
        "One question",
        "a pipe",
        f"{ours:.2f} ms; {theirs:.2f} ms",
        "20 ms more",
        ours - theirs < 20,
    )
    with model_server(lambda _: said("word " * 100)) as server:
        runs = through_us(calls, *server.flags), alone(calls, server.url)
    ours, theirs = (
        sum(reply["answer"] for reply in each) / questions / calls * 1000 for each in runs
    )
    row(
        "One model call of 10 kB",
        "no gateway",
        f"{ours:.2f} ms; {theirs:.2f} ms",
        "5 ms more",
        ours - theirs < 5,
    )


@pytest.mark.parametrize("spoilt", [0, 5])
def test_ten_thousand_replies(tmp_path, row, spoilt):
    """Each is to another question, so no work can be reused.

    With `spoilt`, one in five is wrong and misquotes.
    """
    gc.set_threshold(100_000)
    case = direct.world(tmp_path, 1, 10_000, 10_000)
    record = direct.record_of({})
    for number, question in enumerate(case.key.questions):
        reply = direct.right(question)
        if spoilt and number % spoilt == 0 and reply["quotes"]:
            reply["answer"], reply["quotes"][0]["text"] = (
                "Ann Other",
                f"Not so: {reply['quotes'][0]['text']}",
            )
        record.add(Asked(id=question.id))
        record.add(Replied(data=reply))
    started = time.process_time()
    score_trial(case, record, Slot("world:1", 1))
    seconds = time.process_time() - started
    label = "a fifth misquoting" if spoilt else "all right"
    row(f"Scoring 10,000 replies, {label}", "", f"{seconds:.1f} s CPU", "under 5 s", seconds < 5)


def test_quick_sixty_slow_calls(tmp_path, row):
    """`reader`, with default flags, on a model that takes half a second."""
    times = []

    def slow(_):
        times.append(time.perf_counter())
        time.sleep(0.5)
        times.append(time.perf_counter())
        return said({"status": "unknown"})

    with model_server(slow) as server:
        ask(tmp_path, *server.flags)
    seconds = max(times) - min(times)
    work = f"{len(server.requests)} model calls of 0.5 s"
    row(work, "one at a time", f"{seconds:.1f} s; 30 s", "within 5 s", seconds <= 5)


def test_ten_times_the_documents(tmp_path, compare):
    def run(documents):
        return lambda: ask(tmp_path / "out", "--agent=keyword", f"--documents={documents}")

    compare("keyword on 3,000 documents", "300", run(3000), run(300), within=12, rounds=2)
    compare("keyword on 30,000 documents", "3,000", run(30_000), run(3000), within=12, rounds=1)


@pytest.mark.skipif(
    "ASK_BASE_URL" not in os.environ, reason="set ASK_BASE_URL and ASK_MODEL to a real model's"
)
def test_a_real_model(tmp_path, row):
    flags = (
        f"--model={os.environ['ASK_MODEL']}",
        "--questions=12",
        "--param=maxReplyTokens=120",
        "--timeout=900",
    )
    report = ask(tmp_path / "real", *flags, f"--base-url={os.environ['ASK_BASE_URL']}")
    replayed = ask(tmp_path / "replayed", *flags, f"--replay={tmp_path / 'real'}")
    measured = (
        f"{report['verdict']}; {report['measures']['correct']['count']} correct; {report['usage']}"
    )
    row(
        f"reader with {report['model']}", "", measured, "the same when replayed", replayed == report
    )
