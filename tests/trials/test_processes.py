import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from engine_eval.common.processes import Allowance, ProcessPool


def swallow_the_order_to_stop(started):
    with suppress(SystemExit):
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
