"""Every round opens the Case, and reads and hashes its files afresh."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from blake3 import blake3

from benches import python_resolver
from benches.workloads import CHROMIUM_PAGE, workload
from engine_eval import _native
from engine_eval.contract.models import SpanView
from engine_eval.profile.resolver import Resolver
from tests import reference
from tests.native.support import needs_outside_data


def _with_wrong_spans(work):
    """The workload with every seventh span spoilt, so that agreement means more than always saying
    yes.
    """
    spans = [
        {**span, "value": span["value"] + "!"} if n % 7 == 0 else span
        for n, span in enumerate(work.spans)
    ]
    return replace(work, spans=spans)


def _check(work):
    assert all(work.resolve())
    assert work.floor() == [blake3(Path(file).read_bytes()).hexdigest() for file in work.files]


@pytest.mark.parametrize("name", ["small", "large"])
@pytest.mark.parametrize(
    ("beside", "baseline", "faster", "rounds"),
    [
        ("a resolver on email", reference.resolve, 20, 7),
        ("the best Python", python_resolver.resolve, 5, 15),
    ],
    ids=["email", "best"],
)
def test_beside_python(compare, tmp_path_factory, name, beside, baseline, faster, rounds):
    work = workload(name, tmp_path_factory)
    profile, spoilt = work.out / "profile", _with_wrong_spans(work)
    expected = [n % 7 != 0 for n in range(len(work.spans))]
    assert baseline(profile, spoilt.spans) == [answer.ok for answer in spoilt.resolve()] == expected
    compare(
        f"Resolver, {name}",
        beside,
        work.resolve,
        lambda: baseline(profile, work.spans),
        faster=faster,
        rounds=rounds,
    )


def test_quick_median_of_five_runs(compare, row, tmp_path_factory):
    work, name = workload("small", tmp_path_factory), "Resolver, small"
    baseline = partial(python_resolver.resolve, work.out / "profile", work.spans)
    runs = [compare(name, "the best Python", work.resolve, baseline, rounds=15) for _ in range(5)]
    ratios = sorted(theirs / ours for ours, theirs in runs)
    measured = f"{ratios[2]:.2f}x faster, of {ratios[0]:.2f} to {ratios[-1]:.2f}"
    row(f"{name}, the median of five", "the best Python", measured, "5x faster", ratios[2] >= 5)


@pytest.mark.parametrize(
    ("name", "within"),
    [("small", 3), ("large", 2), pytest.param(CHROMIUM_PAGE.name, 3.5, marks=needs_outside_data)],
)
def test_beside_the_floor(compare, tmp_path_factory, name, within):
    work = workload(name, tmp_path_factory)
    _check(work)
    compare(f"Resolver, {name}", "the floor", work.resolve, work.floor, within=within, rounds=50)


@pytest.mark.parametrize("form", ["dicts", "models"])
def test_dense_spans(compare, row, tmp_path_factory, form):
    work = workload("dense", tmp_path_factory)
    if form == "models":
        work = replace(work, spans=[SpanView(id="s", **span) for span in work.spans])
    _check(work)
    name = f"Resolver, dense, {form}"
    ours, floor = compare(name, "the floor", work.resolve, work.floor, rounds=15)
    each = (ours - floor) / len(work.spans) * 1e6
    row(name, "the floor", f"{each:.2f} µs a span above it", "1 µs", each <= 1)


@pytest.mark.parametrize("length", [1_000, 100_000])
def test_opening_a_case(benchmark, row, tmp_path, length):
    entries = []
    for number in range(length):
        digest = blake3(b"%d" % number).hexdigest()
        stem, url = (
            f"exhibits/{digest[:16]}",
            f"https://northern-harbour.example.com/autumn/quiet-ledger-{number}",
        )
        entries.append(
            (digest[:16], "capture", f"{stem}.mhtml", digest, f"{stem}.txt", digest, url, 200)
        )
    (tmp_path / "profile").mkdir()
    key, head = _native.write_manifest(tmp_path / "profile", entries, b"bench")
    (tmp_path / "case.json").write_text(
        f'{{"formatVersion": 1, "publicKey": "{key}", "head": "{head}"}}'
    )
    benchmark.pedantic(Resolver, (tmp_path,), rounds=9)
    each = benchmark.stats.stats.min / length * 1e6
    row(
        "Opening a Case", f"{length:,} entries", f"{each:.2f} µs an entry", "under 10 µs", each < 10
    )
