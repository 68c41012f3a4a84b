"""Whether a planted suite tells a spoilt pipeline from a sound one, and what planting costs.

docs/plant.md gives the results. PLANT_CORPUS names a folder of English documents.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from benches import pipelines
from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.ask.case.traits import FROM_A_SIBLING, NOT_THE_PASSAGE
from engine_eval.cli.plant import QUESTIONS
from engine_eval.planting.suite import plant
from engine_eval.reports.changes import Effect
from engine_eval.retrieval.report_model import RetrievalReport
from tests.ask import direct
from tests.planting.documents import contract

CORPUS = Path(os.environ.get("PLANT_CORPUS", "../shared/data/corpus"))
SEEDS = range(1, 1 + int(os.environ.get("PLANT_SEEDS", 10)))
# For each fault, the worst group of misses, or their commonest cause, must be one of these.
SIGNS = {
    "NoTitles": {FROM_A_SIBLING},
    "TinyChunks": {NOT_THE_PASSAGE},
    "TopHitOnly": {"kind all", "kind conflict", "kind as-of"},
    "NoTables": {"kind table"},
    "CutShort": {"length long", "depth end", "depth middle"},
    "NoAmendments": {"kind as-of"},
}
needs_a_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="PLANT_CORPUS names no folder")


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suites")
    for seed in SEEDS:
        plant(CORPUS, folder / str(seed), QUESTIONS, seed)
    return [folder / str(seed) for seed in SEEDS]


def signs_in(misses):
    worst = misses.groups[0]
    return {f"{worst.trait} {worst.value}", next(iter(misses.causes), None)}


def tally(row, command, runs):
    """Each run has the sound report, the spoilt ones by name, and other sound ones."""
    lost, pointed, different, pairs = Counter(), Counter(), 0, 0
    for sound, spoilt, others in runs:
        for name, report in spoilt.items():
            lost[name] += any(each.effect is Effect.LOST for each in report.changes_since(sound))
            was, now = (
                each.misses["search"] if command == "retrieval" else each.misses
                for each in (sound, report)
            )
            pointed[name] += not SIGNS[name].isdisjoint(signs_in(now.new_since(was)))
        for other in others:
            effects = {each.effect for each in other.changes_since(sound)}
            different += not effects.isdisjoint({Effect.LOST, Effect.GAINED})
            pairs += 1
    for name in SIGNS:
        measured = (
            f"a loss in {lost[name]} of {len(SEEDS)}; the misses point at it in {pointed[name]}"
        )
        is_met = min(lost[name], pointed[name]) >= 0.9 * len(SEEDS)
        row(f"{command}: {name}", "Sound", measured, "9 in 10", is_met)
    measured = f"different in {different} of {pairs}"
    row(f"{command}: another sound run", "Sound", measured, "1 in 20", different <= pairs / 20)


@needs_a_corpus
def test_ask_tells_spoilt_pipelines(suites, row):
    def runs_on(suite):
        case = build_case(CaseChoice(variant="suite", suite=str(suite)), suite)
        documents = [
            {"id": each.file, "title": each.title, "text": each.text}
            for each in case.evidence.reading.documents
            if case.evidence.is_sound(each)
        ]

        def report(name, run=0):
            pipeline = getattr(pipelines, name)()
            pipeline.index(documents)
            replies = {
                each.id: pipeline.answer(each.question, each.type, f"{name} {run}")
                for each in case.key.questions
            }
            return direct.report(case, replies)

        sound = report("Sound")
        assert sound.gate.passed, sound.gate.findings
        row(f"ask: Sound on seed {suite.name}", "", str(sound.measures.grounded), "", None)
        return (
            sound,
            {name: report(name) for name in SIGNS},
            [report("Sound", 1), report("OtherSound")],
        )

    tally(row, "ask", map(runs_on, suites))


@needs_a_corpus
def test_retrieval_tells_spoilt_pipelines(suites, row, tmp_path):
    shutil.copy(pipelines.__file__, tmp_path)

    def runs_on(suite):
        def report(name):
            flags = [f"--suite={suite}", f"--retriever=pipelines:{name}", f"--out={name}"]
            command = [sys.executable, "-m", "engine_eval", "retrieval", *flags]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            return RetrievalReport.model_validate_json(
                (tmp_path / name / "report.json").read_text()
            )

        return report("Sound"), {name: report(name) for name in SIGNS}, [report("OtherSound")]

    tally(row, "retrieval", map(runs_on, suites))


def test_ten_times_the_documents(tmp_path, row):
    costs = []
    for count in (3_000, 30_000):
        folder, chance = tmp_path / str(count), random.Random(1)
        for number in range(count):
            path = folder / f"part-{number % 40}" / f"contract-{number}.md"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(contract(number, chance.randint(4, 80)))
        command = [sys.executable, "-m", "engine_eval", "plant", folder, f"--out={folder}-suite"]
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        costs.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
        questions = Path(f"{folder}-suite/questions.jsonl").read_text().splitlines()
        assert (status, len(list(map(json.loads, questions)))) == (0, QUESTIONS)
    (seconds, memory), (more_seconds, more_memory) = costs
    row("plant, 3,000 documents", "", f"{seconds:.1f} s, {memory:.0f} MiB", "60 s", seconds < 60)
    ratios = more_seconds / seconds, more_memory / memory
    measured = "{:.1f}x the time, {:.1f}x the memory".format(*ratios)
    row("plant, 30,000 documents", "3,000", measured, "within 12x", max(ratios) <= 12)
