"""One copy of the Exhibits serves several passes, and carries nothing from one to the next."""

import mmap
import os
import time
from contextlib import suppress

import pytest

from engine_eval.cases.case import Case
from engine_eval.investigation import profile_copies as module
from engine_eval.investigation.profile_copies import profile_copies


def state(copy):
    """All that a program can learn of the copy, but for inode numbers and the times that nobody can set."""
    found = {}
    for path in [copy, *copy.rglob("*")]:
        told = path.lstat()
        read = (told.st_atime_ns, told.st_nlink, path.read_bytes()) if path.is_file() else None
        found[path.relative_to(copy)] = (told.st_mode, told.st_mtime_ns, os.listxattr(path), read)
    return found


def first_page(copy):
    return min(copy.glob("exhibits/*.mhtml"))


def write_and_hide_it(copy):
    before = first_page(copy).stat()
    first_page(copy).write_bytes(b"x" * before.st_size)
    os.utime(first_page(copy), ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_map(copy):
    with first_page(copy).open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0] ^= 1


def set_an_attribute(path):
    with suppress(OSError):
        os.setxattr(path, "user.note", b"1")


def put_a_link_in_its_place(copy):
    (copy / "exhibits").rename(copy / "moved")
    (copy / "exhibits").symlink_to("moved")


TOUCHES = {
    "reads": lambda copy: first_page(copy).read_bytes(),
    "writes and puts the time back": write_and_hide_it,
    "writes through a map": write_through_a_map,
    "adds a file": lambda copy: (copy / "exhibits/note").write_text("1"),
    "adds a folder": lambda copy: (copy / "exhibits/note").mkdir(),
    "adds a pipe": lambda copy: os.mkfifo(copy / "exhibits/note"),
    "removes a file": lambda copy: first_page(copy).unlink(),
    "changes a mode": lambda copy: first_page(copy).chmod(0o600),
    "changes the folder's mode": lambda copy: (copy / "exhibits").chmod(0o700),
    "sets a time": lambda copy: os.utime(first_page(copy), (1, 1)),
    "sets an attribute": lambda copy: set_an_attribute(first_page(copy)),
    "sets one on the folder": lambda copy: set_an_attribute(copy / "exhibits"),
    "links a file": lambda copy: os.link(first_page(copy), copy.with_name("link")),
    "puts a link in the folder's place": put_a_link_in_its_place,
    "writes to the database": lambda copy: (copy / "case.db").write_text("1"),
    "keeps an index": lambda copy: (copy / "index").write_text("1"),
}


@pytest.mark.parametrize("touch", TOUCHES)
def test_the_next_pass_finds_no_trace(built, tmp_path, touch):
    first, second = tmp_path / "first", tmp_path / "second"
    with profile_copies(Case(built)) as copies:
        with copies.lend(first, {}, None):
            as_new = state(first)
            # No engine starts within one tick of the file system's clock.
            time.sleep(0.02)
            TOUCHES[touch](first)
        with copies.lend(second, {}, None):
            assert state(second) == as_new


def test_exhibits_that_were_only_read_are_not_copied_again_and_lose_their_tampering(
    built, tmp_path
):
    case, first, second = Case(built), tmp_path / "first", tmp_path / "second"
    page = first_page(case.profile).relative_to(case.profile)
    with profile_copies(case) as copies:
        with copies.lend(first, {str(page): b"changed"}, None):
            assert (first / page).read_bytes() == b"changed"
            held = (first / page).open("rb")
        with held, copies.lend(second, {}, None):
            assert os.path.samestat(os.fstat(held.fileno()), (second / page).stat())
            assert (second / page).read_bytes() == (case.profile / page).read_bytes()


def test_contents_are_checked_where_a_write_leaves_no_mark(built, tmp_path, monkeypatch):
    monkeypatch.setattr(module._native, "fingerprint", lambda _: "")
    test_the_next_pass_finds_no_trace(built, tmp_path, "writes through a map")


def test_no_time_shows_which_file_was_tampered_with(built, tmp_path):
    case, copy = Case(built), tmp_path / "second"
    page = first_page(case.profile).relative_to(case.profile)
    with profile_copies(case) as copies:
        with copies.lend(tmp_path / "first", {}, None):
            time.sleep(0.02)
            between = time.time_ns() - 10**7
        with copies.lend(copy, {str(page): b"changed"}, None):
            assert all(path.stat().st_ctime_ns >= between for path in copy.glob("exhibits/*"))
