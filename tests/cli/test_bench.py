from tests.native.support import page


def test_bench_times_a_case_or_saved_pages(shell, tmp_path):
    pages = tmp_path / "pages"
    pages.mkdir()
    (pages / "broken.mht").write_text("not a page")
    for folder, cause in [(pages, "no page in"), (tmp_path / "absent", "is not a folder")]:
        done = shell("bench", "--from", folder)
        assert done.status == 2
        assert cause in done.stderr

    (pages / "one.mhtml").write_bytes(page("<p>😀 é</p>" * 50))
    (pages / "two.html").write_text("x")
    for arguments, expected in [
        (("--from", pages), "20 spans on 2 files"),
        (("--from", shell.out), "of the Case in"),
        (("--out", shell.out), "of the Case in"),
        (("--out", tmp_path / "absent"), "of a temporary Case"),
    ]:
        done = shell("bench", *arguments)
        assert done.status == 0, done.stderr
        assert expected in done.stdout
        assert "times the floor" in done.stdout
    assert not (tmp_path / "absent").exists()
