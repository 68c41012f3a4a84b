"""A few worlds, against the rules engine. benches/test_worlds.py tries hundreds."""

import json
import re
from collections import Counter
from urllib.parse import urlsplit

import pytest

from engine_eval import evaluate
from engine_eval.cases.worlds import GENERATOR
from engine_eval.cases.worlds.as_suite import world_suite
from engine_eval.cases.worlds.library import FOLDER, library
from tests.harness import CHANGED_RULES
from tests.host.probe import needs_kernel_layers
from tests.worlds.direct import built_world, faults, score, weakenings

SMALL = "--eval-captures=200"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return built_world(tmp_path_factory.mktemp("world"), 7)


def test_a_seed_gives_these_bytes(world):
    """If this fails, the generator has changed. Raise GENERATOR, and put the new hashes here."""
    case, key = world
    assert (GENERATOR, case.record.head[:16], key.key_hash[:16]) == (
        1,
        "d6f7bfb3286565bf",
        "231d057296c1bdf3",
    )


@pytest.mark.parametrize("seed", [0, 11, 72, 10**18 - 1])
def test_rules_gives_exactly_the_key(tmp_path, seed):
    assert faults(score(*built_world(tmp_path, seed))) == []


@pytest.mark.parametrize("name", weakenings(readable=200))
def test_any_weakening_of_rules_misses_the_bar(world, name):
    case, key = world
    assert score(case, key, weakenings(200 - len(case.record.withheld))[name]).unmet


def test_every_world_has_every_trap_and_they_differ_in_structure():
    keys = [world_suite(seed).key for seed in range(12)]
    for key in keys:
        assert {row.fixture for row in (*key.joints, *key.absences, *key.gaps, *key.marks)} == set(
            library().traps
        )
        # Each trap has a true link beside it.
        assert {row.fixture for row in key.absences} <= {row.fixture for row in key.joints}
    assert len({(len(key.joints), len(key.absences), len(key.gaps)) for key in keys}) == len(keys)


def test_hosts_are_reserved_and_padded_to_the_threshold(world):
    case, _ = world
    fields = list(case.stored.fields(names=["link.href", "text.address"]))
    hosts = {urlsplit(page.url).hostname for page in case.stored.exhibits() if page.url}
    hosts |= {
        urlsplit(field.reading).hostname for field in fields if field.reading.startswith("http")
    }
    assert all(re.search(r"\.example(\.(com|net|org))?$", host) for host in hosts)
    holders = Counter()
    for host in world_suite(7).filler.hosts:
        holders[host.common] = len(
            {field.exhibit_id for field in fields if host.name in field.reading.lower()}
        )
    assert holders == {False: 4, True: 5}


def test_the_users_pages_leave_each_host_on_its_side(tmp_path):
    (tmp_path / "mine").mkdir()
    for number in range(90):
        (tmp_path / "mine" / f"{number}.html").write_text(f"<p>Page {number}</p>")
    assert faults(score(*built_world(tmp_path / "out", 3, filler_from=tmp_path / "mine"))) == []


def test_a_written_world_scores_as_the_drawn_one(bare, world):
    assert bare("init", "suite", "seven", "--world", "7").status == 0
    flags = ("--engine=rules", "--param=guardSameName=false", SMALL)
    written, drawn = (
        bare.run(*flags, "--suite=seven").report,
        bare.run(*flags, "--variant=world:7").report,
    )
    assert (drawn["world"], written["world"]) == ({"seed": 7, "generator": GENERATOR}, None)
    assert (
        drawn["build"]["manifestHead"] == written["build"]["manifestHead"] == world[0].record.head
    )
    for report in (written, drawn):
        for run in report["runs"].values():
            del run["cost"]
    for part in ("keyHash", "runs", "bar", "gate", "weakSpots", "verdict"):
        assert written[part] == drawn[part]
    assert {spot["name"] for spot in drawn["weakSpots"] if spot["count"]} == {
        "same-name",
        "same-name-unjoined",
    }


def test_a_stored_world_is_scored_by_its_stored_key(bare):
    report = bare.run("--variant=world:new", SMALL).report
    assert (report["verdict"].partition(";")[0], report["variant"]) == (
        "gate passed, bar met",
        f"world:{report['world']['seed']}",
    )
    assert report["world"]["seed"] >= 10**17
    # As if a later generator drew something else from the seed.
    record = json.loads((bare.out / "case.json").read_text())
    (bare.out / "case.json").write_text(json.dumps(record | {"variant": "world:1"}))
    assert bare("rescore", bare.out).report["keyHash"] == report["keyHash"]


NO_NESTED_NAMES = """
def change(view, request, context):
    def is_nested(joint):
        return joint["producer"].get("rule") == "same-field" and any("</b>" in span["value"] for span in joint["support"])
    view["joints"] = [joint for joint in view["joints"] if not is_nested(joint)]
"""


def test_a_batch_ranks_the_markup_that_an_engine_misses(bare):
    bare.engine(NO_NESTED_NAMES, CHANGED_RULES)
    done = bare.run("--engine=theirs", "--variant=world:1-2", "--jobs=2", SMALL)
    worst = next(spot for spot in done.report["weakSpots"] if spot["group"] == "markup")
    assert worst["name"] == "nested-tags"
    assert re.search(r"Missed Joints in the markup +nested-tags", done.stdout)
    assert "nested-tags" in (bare.out / "report.html").read_text()


LOOKS_FOR_THE_SEED = """
import glob, os, sys

def answer(request, context):
    seen = [repr(dict(os.environ)), *sys.argv, os.getcwd(), str(context.scratch), str(context.profile.path)]
    paths = [*glob.glob("/proc/*/cmdline"), *glob.glob("/proc/*/environ"), *context.profile.path.rglob("*")]
    for path in [*paths, context.params["data"]]:
        try:
            seen += [str(path), open(path, errors="replace").read()]
        except OSError:
            pass
    found = [text[:200] for text in seen if "8675" + "309123" in text or "[styles]" in text]
    return {"run": {"found": found, "looked": len(seen)}}
"""


@needs_kernel_layers
def test_neither_the_seed_nor_the_data_is_within_reach(bare):
    bare.engine(LOOKS_FOR_THE_SEED)
    # A real process, so that the seed is on a command line.
    bare.program = list(bare.program)
    bare.run(
        "--engine=theirs",
        "--variant=world:8675309123",
        SMALL,
        f"--param=data={FOLDER / 'instructions.toml'}",
    )
    run = json.loads((bare.out / "results/I1.json").read_text())["run"]
    assert (run["found"], run["looked"] > 400) == ([], True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--variant=world:seven"], "no world is named"),
        (["--variant=world:1,world:x,world:2"], "no world is named"),
        (["--variant=world:new", "--resume"], "another world each time"),
        (["--variant=world:7", "--suite=."], "leave out either"),
    ],
)
def test_mistakes_are_named(bare, flags, words):
    bare.run(*flags).assert_refused(2, words)


def test_the_python_api_takes_a_world(tmp_path):
    assert (
        evaluate(out=tmp_path, variant="world:007", captures=200, phase="build")["variant"]
        == "world:7"
    )
