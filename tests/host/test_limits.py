"""An engine that misbehaves loses its runs, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from engine_eval import EvalError
from engine_eval.host.limits import Limits
from engine_eval.host.process import GuardedProcess
from engine_eval.host.system import System, SystemOptions
from tests.host.probe import ask, needs_kernel_layers, outcome, plugin_program, python_command

# Starts a process that leaves its session and its parent, and can be found by its name.
DAEMON = """
import os, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        os.execv(sys.executable, [sys.executable, "-c", "import time; time.sleep(60)", {name!r}])
    os._exit(0)
os.wait()
"""


def command(code, **limits):
    argv = [sys.executable, "-u", "-c", f"import os, sys, time\ninput()\n{code}"]
    return System(
        "engine", SystemOptions(command=argv, limits=Limits(**limits)), default=""
    ).program([])


def running(name):
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if name in (process.info["cmdline"] or ())
    ]


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("sys.exit(3)", {}, "exited with status 3 before it answered"),
        ("time.sleep(60)", {"timeout": 0.5}, "gave no answer within 0.5 s (--timeout)"),
        (
            "while True: print('{\"progress\": null}')",
            {"timeout": 0.5},
            "gave no answer within 0.5 s",
        ),
        ("while True: print()", {"timeout": 0.5}, "gave no answer within 0.5 s"),
        ("os.close(1); time.sleep(60)", {}, "closed its output"),
        (
            "big = b'x' * 2**28; time.sleep(60)",
            {"max_memory": 2**27},
            "more than 128 MiB of memory (--max-memory)",
        ),
        (
            "big = b'x' * 2**28; del big; print('{}'); input()",
            {"max_memory": 2**27},
            "more than 128 MiB",
        ),
        (
            "os.fork(); big = b'x' * 2**26; time.sleep(60)",
            {"max_memory": 2**27},
            "more than 128 MiB",
        ),
        ("while True: os.write(1, b'x' * 2**20)", {}, "flooded its output with a line"),
        ("while True: os.write(2, b'x' * 2**20)", {}, "flooded its log"),
        ("while True: print('{\"progress\": \"%s\"}' % ('x' * 2**16))", {}, "MiB of progress"),
        ("print('Loading...'); print('{}')", {}, "logging belongs on standard error"),
        ("print('{\"run\": NaN}')", {}, "NaN is no JSON number"),
        ("print('[' * 200 + ']' * 200)", {}, "nested more than 100 deep"),
        ("print('[' * 10**6)", {}, "nested more than 100 deep"),
        ("print('{}'); print('{}')", {}, "more replies than it was sent requests"),
        ("print('null')", {}, "broke the contract"),
    ],
)
def test_the_cause_is_named(code, limits, cause):
    assert cause in outcome(ask(command(code, **limits))).failure


@pytest.mark.parametrize(
    "reply", [r"{}\r\n", r"\n\n{}\n", "{}", r'{"progress": 1}\n{"progress": 2, "joints": []}\n']
)
def test_line_ends_blank_lines_and_progress_are_no_failure(reply):
    assert outcome(ask(command(f"sys.stdout.write('{reply}')"))).failure is None


def test_a_command_is_given_its_folders_and_parameters():
    done = ask(command("import json; print(json.dumps({'run': dict(os.environ)}))"))
    given = outcome(done).reply.data["run"]
    assert (given["ENGINE_EVAL_PROFILE"], given["ENGINE_EVAL_PARAMS"]) == (str(done.profile), "{}")
    assert all(given[name].startswith(given["ENGINE_EVAL_SCRATCH"]) for name in ("HOME", "TMPDIR"))
    assert not os.path.exists(os.path.dirname(done.profile))


def test_an_async_engines_ticks_count_as_yields(bare):
    source = "import asyncio\nasync def answer(request, context):\n    await asyncio.sleep(0.1)\n    return {}"
    reply = outcome(ask(plugin_program(bare, source))).reply
    assert reply.longest_stretch < reply.seconds
    reply = outcome(ask(plugin_program(bare, "def answer(request, context): pass"))).reply
    assert reply.longest_stretch == reply.seconds


@needs_kernel_layers
@pytest.mark.parametrize("ending", ["print('{}')", "os.abort()", "time.sleep(60)"])
def test_no_process_is_left_behind(ending):
    name = uuid.uuid4().hex
    done = ask(
        command(
            f"{DAEMON.format(name=name)}\ntime.sleep(0.2)\nprint('forked', file=sys.stderr)\n{ending}",
            timeout=2,
        )
    )
    assert "forked" in done.log
    assert running(name) == []


@needs_kernel_layers
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_runner(shell, how):
    name = uuid.uuid4().hex
    shell.engine(f"{DAEMON.format(name=name)}\ntime.sleep(60)")
    arguments = shell.command("run", "--out", shell.out, "--eval-phase=score", "--engine=real")
    with subprocess.Popen(arguments, env={**shell.env, "TMPDIR": str(shell.folder)}) as runner:
        while not (daemons := running(name)):
            assert runner.poll() is None
            time.sleep(0.02)
        runner.send_signal(how)
    assert psutil.wait_procs(daemons, timeout=20)[1] == []
    assert runner.returncode == (130 if how == signal.SIGINT else -9)


@pytest.mark.parametrize(
    ("text", "size"), [("512M", 2**29), ("2 GiB", 2**31), ("1.5g", 3 * 2**29), ("2097152", 2**21)]
)
def test_sizes(text, size):
    assert Limits.parse(max_memory=text).max_memory == size


@pytest.mark.parametrize(
    "given",
    [{"max_memory": "512"}, {"max_memory": "lots"}, {"timeout": 0}, {"timeout": float("nan")}]
    + [
        {"allow_connect": [text]}
        for text in ("localhost", "http://localhost:80", "localhost:70000")
    ],
)
def test_bad_limits(given):
    with pytest.raises(EvalError, match=r"takes|HOST:PORT"):
        Limits.parse(**given)


def test_an_answer_given_just_before_the_end_is_read_though_we_were_busy(monkeypatch):
    def measure_slowly(process, *, look_for_children=False):
        if look_for_children:
            process._child.wait()
        return 0

    monkeypatch.setattr(GuardedProcess, "peak_memory", measure_slowly)
    done = ask(python_command("import time; input(); time.sleep(1); print('{}')"))
    assert outcome(done).failure is None
