import re

from hypothesis import given
from hypothesis import strategies as st

from engine_eval import IDEOGRAPHS
from engine_eval._native import WordIndex, script_letters, split_words

from .support import quick


def index(folder, texts):
    for number, text in enumerate(texts):
        (folder / str(number)).write_bytes(text.encode())
    return WordIndex(folder, [str(number) for number in range(len(texts))])


def test_word_offsets_index_a_python_string():
    text = "😀 Café-au 中文x1"
    assert [text[start:end] for start, end in split_words(text)] == ["Café", "au", "中", "文", "x1"]


def test_python_takes_the_same_characters_for_words_of_their_own():
    letters = "a1éжก한ㅋ々〇あㇰ中\uf900ｶ\U0001b001𠮷"
    alone = [letter for letter in letters if len(split_words(letter * 2)) == 2]
    assert re.findall(f"[{IDEOGRAPHS}]", letters) == alone == list(letters[7:])


def test_the_scripts_that_stored_secret_runs_were_counted_by_are_unchanged():
    assert script_letters("common-ideographs") == "\u3040-\u30ff\u3400-\u9fff"
    assert script_letters("unspaced") == "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"


def test_case_and_punctuation_do_not_count_but_whole_words_do(tmp_path):
    words = index(tmp_path, ["The CAFÉ,\nopens", "the cafés opens", "café the"])
    assert words.find(["the café opens", "café", "caf", " - "]) == [
        (1, [0]),
        (2, [0, 2]),
        (0, []),
        (0, []),
    ]


def test_the_limit_keeps_the_first_files_and_the_whole_count(tmp_path):
    words = index(tmp_path, ["a b a b", "b a"] * 400)
    assert words.find(["a b"], 200) == [(400, list(range(0, 400, 2)))]
    assert words.find(["a b"], 0) == [(400, [])]


def test_unreadable_files_keep_their_positions(tmp_path):
    (tmp_path / "odd").write_bytes(b"one\xfftwo")
    assert WordIndex(tmp_path, ["absent", "odd"]).find(["one two"]) == [(1, [1])]


def test_agrees_with_substring_search(tmp_path):
    def runs(longest):
        return st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=longest).map(" ".join))

    @quick
    @given(runs(30), runs(9))
    def check(texts, phrases):
        holders = [
            [number for number, text in enumerate(texts) if phrase in text] for phrase in phrases
        ]
        assert index(tmp_path, texts).find(phrases) == [(len(files), files) for files in holders]

    check()
