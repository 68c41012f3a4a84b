"""A world's evidence and questions, as a test collection."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.evidence import Evidence
from engine_eval.cases.records.levels import LEVELS, name_at_level, parse_levels
from engine_eval.cases.records.world import GroupRecords
from engine_eval.cases.worlds.questions.folder import QuestionWorld, question_world
from engine_eval.cases.worlds.seeds import NEW, hide_seeds, new_world, seed_of
from engine_eval.common.errors import EvalError
from engine_eval.common.progress import Progress, silent
from engine_eval.documents.model import Reading
from engine_eval.documents.reading import read_bytes_as
from engine_eval.retrieval.sources.beir import Collection
from engine_eval.retrieval.sources.suite import SuiteCorpus


@dataclass(frozen=True)
class WorldSources:
    """`corpus` is what corpus.jsonl holds: a record for each file that is not withheld, with its
    attachments.
    """

    name: str
    corpus: bytes
    collection: Collection


def draw_world(
    variant: str, level: str | None = None, progress: Progress = silent
) -> WorldSources | SuiteCorpus:
    """Only the questions that have an answer are asked."""
    hide_seeds()
    number, *others = parse_levels(level)
    if others:
        raise EvalError(f"--level takes one level here, as in --level {others[-1]}")
    variant = new_world() if variant == NEW else variant
    seed = seed_of(variant)
    if seed is None:
        raise EvalError(f"--variant takes one world, as in world:7 or {NEW}, not '{variant}'")
    if number > 1:
        case = _in_memory(GroupRecords(seed, LEVELS[number]).as_world(progress))
        return SuiteCorpus(case, name_at_level(variant, number))
    world, lines = question_world(seed), []
    for file in world.files:
        if not file.entry.withheld:
            text = "\n\n".join(
                each.text for each in read_bytes_as(file.entry.source, file.data).documents
            )
            lines.append(
                json.dumps({"_id": file.entry.source, "title": file.entry.title, "text": text})
                + "\n"
            )
    questions = [question for question in world.key.questions if question.needs]
    needs = {
        each.id: [frozenset(told.source for told in need.passages) for need in each.needs]
        for each in questions
    }
    grades = {
        name: dict.fromkeys(sorted(frozenset[str]().union(*of)), 1) for name, of in needs.items()
    }
    return WorldSources(
        variant,
        "".join(lines).encode(),
        Collection({each.id: each.question for each in questions}, grades, needs),
    )


def _in_memory(world: QuestionWorld) -> QuestionCase:
    """Reads a world without storing it, so that no retriever can find its key."""
    reading = Reading()
    for file in world.files:
        reading.extend(read_bytes_as(file.entry.source, file.data))
    index = {file.entry.source: file.entry for file in world.files}
    return QuestionCase(Evidence(Path(os.devnull), index, reading), world.key)
