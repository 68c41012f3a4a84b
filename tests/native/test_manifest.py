import json

import pytest
from blake3 import blake3

from engine_eval._native import ManifestError, VerifiedCase, write_manifest

from .support import build, page


@pytest.fixture
def built(tmp_path):
    return build(tmp_path, [page("a"), page("b"), page("c")])


def lines(built):
    return (built.path / "manifest.jsonl").read_bytes().splitlines()


def test_the_chain_is_as_documented(built):
    hashes = ["0" * 64] + [blake3(line).hexdigest() for line in lines(built)]
    entries = [json.loads(line) for line in lines(built)]
    assert [entry["previousHash"] for entry in entries] + [built.head] == hashes
    assert [(entry["index"], list(entry)[-1]) for entry in entries] == [
        (n, "signature") for n in range(3)
    ]


def test_entries_are_read_back(built):
    entries = [*built.entries, ('p"é', "document", "a/b.pdf", "1" * 64, None, None, None, None)]
    case = VerifiedCase(built.path, *write_manifest(built.path, entries, b"secret"))
    assert [case.entry(entry[0]) for entry in entries] == entries
    assert (len(case), case.entry("absent"), case.damaged_files()) == (4, None, ["a/b.pdf"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda a, b, c: [a.replace(b":200", b":404"), b, c], "line 2: the chain is broken"),
        (lambda a, b, c: [a, b, c.replace(b":200", b":404")], "line 3: .* head"),
        (lambda a, b, c: [a, b], "line 2: .* head"),
        (lambda a, b, c: [], "head"),
        (lambda a, b, c: [a, c], "line 2: its index is 2"),
        (lambda a, b, c: [b, a, c], "line 1: its index is 1"),
        (lambda a, b, c: [a, b[:40], c], "line 2: not a valid entry"),
        (
            lambda a, b, c: [a.replace(b'Version":1', b'Version":2'), b, c],
            "line 1: its formatVersion is 2",
        ),
    ],
)
def test_damage_is_named(built, damage, cause):
    (built.path / "manifest.jsonl").write_bytes(
        b"".join(line + b"\n" for line in damage(*lines(built)))
    )
    with pytest.raises(ManifestError, match=rf"manifest\.jsonl.*{cause}"):
        built.open()


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (0, "0", "repeats that of line 1"),
        (2, "../outside", "leaves the profile"),
        (4, "/outside", "leaves the profile"),
        (5, None, "only one of"),
    ],
)
def test_a_signed_entry_can_still_be_wrong(built, column, value, cause):
    first, second, _ = built.entries
    keys = write_manifest(
        built.path, [first, (*second[:column], value, *second[column + 1 :])], b"secret"
    )
    with pytest.raises(ManifestError, match=f"line 2: .*{cause}"):
        VerifiedCase(built.path, *keys)


def test_a_manifest_signed_by_another_key_is_refused(built):
    _, head = write_manifest(built.path, built.entries, b"another secret")
    with pytest.raises(ManifestError, match="line 3: the signature does not match"):
        VerifiedCase(built.path, built.public_key, head)
    with pytest.raises(ManifestError, match="not an Ed25519 key"):
        VerifiedCase(built.path, "nonsense", head)


def test_a_cut_or_missing_file_is_named(built):
    path = built.path / "manifest.jsonl"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ManifestError, match="line 3: the line is cut short"):
        built.open()
    path.unlink()
    with pytest.raises(ManifestError, match="cannot be read"):
        built.open()
