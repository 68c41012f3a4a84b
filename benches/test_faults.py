"""Batches and studies that are killed at random moments, or whose power is cut, and
then resumed.
"""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
import pytest

from engine_eval.study import commands
from tests.study.builder import arms_of, report_of, write_study

KILLS, POWER_CUTS = 100, 15
COMMAND = (sys.executable, "-m", "engine_eval")


class Batch:
    """Six Trials of `rules`."""

    name = "A batch"

    def command(self, folder):
        flags = (
            "--engine=rules",
            "--variant=gen:1-6",
            "--eval-captures=200",
            "--jobs=2",
            "--resume",
        )
        return [*COMMAND, "run", *flags, "--out", folder]

    def prepare(self, folder):
        pass

    def finished(self, folder):
        """A Trial holds timings, so one that ran again would differ."""
        return {
            (path.parent.name, path.read_bytes()) for path in folder.glob("trials/*/trial.json")
        }

    def outcome(self, folder):
        report = json.loads((folder / "report.json").read_text())
        return report["measures"], [
            (trial["folder"], trial["verdict"]) for trial in report["trials"]
        ]


class Study:
    """Forty runs, none of which may be tried again."""

    name = "A study"

    def command(self, folder):
        return [*COMMAND, "study", "run", folder, "--jobs=2"]

    def prepare(self, folder):
        write_study(
            folder, {"one": "finish()", "two": "finish(sum=0)"}, "repeats = 20\nrerun_limit = 0"
        )

    def finished(self, folder):
        if not (folder / "runs/main").exists():
            return set()
        assert commands.verify(folder).changes == []
        with closing(sqlite3.connect(folder / "study.db")) as ledger:
            attempts = ledger.execute(
                "SELECT run, execution FROM attempts WHERE execution IS NOT NULL"
            ).fetchall()
        assert max(Counter(run for run, _ in attempts).values(), default=1) == 1
        return set(attempts)

    def outcome(self, folder):
        return [
            (arm["y"], arm["quality"], arm["statuses"])
            for arm in arms_of(report_of(folder)).values()
        ]


def stop_after(command, seconds, *, with_children):
    """Kills the command after so long, and returns False if it had ended well by then."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as running:
        with suppress(subprocess.TimeoutExpired):
            assert running.wait(seconds) == 0
            return False
        children = psutil.Process(running.pid).children(recursive=True)
        running.kill()
        for child in children if with_children else ():
            with suppress(psutil.NoSuchProcess):
                child.kill()
    return True


def undisturbed(job, folder):
    """The job's outcome, and the seconds that it takes."""
    job.prepare(folder)
    started = time.perf_counter()
    subprocess.run(job.command(folder), check=True, stdout=subprocess.DEVNULL)
    return job.outcome(folder), time.perf_counter() - started


def disturb(job, tmp_path, disk, times):
    """Resumes the job until it is done, over and over.

    Returns how often it was done, and how much was lost.
    """
    expected, seconds = undisturbed(job, tmp_path / "undisturbed")
    chance, faults, rounds, lost = random.Random(1), 0, 0, 0
    while faults < times:
        folder, finished = disk.folder / str(rounds), set()
        job.prepare(folder)
        disk.settle()
        while True:
            moment = chance.uniform(0, seconds * 0.6) if faults < times else None
            if not stop_after(
                job.command(folder), moment, with_children=disk.loses_power or chance.random() < 0.5
            ):
                break
            faults += 1
            disk.after_the_kill()
            finished |= job.finished(folder)
        lost += len(finished - job.finished(folder))
        assert job.outcome(folder) == expected
        rounds += 1
    return rounds, lost


class SoundDisk:
    loses_power = False

    def __init__(self, folder):
        self.folder = folder

    def settle(self):
        pass

    def after_the_kill(self):
        pass


class LoopDisk:
    """An ext4 image. A copy of it, taken while it is mounted, has only what has reached
    the device.
    """

    loses_power = True

    def __init__(self, folder):
        self.folder, self._image = folder / "mounted", folder / "disk.img"
        self.folder.mkdir()
        subprocess.run(
            ["mkfs.ext4", "-q", "-i8192", self._image, "512M"], check=True, capture_output=True
        )
        self._mount()

    def settle(self):
        subprocess.run(["sync", "--file-system", self.folder], check=True)

    def after_the_kill(self):
        copy = self._image.with_suffix(".cut")
        subprocess.run(["cp", "--sparse=always", self._image, copy], check=True)
        self.close()
        copy.replace(self._image)
        self._mount()

    def close(self):
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    def _mount(self):
        # ext4 is told not to make up for a missing fsync.
        subprocess.run(
            ["mount", "-o", "loop,commit=300,noauto_da_alloc", self._image, self.folder], check=True
        )


@pytest.mark.parametrize("job", [Batch(), Study()], ids=["batch", "study"])
def test_kills(tmp_path, row, job):
    rounds, lost = disturb(job, tmp_path, SoundDisk(tmp_path), KILLS)
    row(
        f"{job.name}, killed {KILLS} times",
        "undisturbed",
        f"{lost} lost or doubled in {rounds} rounds",
        "0",
        not lost,
    )
    assert not lost


@pytest.mark.skipif(
    os.geteuid() or not os.path.exists("/dev/loop-control"), reason="it mounts a loop device"
)
@pytest.mark.parametrize("job", [Batch(), Study()], ids=["batch", "study"])
def test_power_cuts(tmp_path, row, job):
    with closing(LoopDisk(tmp_path)) as disk:
        rounds, lost = disturb(job, tmp_path, disk, POWER_CUTS)
    said = f"{lost} lost or doubled in {rounds} rounds"
    row(f"{job.name}, {POWER_CUTS} power cuts", "undisturbed", said, "0", not lost)
    assert not lost
