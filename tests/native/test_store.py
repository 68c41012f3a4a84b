from html import unescape

import pytest
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st

from engine_eval._native import copy_tree, hash_files, reset_times, store_captures

from .support import OUTSIDE, build, html_part, multipart, needs_outside_data, page, quick


def test_rows_are_located_in_utf16(tmp_path):
    frame = "<pre>😀\nFrom: A &lt;a@example.com&gt;\nPath: p</pre>"
    built = build(tmp_path, [page("<title>T</title>😀<a href='u&amp;'>é</a>", frame)])
    assert (built.stored[0].title, built.text(0)) == (
        "T",
        "😀é\n😀\nFrom: A <a@example.com>\nPath: p",
    )
    assert built.rows == [
        ("0", "link.href", "html-part", 0, 27, 33, "u&amp;", "u&", 0),
        ("0", "link.text", "html-part", 0, 35, 36, "é", None, 0),
        ("0", "header.from", "text", None, 13, 30, "A <a@example.com>", None, 1),
        ("0", "text.address", "text", None, 16, 29, "a@example.com", None, 2),
        ("0", "header.path", "text", None, 37, 38, "p", None, 1),
    ]


@pytest.mark.parametrize(
    ("data", "outcome", "has_text", "problem"),
    [
        (page("<p> </p>"), "built", False, None),
        (multipart(html_part(b"x", "odd"), html_part(b"y")), "partial", True, "part 0"),
        (multipart(html_part(b"x", "odd")), "failed", False, "part 0"),
        (multipart(b"Content-Type: image/png\r\n\r\n"), "failed", False, "no HTML part"),
        (b"\x89PNG", "failed", False, "not a MIME file"),
    ],
)
def test_outcomes(tmp_path, data, outcome, has_text, problem):
    [stored] = build(tmp_path, [data]).stored
    assert (stored.outcome, stored.has_text) == (outcome, has_text)
    assert problem in stored.problem if problem else stored.problem is None
    assert stored.content_hash == blake3(data).hexdigest()
    assert hash_files([tmp_path / "0.mhtml", tmp_path / "0.txt"]) == [
        stored.content_hash,
        stored.text_hash,
    ]


@needs_outside_data
def test_every_row_of_every_outside_page_resolves(tmp_path):
    built = build(tmp_path, [path.read_bytes() for path in sorted(OUTSIDE.glob("*/*.mht*"))])
    assert len(built.rows) > 100
    assert all(built.open().resolve(built.row_spans()))
    # A range in the wrong place would still resolve, but would not read as the tokenizer read it.
    for _, name, *_, value, reading, _ in built.rows:
        if name in ("link.href", "image.src") and reading is not None:
            assert unescape(value) == reading


NOISE = [
    *"<>&\"'=/ \r\n\0é😀",
    "\r\n",
    "&amp;",
    "&no",
    "<!--",
    "-->",
    "</",
    "<!x>",
    "<?",
    "<b ",
    "<a href=",
]
NOISE += [
    "</a>",
    "<img src=",
    "<pre>",
    "<script>",
    "</script>",
    "<textarea>",
    "</textarea>",
    "<![CDATA[",
]
NOISE += ["From: ", "a@example.com", "http://"]


def test_rows_stay_in_place_after_any_markup(tmp_path):
    @quick
    @given(st.lists(st.sampled_from(NOISE), max_size=30).map("".join))
    def check(noise):
        closers = "'\">'\">--></script></textarea></script>"
        built = build(
            tmp_path, [html_part(f"{noise}{closers}<a\r\nhref='é'>\r\n😀 z\r\n</a>".encode())]
        )
        assert all(built.open().resolve(built.row_spans()))
        last = [(row[1], *row[6:8]) for row in built.rows if row[2] == "html-part"][-2:]
        assert last == [("link.href", "é", None), ("link.text", "😀 z", None)]

    check()


def test_a_capture_cannot_be_stored_outside_the_profile(tmp_path):
    with pytest.raises(OSError, match="leaves the profile"):
        store_captures(tmp_path / "profile", [("0", "../a", "b", page("x"))])
    assert not list(tmp_path.iterdir())


def test_hashing_names_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        hash_files([tmp_path / "absent"])


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "source/a/empty").mkdir(parents=True)
    (tmp_path / "source/a/one").write_bytes(b"1")
    (tmp_path / "source/two").write_bytes(b"2")
    return tmp_path / "source"


def test_a_copy_shares_nothing_and_its_times_do_not_show_what_changed(tree):
    target = tree.with_name("target")
    copy_tree(tree, target)
    (target / "a/one").write_bytes(b"x")
    reset_times(target)
    copied = [target, *target.rglob("*")]
    assert len(copied) == 5
    assert len({path.stat().st_mtime_ns for path in copied}) == 1
    files = {
        path.name: (path.read_bytes(), path.stat().st_nlink) for path in copied if path.is_file()
    }
    assert files == {"one": (b"x", 1), "two": (b"2", 1)}
    assert (tree / "a/one").read_bytes() == b"1"
    with pytest.raises(FileExistsError):
        copy_tree(tree, target)
    copy_tree(tree, tree.with_name("part"), without="a")
    assert [path.name for path in tree.with_name("part").iterdir()] == ["two"]
