"""A user's store is written to only if it is empty or a scratch store, and is left as it was found."""

import json
import shutil
import signal
import subprocess
import time
from urllib.parse import urlsplit

import pytest

from engine_eval.host.frameworks import adapted
from engine_eval.host.plain_retriever import plain_server
from engine_eval.retrieval.plain.results import read_results
from tests.retrieval import stores
from tests.retrieval.conftest import retrieve
from tests.retrieval.postgres import postgres  # noqa: F401
from tests.retrieval.test_adapters import index, search

UNCOUNTED = """
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from stores import Words

class Unknown(VectorStore):
    from_texts, inner = None, InMemoryVectorStore(Words())
    def similarity_search(self, query, k): return self.inner.similarity_search(query, k)
    def add_documents(self, documents, ids): return self.inner.add_documents(documents, ids=ids)

store = Unknown()
"""


def check_store(store, count, folder):
    """Fills it while it is empty. Then its owner adds a.md, and it is filled again only as a scratch store."""

    def opened(**flags):
        answer = plain_server("theirs", adapted(store, folder, **flags), lambda value: value)
        return lambda request: json.loads(json.dumps(answer(request)))

    def first(answer, query):
        result = read_results(answer(search(query)))[0]
        return result.names[0], result.text

    def fill_and_restore(answer, entries):
        assert "index" in answer({"op": "modes"})["can"]
        answer(index(a="Boil water.", b="Lathe belt."))
        answer(index(a="Plant tomatoes.", b="Lathe belt."))
        assert (count(), first(answer, "tomatoes")) == (entries + 2, ("a.md", "Plant tomatoes."))
        answer({"op": "restore"})
        assert count() == entries

    fill_and_restore(opened(), 0)
    stores.add_own(store, "a.md", "Descale kettles.")
    assert opened()({"op": "modes"})["can"] == ["search"]
    fill_and_restore(opened(is_scratch=True), 1)
    assert first(opened(), "kettles") == ("a.md", "Descale kettles.")


@pytest.mark.parametrize(
    "make", [stores.langchain_sparse_qdrant, stores.llama_qdrant, stores.llama_faiss]
)
def test_an_embedded_store(make, tmp_path):
    check_store(*make(tmp_path / "store"), tmp_path)


@pytest.mark.parametrize("make", [stores.langchain_pgvector, stores.langchain_pgvector_table])
def test_a_store_in_postgresql(make, postgres, tmp_path):  # noqa: F811
    check_store(*make(postgres), tmp_path)


def test_two_collections_of_one_database_do_not_overwrite_each_other(postgres, tmp_path):  # noqa: F811
    made = [stores.langchain_pgvector(postgres) for _ in range(2)]
    for store, _ in made:
        plain_server("theirs", adapted(store, tmp_path), lambda value: value)(
            index(a="Boil water.")
        )
    assert [count() for _, count in made] == [1, 1]


def theirs(shell, source):
    shutil.copy(stores.__file__, shell.site)
    (shell.folder / "mine.py").write_text(source)
    return "--retriever=mine:store"


def on_postgres(shell, url, name, more=""):
    source = f"import stores\nstore = stores.langchain_pgvector({url!r}, {name!r})[0]\n{more}"
    return theirs(shell, source), f"--allow-connect=127.0.0.1:{urlsplit(url).port}"


def test_a_full_collection_is_changed_by_neither_command(sample, postgres):  # noqa: F811
    store, count = stores.langchain_pgvector(postgres, "full")
    stores.add_own(store, "own.md", "Descale kettles.")
    flags = on_postgres(sample, postgres, "full")
    sample("freshness", "--out=out", *flags).assert_refused(2, "is not empty", "--scratch-store")
    done = retrieve(sample, *flags, "--scratch-store")
    assert (done.report["sync"]["passed"], done.report["cases"][0]["passed"], count()) == (
        True,
        True,
        1,
    ), done


def test_what_was_added_is_removed_after_an_interrupt(sample, postgres):  # noqa: F811
    _, count = stores.langchain_pgvector(postgres, "empty")
    hangs = "store.similarity_search = lambda *_, **__: __import__('time').sleep(600)"
    argv = sample.command("freshness", *on_postgres(sample, postgres, "empty", hangs))
    with subprocess.Popen(argv, cwd=sample.folder, env=sample.env) as command:
        while not count() and command.poll() is None:
            time.sleep(0.05)
        command.send_signal(signal.SIGINT)
    assert (command.returncode, count()) == (130, 0)


def test_a_store_that_cannot_be_counted_needs_the_flag(sample):
    flag = theirs(sample, UNCOUNTED)
    retrieve(sample, flag).assert_refused(2, "cannot count", "--scratch-store")
    done = retrieve(sample, flag, "--scratch-store")
    assert (
        done.report["cases"][0]["passed"],
        "could not be removed" in done.report["verdict"],
    ) == (True, True), done
