import json
import shutil

import pytest

from engine_eval.common.data import DATA
from engine_eval.retrieval.encoder_files import find_model

SAMPLE = DATA / "fixtures" / "retrieval"
# The bundled retriever, as a base class for a class `Faulty`.
BASE = """
import dataclasses
from datetime import timedelta
from engine_eval import hookimpl
from engine_eval.builtin.retriever.search import BundledRetriever

@hookimpl
def open_retriever(context):
    return Faulty(context)

class Faulty(BundledRetriever):
    seen = {}

    def given(self, document): return document
    def change(self, result, scope): pass

    def sync(self, documents, complete):
        self.seen.update({document.id: document for document in documents})
        return super().sync([self.given(document) for document in documents], complete)

    def search(self, scope, *rest):
        result = super().search(scope, *rest)
        self.change(result, scope)
        return result
"""


@pytest.fixture(scope="session", autouse=True)
def model():
    """The real encoder, fetched once."""
    return find_model(None, print)


@pytest.fixture
def sample(bare):
    """A shell with its own copy of the sample."""
    shutil.copytree(SAMPLE, bare.folder, dirs_exist_ok=True)
    bare.home, bare.workspace = bare.folder / "home", bare.folder / "workspace"
    return bare


def retrieve(shell, *flags):
    common = [
        "--home=home",
        "--mailbox=mailbox.mbox",
        "--cases=cases.json",
        "--workspace=workspace",
        "--out=out",
    ]
    return shell("retrieval", *common, *flags)


def install_faulty(shell, methods):
    shell.install(
        "faulty",
        BASE + "".join(f"    {line}\n" for line in methods.splitlines()),
        retrievers="faulty",
    )


def write_cases(shell, *cases):
    (shell.folder / "cases.json").write_text(json.dumps(cases))


def failed_checks(report):
    return {
        failure["check"]
        for check in (report["sync"], *report["cases"])
        for failure in check["failures"]
    }
