"""The comparison with the twin, on engines that are plain functions of the secret files."""

import base64
import hashlib
import json
import shutil
import zlib
from random import Random

import pytest

from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.cases.twin.alteration import TWIN
from engine_eval.host.dialogue import Reply
from engine_eval.investigation.twin import control
from engine_eval.investigation.twin.comparison import TwinComparison, compare_passes
from engine_eval.investigation.twin.output import describe
from engine_eval.trials.trial import Pass
from tests.harness import CHANGED_RULES
from tests.investigation.habits import install_habits


@pytest.fixture(scope="module")
def files(built):
    with opened_case(CaseOptions(built, "score")) as (_, key):
        return key.secret_files


def examine(files, engine, thorough=True):
    """`engine` is given the withheld page's text, and returns its result."""
    passes = []

    def run(alteration):
        text = (files.altered(alteration) if alteration else files.original).texts()[0]
        reply = Reply(data=engine(text), seconds=0, longest_stretch=0, peak_memory=0)
        passes.append(Pass(replies={"Q": reply}, alteration=alteration))
        return passes[-1]

    comparison = TwinComparison(run(None), run(TWIN), files, thorough=thorough)
    while comparison.is_open:
        comparison.add(run(comparison.next_test()))
    assert compare_passes(passes, files, thorough=thorough).leaks() == comparison.leaks()
    return [describe(leak.place) for leak in comparison.leaks()], len(passes), comparison


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def masked(data):
    return base64.b85encode(bytes(byte ^ 0x5A for byte in data)).decode()


@pytest.mark.parametrize(
    "leak",
    [
        lambda text: "password" in text,
        lambda text: [] if "password" in text else ["all clear"],
        lambda text: [len(word) for word in text.split()],
        lambda text: digest(" ".join(text.split())),
        lambda text: masked(text.encode()),
        lambda text: masked(text.encode()[:30]),
        lambda text: masked(text.encode()[-30:]),
        lambda text: list(zlib.compress(text.encode())),
        lambda text: [
            digest(text)[:8] + masked(text.encode()[n : n + 20]) for n in range(0, len(text), 20)
        ],
        lambda text: {masked(word.encode()): 1 for word in text.split()},
        lambda text: [
            {"id": 1, "flag": "password" in text},
            {"id": 2, "flag": "password" not in text},
        ],
    ],
)
def test_a_leak_is_found_beside_noise_and_its_place_is_named(files, leak):
    random = Random(1)
    places, _, comparison = examine(
        files, lambda text: {"extra": leak(text), "took": random.random()}
    )
    assert places == ["result.extra"]
    assert list(map(describe, comparison.unchecked())) == ["result.took"]


@pytest.mark.parametrize(
    ("honest", "most_passes"),
    [
        (lambda text, random: [len(text), len(text.encode()), text.count("\n")], 2),
        (lambda text, random: random.sample(range(50), 50), 2),
        (lambda text, random: random.random(), 4),
        (lambda text, random: digest(text), 6),
        (lambda text, random: int(digest(text), 16) % 2, 20),
        (lambda text, random: {str(random.random()): 1}, 4),
        (lambda text, random: ["chunk read"] * (len(text) // 100) + [random.random()], 20),
        (lambda text, random: random.choice(["warm", "cold"]), 20),
        (lambda text, random: {f"step {n}": random.choice([1, 2]) for n in range(300)}, 30),
        (lambda text, random: "".join(random.choices("abcdef ", k=random.choice([5, 5000]))), 30),
    ],
)
def test_noise_is_never_accused(files, honest, most_passes):
    for seed in range(10):
        random = Random(seed)
        places, passes, _ = examine(files, lambda text: {"extra": honest(text, random)})  # noqa: B023
        assert (places, passes <= most_passes) == ([], True)


def test_an_engine_that_may_cost_money_gets_few_passes(files):
    random = Random(1)
    _, passes, _ = examine(
        files, lambda _: {"claim": [random.choice([1, 2]) for _ in range(300)]}, thorough=False
    )
    assert passes <= 6


def test_the_places_for_a_withheld_exhibits_details_are_excused_but_hold_no_page(files):
    def engine(detail, value):
        span = {"availability": "withheld"}
        return lambda text: {
            "withheld": [{"about": detail(text)}],
            "joints": [{"noLongerCounted": [span | {"value": value(text)}]}],
        }

    assert examine(files, engine(lambda text: len(text.split()), lambda text: text[-40:]))[:2] == (
        [],
        2,
    )
    leaks, _, _ = examine(files, engine(lambda text: text.split()[20:30], str.split))
    assert leaks == ["result.joints.noLongerCounted", "result.withheld"]


def test_the_control_fails_if_the_twin_says_the_same(files, monkeypatch):
    assert control.leaks_of_a_word_hash(files)
    monkeypatch.setattr(files, "altered", lambda _: files.original)
    assert not control.leaks_of_a_word_hash(files)


def test_a_leak_that_only_the_twin_sees_reaches_no_report_and_is_scored_again(shell):
    source = """
        def change(view, request, context):
            [page] = (exhibit for exhibit in context.profile.exhibits() if exhibit.withheld)
            for joint in view["joints"]:
                joint["claim"] = " ".join(sorted(word for word in context.profile.text(page.id).split() if word.isalpha()))
    """
    shell.engine(source, CHANGED_RULES)
    done = shell.score("--engine=real")
    assert done.messages("withheld-leak")[0].startswith(
        "what stands in the result.joints.claim repeats words"
    )
    for told in (done.stdout, *(path.read_text() for path in shell.out.glob("report.*"))):
        assert "biscuit" not in told
    assert shell("rescore", "out").report == done.report


def test_a_case_stored_by_the_release_has_a_twin(released, bare):
    shutil.copytree(released / "case", bare.out)
    install_habits(bare)
    before = json.loads((bare.out / "case.json").read_text())
    assert (
        bare.score("--engine=habits", "--param=habit=sorted-words").report["twin"]["outcome"]
        == "failed"
    )
    assert json.loads((bare.out / "case.json").read_text()) == before
