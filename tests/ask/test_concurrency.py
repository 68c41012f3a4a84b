"""Several questions at once."""

import threading
import time

from tests.ask.scripted import asked_about, knowing, model_server, refused
from tests.ask.test_gateway import RELAY, UNKNOWN

TIMES = ("latency", "seconds")


def without_times(value):
    if isinstance(value, dict):
        return {name: without_times(each) for name, each in value.items() if name not in TIMES}
    return list(map(without_times, value)) if isinstance(value, list) else value


def test_the_reader_asks_eight_at_once_and_reports_as_it_does_one_at_a_time(shell, key):
    honest, together, met = knowing(key), threading.Barrier(8, timeout=60), set()

    def script(request):
        if len(met) < 8 and asked_about(key, request).id not in met:
            met.add(asked_about(key, request).id)
            together.wait()
        return honest(request)

    def stored(done):
        page = shell.stored("report.html")
        calls = page[page.index("<h2>Questions") :]
        return without_times(done.report), shell.stored("answers.jsonl"), calls

    with model_server(script) as server:
        at_once = stored(shell.ask(*server.flags))
        shell.out = shell.folder / "alone"
        assert stored(shell.ask(*server.flags, "--concurrency=1")) == at_once
        assert at_once[0]["measures"]["grounded"]["count"] == 12
        server.requests.clear()
        assert shell.ask(*server.flags, "--max-tokens=300").status == 3
        assert len(server.requests) == 3


def test_a_wait_in_the_queue_of_a_server_with_one_slot_is_not_the_agents(shell):
    shell.agent(RELAY)
    together = threading.Barrier(6, timeout=60)

    def script(_):
        # The first to come is the last to be served.
        time.sleep(6 - together.wait())
        return UNKNOWN

    with model_server(script) as server:
        flags = ("--agent=theirs", *server.flags, "--concurrency=6", "--timeout=5")
        report = shell.ask(*flags, size=("--questions=6", "--documents=40")).report
    assert (report["crashes"], report["distrust"], len(server.requests)) == ([], [], 6)


def test_fewer_are_sent_at_once_after_a_429(shell):
    shell.agent(RELAY)
    room, together = threading.Semaphore(2), threading.Barrier(6, timeout=60)

    def script(_):
        if len(server.requests) <= 6:
            together.wait()
        if not room.acquire(blocking=False):
            return refused(429, retry_after="0")
        time.sleep(0.2)
        room.release()
        return UNKNOWN

    with model_server(script) as server:
        report = shell.ask("--agent=theirs", *server.flags, "--concurrency=6").report
    assert (report["distrust"], 12 < len(server.requests) < 24) == ([], True)
