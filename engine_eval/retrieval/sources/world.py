"""A world's evidence and questions, as a test collection."""

import json
from dataclasses import dataclass

from engine_eval.cases.worlds.questions.folder import question_world
from engine_eval.cases.worlds.seeds import NEW, hide_seeds, new_world, seed_of
from engine_eval.common.errors import EvalError
from engine_eval.documents.reading import read_bytes_as
from engine_eval.retrieval.sources.beir import Collection


@dataclass(frozen=True)
class World:
    """`corpus` is what corpus.jsonl holds: a record for each file that is not withheld, with its attachments."""

    name: str
    corpus: bytes
    collection: Collection


def draw_world(variant: str) -> World:
    """Only the questions that have an answer are asked."""
    hide_seeds()
    variant = new_world() if variant == NEW else variant
    seed = seed_of(variant)
    if seed is None:
        raise EvalError(f"--variant takes one world, as in world:7 or {NEW}, not '{variant}'")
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
    return World(
        variant,
        "".join(lines).encode(),
        Collection({each.id: each.question for each in questions}, grades, needs),
    )
