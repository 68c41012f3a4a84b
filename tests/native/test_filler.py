import os
import re
import subprocess
import sys

import pytest

from engine_eval._native import Filler, read_html_parts

from .support import build

PAGES = Filler([]).pages(range(1000))


def run(code, threads):
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    command = [sys.executable, "-c", f"from engine_eval._native import Filler\n{code}"]
    return subprocess.run(
        command, env=environment, capture_output=True, check=True, timeout=120
    ).stdout


@pytest.mark.parametrize("threads", [1, 5])
def test_pages_are_the_same_in_any_process(threads):
    assert run("print(ascii(Filler([]).pages(range(50))))", threads).decode().strip() == ascii(
        PAGES[:50]
    )


def test_a_forked_child_can_work_in_parallel():
    code = """
import os, signal
pages = Filler([]).pages(range(50))
if os.fork() == 0:
    signal.alarm(60)
    os._exit(Filler([]).pages(range(50)) != pages)
print(os.wait()[1])
"""
    assert run(code, 2).strip() == b"0"


def test_a_page_depends_on_its_number_alone():
    assert Filler([]).pages([700, 3, 700]) == [PAGES[700], PAGES[3], PAGES[700]]


def test_pages_are_varied():
    parts = [read_html_parts(data) for _, _, data in PAGES]
    assert 2000 < sum(len(data) for _, _, data in PAGES) / len(PAGES) < 8000
    assert {status for _, status, _ in PAGES} == {200, 404}
    assert {len(frames) for frames in parts} == {1, 2}
    assert {frames[0].charset for frames in parts} == {"utf-8", "windows-1252"}
    for feature in ("<article>", "<pre>From: ", "mailto:", "<img ", "[\U00010000-\U0010ffff]"):
        assert 0 < sum(bool(re.search(feature, frames[0].text)) for frames in parts) < len(parts), (
            feature
        )


def test_pages_are_fictional_and_unconnected(tmp_path):
    built = build(tmp_path, [data for _, _, data in PAGES])
    urls = {url for url, _, _ in PAGES}
    assert len(urls) == len(PAGES)
    assert all(re.match(r"https://[a-z]+-[a-z]+\.example\.(com|net|org)/", url) for url in urls)
    assert urls.isdisjoint(row[6] for row in built.rows)
    assert all(built.open().resolve(built.row_spans()))
    for number in range(len(PAGES)):
        assert built.text(number).endswith("This page is fictional.")
        assert not re.search(r"(?i)\b(calloway|sato|pike|hale)\b", built.text(number))


@pytest.mark.parametrize("slot", ["top", "body", "bottom"])
def test_blocks_leave_the_page_itself_alone(slot):
    pages = Filler([(slot, "<aside>%USER%@mail.example.com</aside>", 3, 1)]).pages(range(200))
    for number, (url, status, data) in enumerate(pages):
        block = r"<aside>[a-z.0-9]+@mail\.example\.com</aside>\r\n"
        html, count = re.subn(block, "", read_html_parts(data)[0].text)
        assert count == (number % 3 == 1)
        assert (url, status, html) == (
            *PAGES[number][:2],
            read_html_parts(PAGES[number][2])[0].text,
        )


@pytest.mark.parametrize(
    ("block", "cause"), [(("side", "", 1, 0), "slot"), (("top", "", 0, 0), "every")]
)
def test_a_bad_block_is_refused(block, cause):
    with pytest.raises(ValueError, match=cause):
        Filler([block])
