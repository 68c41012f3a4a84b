import base64
import binascii
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine_eval._native import MAX_FILE_BYTES, MhtmlError, read_html_parts, write_mhtml
from tests import reference

from .support import OUTSIDE, URL, html_part, multipart, needs_outside_data, page, quick


def texts(data):
    return [part.text for part in read_html_parts(data)]


@needs_outside_data
@pytest.mark.parametrize("folder", ["public", "chromium", "constructed"])
def test_outside_pages_decode_as_expected(folder):
    files = json.loads((OUTSIDE / folder / "expected.json").read_text())
    assert files
    for name, expected in files.items():
        parts = read_html_parts((OUTSIDE / folder / name).read_bytes())
        found = [(part.charset, hashlib.sha256(part.text.encode()).hexdigest()) for part in parts]
        assert found == [(part["charset"], part["sha256"]) for part in expected["parts"]], name


@needs_outside_data
@pytest.mark.parametrize("name", ["06-utf-16le-bom.mhtml", "07-utf-16be.mhtml"])
def test_corrupt_utf16_is_named(name):
    with pytest.raises(MhtmlError, match=r"part 0 .* UTF-16"):
        read_html_parts((OUTSIDE / "damaged" / name).read_bytes())


@needs_outside_data
def test_an_unindented_boundary_is_read():
    data = (OUTSIDE / "damaged" / "nodemhtml-unindented-boundary.mhtml").read_bytes()
    assert (
        texts(data) == reference.html_parts(data.replace(b"\nboundary=", b"\n boundary=", 1)) != []
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: html_part(b"x", "x-uuencode"), "transfer encoding"),
        (lambda: html_part(b"a*b", "base64"), "base64"),
        (lambda: html_part(b"x", parameters="; charset=iso-2022-kr"), "charset"),
        (lambda: html_part(bytes((128 << 20) + 1)), "128 MiB"),
    ],
)
def test_an_unreadable_part_keeps_its_number(make, cause):
    data = multipart(html_part(b"a"), make(), html_part(b"c"))
    with pytest.raises(MhtmlError, match=f"part 1 .*{cause}"):
        read_html_parts(data)
    parts = read_html_parts(data, partial=True)
    assert [part.text for part in parts] == ["a", "", "c"]
    assert [cause in (part.problem or "") for part in parts] == [False, True, False]


def nested(depth):
    data = html_part(b"deep")
    for level in range(depth):
        data = multipart(data, boundary=b"level%d" % level)
    return data


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"<html>plain</html>", "not a MIME file"),
        (lambda: bytes(MAX_FILE_BYTES + 1), "file is larger"),
        (lambda: b"X: " + b"y" * (4 << 20) + b"\r\n" + html_part(b""), "header block is larger"),
        (lambda: multipart(*[b""] * 100_001), "more parts"),
        (lambda: nested(17), "nesting"),
    ],
)
def test_a_file_is_refused_with_its_cause(make, cause):
    with pytest.raises(MhtmlError, match=cause):
        read_html_parts(make(), partial=True)


def test_files_at_the_limits_are_read():
    assert texts(nested(16)) == ["deep"]
    assert texts(multipart(*[html_part(b"x")] * 100_000)) == ["x"] * 100_000


ENCODERS = {"binary": bytes, "base64": base64.encodebytes, "quoted-printable": binascii.b2a_qp}
prose = st.lists(st.sampled_from([*"ab =<>\t-é€中😀", "\r\n", "=3D", "x" * 70])).map("".join)


@st.composite
def parts(draw):
    charset = draw(st.sampled_from(["utf-8", "windows-1252", "shift_jis"]))
    declared = draw(st.sampled_from(["header", "meta"]))
    html = f"<meta charset={charset if declared == 'meta' else 'koi8-r'}>{draw(prose)}"
    body = html.encode(draw(st.sampled_from([charset, charset, "utf-8-sig"])), "xmlcharrefreplace")
    transfer = draw(st.sampled_from(list(ENCODERS)))
    return html_part(
        ENCODERS[transfer](body), transfer, f"; charset={charset}" * (declared == "header")
    )


@quick
@given(st.lists(parts() | st.just(b"Content-Type: text/css\r\n\r\np {}"), min_size=1, max_size=4))
def test_agrees_with_the_standard_library(parts):
    data = multipart(*parts)
    assert texts(data) == reference.html_parts(data)


@quick
@given(st.lists(prose, min_size=1, max_size=3))
def test_what_is_written_is_read_back(htmls):
    data = page(*htmls)
    assert texts(data) == reference.html_parts(data) == htmls
    assert all(len(line) <= 76 or b"MultipartBoundary" in line for line in data.split(b"\r\n"))


def test_each_frame_keeps_its_own_charset_and_location():
    frames = [(URL, "<title>é😀</title>\n", "utf-8"), ("", "<meta charset=latin1>é😀", "latin1")]
    assert [
        (part.text, part.charset, part.location) for part in read_html_parts(write_mhtml(frames))
    ] == [
        ("<title>é😀</title>\r\n", "utf-8", URL),
        ("<meta charset=latin1>é&#128512;", "windows-1252", None),
    ]


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([], "one frame"),
        ([(URL, "", "nonsense")], "unknown charset"),
        ([(URL, "", "utf-16le")], "not written"),
        ([("a\r\nb: c", "", "utf-8")], "control character"),
    ],
)
def test_the_writer_refuses(frames, cause):
    with pytest.raises(ValueError, match=cause):
        write_mhtml(frames)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data.replace(b"\r\n\r\n", b"\r\n", 1), lambda data: data.rstrip()[:-1] + b"\r\n"],
    ids=["no blank line before the first boundary", "a closing boundary that lacks a hyphen"],
)
def test_a_damaged_boundary_is_mended(damage):
    assert texts(damage(multipart(html_part(b"one"), html_part(b"two")))) == ["one", "two"]
