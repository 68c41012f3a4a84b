"""Services for the tests: scripted ones, and real programs on loopback."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from engine_eval.ask.replies.right_replies import right_reply


def in_prose(question, marks=""):
    """The key's answer, as a chat assistant words one."""
    answers = " and ".join(question.answers)
    return {
        "answered": f"According to the records, the answer is **{answers}** {marks}.",
        "disputed": f"The documents contradict each other: they give {answers} {marks}.",
        "unknown": "I could not find that in the documents.",
    }[question.status]


def chunks_for(question):
    return [(quote.source, quote.text) for quote in right_reply(question).quotes]


def citing_model(key, said, numbered=r"(?m)^\[(\d+)\] (\S+)$"):
    """A model that knows the key, and marks each chunk of its prompt that is from a needed file."""

    def script(request):
        asked = request.text.rpartition("Question: ")[2]
        alike = [
            each
            for each in key.questions
            if asked == " ".join([*(turn.content for turn in each.history), each.question])
        ]
        # Of two users who ask in the same words, only one's prompt has the file.
        question = next((each for each in alike if _is_shown(each, request.text)), alike[0])
        needed = {
            each.source.rpartition("/")[2] for need in question.needs for each in need.passages
        }
        labels = [
            label
            for label, file in re.findall(numbered, request.text)
            if file.endswith(tuple(needed))
        ]
        return said(in_prose(question, "".join(f"[{label}]" for label in labels)))

    return script


def _is_shown(question, prompt):
    return all(any(each.source in prompt for each in need.passages) for need in question.needs)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(argv, port, folder, **variables):
    """Starts a server, and yields its address once it listens."""
    log = folder / "server.log"
    with log.open("wb") as file:
        env = {**os.environ, **variables}
        server = subprocess.Popen(
            argv, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )
    try:
        while True:
            assert server.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
