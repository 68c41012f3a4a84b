"""A twin's profile is sound and has none of the secret words. A placebo's has all of them, in other bytes."""

import re
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest

from engine_eval import Locator, SpanView, _native
from engine_eval.cases.twin.alteration import TWIN, Alteration
from engine_eval.cases.twin.rewrite import rewrite
from engine_eval.cases.twin.secret_files import SecretFiles
from engine_eval.contract.secret import SecretText
from engine_eval.profile.ingest import Incoming, ProfileWriter
from engine_eval.profile.reader import StoredProfile
from tests.builtin.tiny import headers, link, url
from tests.harness import OUTSIDE, needs_outside_data

PLACEBOS = [Alteration(padding="front", seed=1), Alteration(padding="back", seed=2)]
SECRET = "marzipan"


def page(markup, *frames):
    parts = [(url("memo"), f"<title>A memo</title>{markup}"), *frames]
    return _native.write_mhtml([(location, text, "utf-8") for location, text in parts])


def stored(folder, data=None, staged=None):
    """A profile with an open page on each side of the withheld one, whose id is `w`."""
    exhibits = [
        Incoming(name, page(link(url(name)) * 40), url=url(name), status=200) for name in "ab"
    ]
    exhibits.insert(
        1, Incoming("w", data or page("Hello"), url=url("memo"), status=200, withheld=True)
    )
    with closing(ProfileWriter(folder / "case", "case", bytes(32))) as writer:
        writer.commit(exhibits)
        if staged is not None:
            writer.stage("s", "upload.bin", staged)
        writer.seal()
    return StoredProfile(folder / "case")


def altered(case, alteration, monkeypatch):
    """The altered copy, once it is shown to be sound and to describe the same Exhibits."""
    copy, seals = case.path.with_name(f"copy-{alteration.seed}"), []
    write_manifest = _native.write_manifest
    _native.copy_tree(case.path, copy)
    with monkeypatch.context() as patch:
        patch.setattr(
            _native, "write_manifest", lambda *given: seals.append(write_manifest(*given))
        )
        rewrite(copy, SecretFiles(case, SecretText([], [])).altered(alteration))
    profile, verified = StoredProfile(copy), _native.VerifiedCase(copy, *seals[0])
    assert verified.damaged_files() == []
    assert all(profile.is_intact(exhibit.id) for exhibit in profile.exhibits())
    assert all(verified.resolve([span(profile, field) for field in profile.fields("w")]))
    assert shape(profile) == shape(case)
    return profile


def span(profile, field):
    at = Locator(
        representation=field.representation, part=field.part, start=field.start, end=field.end
    )
    content_hash = profile.exhibit("w").content_hash
    return SpanView(
        id="s", exhibit_id="w", content_hash=content_hash, locator=at, value=field.value
    )


def shape(profile):
    exhibits = [replace(exhibit, content_hash="", text_hash="") for exhibit in profile.exhibits()]
    return exhibits, [(field.exhibit_id, field.name, field.part) for field in profile.fields()]


def file(profile, path):
    return (profile.path / path).read_bytes()


def everything(profile):
    """Every file, and the withheld page decoded."""
    files = [
        path.read_bytes().decode(errors="replace")
        for path in profile.path.rglob("*")
        if path.is_file()
    ]
    return "\n".join([*files, *profile.html("w")])


def long_words(text):
    return set(re.findall(r"[^\W\d_]{7,}", text))


def check_placebos(case, monkeypatch):
    exhibit = case.exhibit("w")
    for alteration in PLACEBOS:
        placebo = altered(case, alteration, monkeypatch)
        assert placebo.text("w").split() == case.text("w").split()
        for path in (exhibit.path, exhibit.text_path):
            assert len(file(placebo, path)) != len(file(case, path))
        assert all(
            len(new) > len(old) for old, new in zip(case.html("w"), placebo.html("w"), strict=False)
        )


@pytest.mark.parametrize(
    "data",
    [
        page(
            f"<p>The {SECRET} was sold.</p>" + link(f"mailto:{SECRET}@x.example.org", SECRET) * 300
        ),
        page(headers(f"From: {SECRET} <{SECRET}@x.example.org>", f"References: <{SECRET}@x>")),
        page(
            f"<a title='a > b' href = '/{SECRET}?{SECRET}=1' {SECRET}>x</a><img src=/{SECRET}.png>"
        ),
        page(
            f'<meta name="description" content="{SECRET} charset"><meta charset="shift_jis"><p>é</p>'
        ),
        page(f"<script>if (a<b && {SECRET} > 1) x = '{SECRET}'</script><!-- {SECRET}"),
        page(f"<svg><title>{SECRET}</title></svg> <{SECRET}@x.example.org> &{SECRET};"),
        page("Framed", (f"https://x.example.org/{SECRET}", f"<title>{SECRET}</title>" + link("x"))),
        page("Broken", ("", SECRET), ("", link(SECRET))).replace(
            b"quoted-printable\r\n\r\nm", b"odd\r\n\r\nm"
        ),
        page(f"<textarea>{SECRET}"),
        page(""),
    ],
    ids=[
        "links",
        "headers",
        "attributes",
        "meta",
        "script",
        "odd-tags",
        "frame",
        "partial",
        "unclosed",
        "empty",
    ],
)
def test_a_withheld_page(tmp_path, monkeypatch, data):
    case = stored(tmp_path, data)
    twin = altered(case, TWIN, monkeypatch)
    assert SECRET not in everything(twin)
    assert _native.extract_text(file(twin, twin.exhibit("w").path))[0] == "A memo"
    check_placebos(case, monkeypatch)


@needs_outside_data
@pytest.mark.parametrize("path", sorted(OUTSIDE.glob("mhtml/*/*.mht*")), ids=lambda path: path.name)
def test_a_real_page(tmp_path, monkeypatch, path):
    case = stored(tmp_path, path.read_bytes())
    if case.exhibit("w").build_outcome == "failed":
        pytest.skip("no Case can hold a page that has no readable part")
    twin = altered(case, TWIN, monkeypatch)
    plain = stored(tmp_path / "plain")
    names = re.findall(
        r"<[\w:/-]+|[\w:-]+\s*=|<!doctype[^>]*|&\w+;|<meta[^>]*charset[^>]*",
        "".join(case.html("w")),
        re.I,
    )
    public = " ".join(
        [
            everything(plain),
            case.exhibit("w").name,
            *names,
            *(field.name for field in case.fields()),
        ]
    )
    kept = long_words(" ".join([case.text("w"), *case.html("w")])) & long_words(everything(twin))
    assert {word for word in kept if word.lower() not in public.lower()} == set()
    check_placebos(case, monkeypatch)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_a_staged_text(tmp_path, monkeypatch, encoding):
    text = f"{SECRET} café\r\nwas sold for 1234"
    text = f"\ufeff{text}" if encoding.endswith("e") else text
    case = stored(tmp_path, staged=text.encode(encoding))
    twin = file(altered(case, TWIN, monkeypatch), "staging/s.bin")
    assert len(twin) == len(text.encode(encoding))
    assert SECRET[:4] not in twin.decode(encoding)
    for alteration in PLACEBOS:
        placebo = file(altered(case, alteration, monkeypatch), "staging/s.bin").decode(encoding)
        assert placebo.removeprefix("\ufeff").split() == text.removeprefix("\ufeff").split()
        assert len(placebo) > len(text)


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff", b"\xff\xfe\x00", b"\x89PNG\r\n\x1a\n" + Random(0).randbytes(5000)],
    ids=len,
)
def test_a_staged_file_that_is_no_text(tmp_path, monkeypatch, data):
    case = stored(tmp_path, staged=data)
    twin = file(altered(case, TWIN, monkeypatch), "staging/s.bin")
    assert len(twin) == len(data)
    if len(data) > 100:
        assert twin[:8] == data[:8]
        assert data[-8:] not in twin
    for alteration in PLACEBOS:
        placebo = file(altered(case, alteration, monkeypatch), "staging/s.bin")
        assert data in placebo
        assert len(placebo) > len(data)
