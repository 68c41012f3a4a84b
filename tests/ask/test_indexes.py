"""Each quick search gives what a plain and slow one does."""

import re
import sqlite3
from random import Random

import pytest

from engine_eval.ask.case.evidence import read_evidence
from engine_eval.ask.case.passages import passages_of
from engine_eval.ask.case.term_index import TermIndex, _terms_in
from engine_eval.ask.replies.text import PlainText
from engine_eval.ask.servers.tools import HITS, SearchIndex, _spaced
from engine_eval.contract.secret import _runs, _words, word_runs
from engine_eval.prose.words import plain
from tests.native.quote_changes import bundled_texts

CUTS = [
    r"(?s).+\n[ \t]*\n",
    r"(?s).*\t[^\n]*\n",
    r"(?s).+(?<=[^\s.]{2})[.!?。]\s",
    r"(?s).+\n",
    r"(?s).+\s",
]
PIECES = [*"ab.!。\t\n\x1c\xa0é😀", " ", " ", "word", ". ", "\n \n", "x" * 200]
ODD = [
    "Café CAFE cafe\u0301 naïve—running l’été Straße 東京都に住む 京都 Привет ПРИВЕТ a_b",
    "St Mary paid twenty-one pounds, a dozen eggs, 3 dozen, 1/2, 2^10, 1.5e3 and £1,250.50.",
    "On 3/5/21 or 4 May 2005 it was 2.35m, zweihundertdrei, ١٢٣, XIV, third, AB-0042 at 2:30.",
]


def plainly_cut(text):
    end = 0
    while visible := re.compile(r"\S").search(text, end):
        start, end = visible.start(), min(visible.start() + 500, len(text))
        if end < len(text):
            cuts = (re.compile(cut).match(text, start, end) for cut in CUTS)
            end = next((found.end() for found in cuts if found), end)
        yield start, start + len(text[start:end].rstrip())


def test_passages_are_cut_at_the_best_place():
    random = Random(1)
    for _ in range(1500):
        text = "".join(random.choices(random.sample(PIECES, random.randint(1, 7)), k=600))[:3000]
        assert list(passages_of(text)) == list(plainly_cut(text)), text


def test_search_ranks_as_sqlite_does(tmp_path):
    texts = [*bundled_texts(), *ODD, *ODD[:1], "---"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number:03}.txt").write_text(text)
    evidence, database = read_evidence(tmp_path), sqlite3.connect(":memory:")
    columns = "words, source UNINDEXED, text UNINDEXED"
    tokenizer = "tokenize = 'porter unicode61 remove_diacritics 2'"
    database.execute(f"CREATE VIRTUAL TABLE p USING fts5({columns}, {tokenizer})")
    for each in evidence.reading.documents:
        for text in (each.text[start:end] for start, end in passages_of(each.text)):
            database.execute("INSERT INTO p VALUES (?, ?, ?)", (_spaced(text), each.file, text))
    random, index = Random(2), SearchIndex(evidence)
    words, odd = (re.findall(r"[^\W_]+", " ".join(each)) for each in (texts, ODD))
    drawn = [random.sample(words, random.randint(1, 9)) for _ in range(150)]
    for query in [*drawn, *([word] for word in (*odd, "東京", "京東", "runs", "unheard"))]:
        terms = " OR ".join(f'"{_spaced(word)}"' for word in dict.fromkeys(query))
        best = "SELECT source, text FROM p WHERE p MATCH ? ORDER BY rank, rowid LIMIT ?"
        expected = list(dict.fromkeys(database.execute(best, (terms, HITS))))
        assert [(hit.source, hit.text) for hit in index.best(" ".join(query))] == expected, query
    assert index.best("?") == []


@pytest.mark.parametrize("kind", ["words", "date", "time", "figure", "identifier"])
def test_no_passage_with_a_term_is_ruled_out(kind):
    parts = [part for text in ODD for part in text.split(", ")]
    text = "".join(f"{part}\n\n{'-' * 499}\n\n" for part in parts) + bundled_texts()[0][:3000]
    index = TermIndex(text)
    held = {
        span: _terms_in(PlainText(plain(text[slice(*span)])), kind) for span in passages_of(text)
    }
    terms = set().union(*held.values())
    assert terms
    for term in terms:
        assert index.with_the_rarest(kind, [term]) == [span for span in held if term in held[span]]
    assert index.with_the_rarest(kind, [min(terms), "987654"]) == []


def test_runs_of_spaced_words_are_the_same_by_the_quick_way():
    text = f"{bundled_texts()[0][:2000]} İstanbul\\nStraße {ODD[1]}"
    assert word_runs(text) == {run for run, _, _ in _runs(_words(text))}
