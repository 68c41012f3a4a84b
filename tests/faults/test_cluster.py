"""A study, a batch and `ask`, all at work on one Dask cluster when something goes away."""

import os
import signal
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from tests import warm
from tests.ask.conftest import SMALL, AskShell
from tests.cluster import cluster
from tests.study.builder import arms_of, rows, run, write_study

# Each system waits in a process that the test can tell by its name.
WAIT = "import subprocess; subprocess.run(['sleep', '600'])"
COMMANDS = {
    "study": ("study", "run", "study", "--jobs=1"),
    "batch": (
        "run",
        "--engine=theirs",
        "--eval-captures=200",
        "--variant=a,b",
        "--out=batch",
        "--jobs=1",
    ),
    "ask": ("ask", "--agent=theirs", *SMALL, "--variant=world:1-2", "--out=ask", "--jobs=1"),
}


@pytest.fixture
def shell(tmp_path):
    shell = AskShell(tmp_path)
    shell.engine(f"def answer(request, context): {WAIT}")
    shell.agent(f"def answer(question, context): {WAIT}")
    arm = (f"if os.environ['PHASE'] == 'wait': {WAIT}\nfinish()", "env = ['PHASE']")
    write_study(tmp_path / "study", {"only": arm}, "repeats = 2\nrerun_limit = 0", seconds=600)
    shell.env |= {"PHASE": "wait"}
    return shell


def waiting_on(worker):
    found = []
    for child in psutil.Process(worker.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * (child.name() == "sleep")
    return found


@contextmanager
def at_work(shell, *names):
    """Yields the commands' processes, the worker, the scheduler and the systems, once all of those are waiting."""
    env = shell.env | {"DASK_DISTRIBUTED__SCHEDULER__NO_WORKERS_TIMEOUT": "4s"}
    with (
        cluster(shell.folder, shell.env, 1, len(names)) as (address, (worker, scheduler)),
        ExitStack() as stack,
    ):
        commands = {}
        for name in names:
            streams = [os.devnull, shell.folder / f"{name}.log"]
            commands[name] = warm.start(
                [*COMMANDS[name], "--scheduler", address], env, shell.folder, streams
            )
            stack.callback(commands[name].kill)
        while len(systems := waiting_on(worker)) < len(names):
            assert all(command.is_alive() for command in commands.values())
            time.sleep(0.05)
        yield commands, worker, scheduler, systems


def endings(shell, commands):
    """Each command's exit status, and its lines on standard error."""
    for name, command in commands.items():
        command.join(45)
        yield command.exitcode, (shell.folder / f"{name}.log").read_text().splitlines()


def assert_ended(systems):
    assert psutil.wait_procs(systems, timeout=30)[1] == []


def assert_nobody_was_blamed(shell, monkeypatch):
    assert rows(shell.folder / "study", "SELECT status FROM attempts") == [(None,)]
    assert not [*shell.folder.glob("batch/report.json"), *shell.folder.glob("ask/report.json")]
    monkeypatch.setenv("PHASE", "finish")
    arm = arms_of(run(shell.folder / "study"))["only"]
    assert (arm["y"]["count"], arm["infrastructureErrors"], arm["abandonedAttempts"]) == (2, 0, 1)


def test_an_interrupt_or_a_kill_ends_the_work_on_the_cluster(shell, monkeypatch):
    with at_work(shell, *COMMANDS) as (commands, _, _, systems):
        for name, command in commands.items():
            os.kill(command.pid, signal.SIGKILL if name == "batch" else signal.SIGINT)
        interrupted = (130, ["engine-eval: interrupted"])
        assert list(endings(shell, commands)) == [interrupted, (-signal.SIGKILL, []), interrupted]
        assert_ended(systems)
    assert_nobody_was_blamed(shell, monkeypatch)


def test_a_lost_scheduler_stops_every_command_and_counts_against_nobody(shell, monkeypatch):
    with at_work(shell, *COMMANDS) as (commands, _, scheduler, systems):
        scheduler.kill()
        for status, lines in endings(shell, commands):
            assert (status, len(lines), "what was finished is kept" in lines[0]) == (2, 1, True), (
                lines
            )
        assert_ended(systems)
    assert_nobody_was_blamed(shell, monkeypatch)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (
            lambda worker, scheduler: worker.kill(),
            ["lost its last worker. Waiting 4 s", "has had no workers for 4 s"],
        ),
        (
            lambda worker, scheduler: scheduler.send_signal(signal.SIGSTOP),
            ["has not answered for 4 s"],
        ),
    ],
    ids=["the last worker is lost", "the scheduler hangs"],
)
def test_nothing_is_waited_for_in_silence_or_for_ever(shell, monkeypatch, fault, said):
    with at_work(shell, "study") as (commands, worker, scheduler, _):
        fault(worker, scheduler)
        [(status, lines)] = endings(shell, commands)
    assert status == 2 and all(words in line for words, line in zip(said, lines, strict=True)), (
        lines
    )
    assert_nobody_was_blamed(shell, monkeypatch)
