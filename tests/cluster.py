"""A real Dask cluster on loopback, whose workers each have a working folder of their own."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

_LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


@contextmanager
def cluster(folder, env=None, workers=2, threads=1):
    """Yields the scheduler's address, and the workers' processes followed by the scheduler's."""
    from distributed import Client

    with ExitStack() as stack:

        def start(name, *arguments):
            (folder / name).mkdir()
            command = [sys.executable, "-m", *arguments, *_LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder / name, env=env))
            stack.callback(process.kill)
            return process

        found = folder / "scheduler.json"
        scheduler = start(
            "scheduler", "distributed.cli.dask_scheduler", "--port=0", f"--scheduler-file={found}"
        )
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"), scheduler)
        address = json.loads(found.read_text())["address"]
        arguments = ("distributed.cli.dask_worker", address, f"--nthreads={threads}", "--no-nanny")
        started = [start(f"worker-{number}", *arguments) for number in range(workers)]
        with Client(address) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address, [*started, scheduler]
