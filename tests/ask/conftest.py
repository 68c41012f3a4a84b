import textwrap

import pytest

from engine_eval.cases.worlds.questions.folder import question_world
from tests.ask import direct
from tests.ask.scripted import API_KEY
from tests.harness import Shell

# An agent that is just the function `answer(question, context)`.
PLAIN = """
import json, os, sys
from engine_eval import hookimpl

@hookimpl
def open_agent(context):
    return lambda question: answer(question, context)
"""
SMALL = ("--questions=12", "--documents=40")


class AskShell(Shell):
    def __init__(self, folder):
        super().__init__(folder)
        self.env["OPENAI_API_KEY"] = API_KEY

    def agent(self, source):
        self.install("their-agent", PLAIN + textwrap.dedent(source), agents="theirs")

    def ask(self, *arguments, size=SMALL):
        return self("ask", "--out", self.out, *size, *arguments)

    def stored(self, *patterns):
        """All that the files with these names hold."""
        paths = [path for pattern in patterns for path in self.out.rglob(pattern) if path.is_file()]
        assert paths
        return "\n".join(path.read_text(errors="replace") for path in paths)


@pytest.fixture
def shell(tmp_path):
    return AskShell(tmp_path)


@pytest.fixture(scope="session")
def key():
    """That of the world which `shell.ask` asks about."""
    return question_world(1, 12, 40).key


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    return direct.world(tmp_path_factory.mktemp("world"), 2)
