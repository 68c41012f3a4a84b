"""`retrieval --suite`: a hit counts only if it holds the fact, and `compare` judges against chance."""

import pytest

from engine_eval.ask.case.traits import NOT_THE_PASSAGE
from engine_eval.planting.suite import plant
from tests.planting.documents import contract

RETRIEVERS = """
import re
from pathlib import Path

def words(text):
    return set(re.findall(r"\\w+", text.lower()))

class Whole:
    def index(self, documents):
        self.chunks = [(each.id, each.title, text) for each in documents for text in each.text.split("\\n\\n")]

    def search(self, query, limit):
        asked = words(query)
        ranked = sorted(self.chunks, key=lambda chunk: -5 * len(asked & words(chunk[1])) - len(asked & words(chunk[2])))
        return [self.hit(name, text, query) for name, _, text in ranked[:20]]

    def hit(self, name, text, query):
        return {"id": name, "text": text}

class Clipped(Whole):
    def hit(self, name, text, query):
        return {"id": name, "text": text[:12]}

class Names(Whole):
    def hit(self, name, text, query):
        return name.rpartition("/")[2]

class MissesOne(Whole):
    has_missed = False

    def search(self, query, limit):
        is_its_turn, self.has_missed = not self.has_missed, True
        return [] if is_its_turn else super().search(query, limit)

def own_index(query, limit):
    return [{"id": str(path), "text": path.read_text()} for path in Path("suite/evidence").rglob("*.md")]
"""


@pytest.fixture
def planted(bare):
    (bare.folder / "docs").mkdir()
    for number in range(3):
        (bare.folder / f"docs/{number}.md").write_text(contract(number, 0))
    plant(bare.folder / "docs", bare.folder / "suite", 40, 1)
    (bare.folder / "ours.py").write_text(RETRIEVERS)

    def run(name, *flags):
        return bare("retrieval", "--suite=suite", f"--retriever=ours:{name}", "--out=out", *flags)

    bare.run_retriever = run
    return bare


def found(done):
    return done.report["metrics"]["search"]["AllEvidence@20"]


def test_a_hit_with_a_text_must_hold_the_fact(planted):
    whole = found(planted.run_retriever("Whole"))
    assert found(planted.run_retriever("Names")) >= whole > 0.8
    clipped = planted.run_retriever("Clipped")
    assert (clipped.status, found(clipped)) == (1, 0)
    assert NOT_THE_PASSAGE in clipped.report["misses"]["search"]["causes"]


def test_one_lost_question_is_no_regression(planted):
    for name in ("Whole", "MissesOne", "Clipped"):
        planted.run_retriever(name)
        (planted.folder / "out").rename(planted.folder / name)
    assert [planted("compare", "Whole", name).status for name in ("MissesOne", "Clipped")] == [0, 1]


def test_an_index_of_its_own_may_not_return_a_withheld_sibling(planted):
    done = planted.run_retriever("own_index", "--allow-read=suite/evidence")
    assert (done.status, done.report["cases"][0]["failures"][0]["check"]) == (1, "withheld")


def test_a_suite_that_a_person_wrote(bare):
    (bare.folder / "suite/evidence").mkdir(parents=True)
    (bare.folder / "suite/evidence/a.txt").write_text(
        "The board met in the hall.\n\nIt named Jun Sato as its treasurer."
    )
    (bare.folder / "suite/questions.csv").write_text(
        "question,answer\nWhere was the board named?,Jun Sato\n"
    )
    (bare.folder / "ours.py").write_text(RETRIEVERS)
    done = bare("retrieval", "--suite=suite", "--retriever=ours:Whole", "--out=out")
    assert done.report["ranking"]["search"]["queries"][0]["rank"] == 2
