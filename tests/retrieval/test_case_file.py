"""A file of drafted cases is safe to show, and reads back as it was."""

import pytest

from engine_eval.retrieval.case_file import read_cases, write_cases
from engine_eval.retrieval.cases import SearchCase

CONTROLS = "\x00\x1b\x7f\x9b\u202e\u2066"


@pytest.mark.parametrize("name", ["cases.csv", "cases.json", "cases.jsonl"])
def test_control_characters_are_escaped_and_come_back(tmp_path, name):
    texts = [f"=a{CONTROLS}é", "a\rb", r"C:\x1b", '\'"quoted"', "=1+1", "two\nlines"]
    cases = [
        SearchCase(name=text, query=text, relevantIds=[f"a{CONTROLS}.md", "b.md"], contains=text)
        for text in texts
    ]
    write_cases(tmp_path / name, cases)
    written = (tmp_path / name).read_bytes().decode()
    assert (set(written) & set(CONTROLS), "é" in written) == (set(), True)
    assert read_cases(tmp_path / name).cases == cases
