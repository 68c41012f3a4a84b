"""Unpacks what a release stored, and compares it with what today's code gives."""

import json
import tarfile
from pathlib import Path

import pytest

# Times, process ids and temporary paths.
VARYING = {"cost", "passes", "environment", "plugins", "controls", "clauses"}


def unpack(release, folder):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="tar")
    return folder


def read(path):
    return json.loads(path.read_text())


def assert_kept(old, new, ignored=(), where=""):
    """Every field of `old` is in `new` with the same value. `new` may have more."""
    if isinstance(old, dict):
        for name in old.keys() - set(ignored):
            assert name in new, f"{where}.{name}"
            assert_kept(old[name], new[name], ignored, f"{where}.{name}")
    elif where.endswith(".enum"):
        assert set(old) <= set(new), where
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for number, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, ignored, f"{where}[{number}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where


def promises(schemas):
    """Each field of each schema, with every type and fixed value that it allows."""

    def walk(node, definitions, where, open_references):
        if (reference := node.get("$ref")) and reference not in open_references:
            named = definitions[reference.rpartition("/")[2]]
            yield from walk(named, definitions, where, {*open_references, reference})
        yield from ((where, word, node[word]) for word in ("type", "const") if word in node)
        yield from ((where, "const", value) for value in node.get("enum", ()))
        inner = [("", each) for word in ("anyOf", "oneOf") for each in node.get(word, ())]
        inner += [(f".{name}", each) for name, each in node.get("properties", {}).items()]
        inner += [("[]", node.get(word)) for word in ("items", "additionalProperties")]
        for step, each in inner:
            if isinstance(each, dict):
                yield from walk(each, definitions, where + step, open_references)

    return {
        promise
        for name, schema in schemas.items()
        for promise in walk(schema, schema.get("$defs", {}), name, set())
    }
