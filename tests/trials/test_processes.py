import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from engine_eval.common.processes import Allowance, ProcessPool, WorkerLost
from engine_eval.documents.readers import text
from engine_eval.documents.reading import read_bytes_as
from engine_eval.host.loading import PluginError, load


def swallow_the_order_to_stop(started):
    with suppress(BaseException):
        started.touch()
        time.sleep(60)


def test_a_child_that_misses_its_signal_still_ends_with_its_pool(tmp_path):
    started, pool = tmp_path / "started", ProcessPool()
    with ThreadPoolExecutor(2) as threads:
        called = threads.submit(
            pool.call, swallow_the_order_to_stop, started, Allowance(120, 2**32)
        )
        while not started.exists() and not called.done():
            time.sleep(0.01)
        try:
            threads.submit(pool.__exit__).result(timeout=90)
            assert [child.returncode for child in pool._children] == [0]
        finally:
            pool._children[0].kill()


def end_while_a_plugin_loads(folder):
    (folder / "slow.py").write_text("import signal; signal.raise_signal(signal.SIGTERM)")
    sys.path.append(str(folder))
    with suppress(PluginError):
        load("detectors", "slow", "slow")
    return "the plugin is broken"


def end_while_a_file_is_read(_):
    text.read_plain = lambda *_: signal.raise_signal(signal.SIGTERM)
    return read_bytes_as("a.txt", b"Words").unread


@pytest.mark.parametrize("job", [end_while_a_plugin_loads, end_while_a_file_is_read])
def test_the_order_to_stop_is_not_taken_for_a_failure_of_what_it_interrupts(tmp_path, job):
    with ProcessPool() as pool, pytest.raises(WorkerLost):
        pool.call(job, tmp_path)
