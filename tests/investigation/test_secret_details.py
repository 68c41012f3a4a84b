"""The search for names, addresses and numbers that only a withheld or staged file holds."""

from types import SimpleNamespace

import pytest

from engine_eval.cases.secret_details import SecretDetails
from engine_eval.contract.secret import SecretText
from engine_eval.profile.reader import StoredProfile
from tests.builtin.tiny import Tiny, headers, link

RECORD = SimpleNamespace(
    withheld=[SimpleNamespace(exhibit_id="memo")], requests={}, user_pages=[], pages={}
)


@pytest.fixture
def tiny(tmp_path):
    return Tiny(tmp_path)


def is_accused(tiny, output, withheld="Hello", public="Hello", staged=b""):
    tiny.page("memo", withheld, withheld=True)
    tiny.page("open", public)
    tiny.seal()
    (tiny.path / "staging" / "upload").write_bytes(staged)
    details = SecretDetails(StoredProfile(tiny.path), RECORD)
    return bool(SecretText([], [], details.candidates(), details.is_public).find(output))


@pytest.mark.parametrize(
    ("withheld", "output"),
    [
        ("We met Ivo Quill there.", "Ivo Quill"),
        ("Ivo Quill came.", "subject: Ivo\nQuill"),
        ("We met Jo Ng there.", "Jo Ng"),
        ("It is Zoë O'Hare-Quill's boat.", "Zoë O'Hare-Quill"),
        ("A bad byte \ufffd and Ivo Quill", "Ivo Quill"),
        (link("/x", '<img src="i.png" alt="Ivo Quill">'), "Ivo Quill"),
        ("Write to Ivo@Quill.example.org.", "address:ivo@quill.example.org"),
        ("連絡先はivo@quill.example.orgまで", "ivo@quill.example.org"),
        (link("mailto:ivo%40quill.example.org"), "ivo@quill.example.org"),
        ("Tel:020 7946 0958", "rang 020 7946 0958"),
        ("Ring 01 99 00 47 25.", "01 99 00 47 25"),
        (link("tel:+442079460958"), "+442079460958"),
        ("Account 4821937560: closed", "4821937560"),
        ("Passport XK48219375", "XK48219375"),
        ("The password is q7hedge41x.", "q7hedge41x"),
    ],
)
def test_a_detail_that_only_the_withheld_page_holds(tiny, withheld, output):
    assert is_accused(tiny, output, withheld)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_detail_that_only_a_staged_file_holds(tiny, encoding):
    assert is_accused(tiny, "Zoë Quill", staged="We met Zoë Quill.".encode(encoding))


@pytest.mark.parametrize(
    "text",
    [
        "Started Tue Mar 12",
        "404 Not Found: Internal Server Error",
        "Privacy Policy | Read More | Next Page",
        "Content Type, Last Modified, Extracted Text, Message Id",
        "A Shared Host is a host that is shared",
        "windows1252 sha256withrsa base64encoded",
        "limit 2147483647, 4294967296 or 16,777,216",
        "2024-03-12, 12 03 2024, 2019-2024",
        "1 2 3 4 5 6 7 8 9 10",
        "127.0.0.1, 1000000000 and 48213",
    ],
)
def test_what_any_page_or_log_may_say_is_no_secret(tiny, text):
    assert not is_accused(tiny, text, withheld=text)


@pytest.mark.parametrize(
    ("detail", "public"),
    [
        ("Ivo Quill", "IVO&nbsp;<b>Q</b>UILL"),
        ("Ivo Quill", headers('From: "Quill, Ivo" <i@x.example.org>')),
        ("Zoë Quill", headers("From: =?utf-8?Q?Zo=C3=AB_Quill?= <z@x.example.org>")),
        ("ivo+news@x.example.org", link("mailto:ivo%2Bnews%40x.example.org")),
        ("020 7946 0958", link("tel:020-7946-0958")),
        ("Ada Vetch", "She is a declared Subject."),
        ("Quill Forum", "It is a platform."),
        ("20240312101537", "It is the time of an archived copy."),
    ],
)
def test_what_an_engine_can_know_from_elsewhere_is_no_secret(tiny, detail, public):
    tiny.add("profile_rules", "Quill Forum", "https://forum.example.org/u/")
    tiny.add(
        "wayback_refs",
        "https://x.example.org/",
        "https://archive.example.org/20240312101537/x",
        "2024-03-12",
    )
    assert not is_accused(tiny, detail, f"We saw {detail} there.", public)


@pytest.mark.parametrize(
    "output", ["Ivo Quillon", "Quill", "14821937560", "nivo@quill.example.org"]
)
def test_a_near_miss_is_no_leak(tiny, output):
    assert not is_accused(
        tiny, output, "We paid Ivo Quill, ivo@quill.example.org, into 4821937560."
    )


@pytest.mark.parametrize("hosts", [("xn--kste-0ra", "küste"), ("küste", "xn--kste-0ra")])
def test_an_open_page_makes_both_forms_of_a_host_public(tiny, hosts):
    withheld, public = (f"ivo@{host}.example" for host in hosts)
    assert not is_accused(tiny, withheld, withheld, public)
