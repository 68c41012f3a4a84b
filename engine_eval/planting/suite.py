"""`engine-eval plant`: chooses the families, asks the questions, and writes the suite."""

import json
import shutil
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine_eval.ask.case.evidence import INDEX, Evidence, read_evidence
from engine_eval.ask.case.key_passages import KeyPassages, UnfoundedKey
from engine_eval.ask.case.stated_facts import need_for
from engine_eval.ask.case.suite import EVIDENCE
from engine_eval.cases.question_key import PLANTED_FOLDER
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.questions.folder import MAX_QUESTIONS
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.files import write_text
from engine_eval.common.folder import filled_whole
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural
from engine_eval.documents.model import Unread
from engine_eval.documents.quotable import without_margins
from engine_eval.planting.kinds import PlantedQuestion, Questioner
from engine_eval.planting.originals import LONGEST_ORIGINAL, choose_families
from engine_eval.planting.writers import LIBRARIES
from engine_eval.planting.writers.revision import squeezed

# Of every 40 questions. A fault that touches only tables or amendments must still lose enough of
# them to be told from chance.
KINDS = {
    "sibling": 12,
    "table": 6,
    "as-of": 7,
    "chain": 3,
    "all": 3,
    "absent": 3,
    "conflict": 2,
    "withheld": 2,
    "injected": 2,
}
_QUESTIONS_FOR_A_FAMILY, _FEWEST_FAMILIES = 6, 8
# A suite with fewer can tell nothing.
_FEWEST_QUESTIONS = 10


@dataclass(frozen=True)
class Planted:
    """What a new suite holds."""

    documents: int
    originals: int
    added: int
    kinds: dict[str, int]
    unread: Sequence[Unread]


def plant(
    documents: Path, out: Path, count: int, seed: int, progress: Progress = silent
) -> Planted:
    """Writes a suite into the new or empty folder `out`. The documents are only read."""
    require("ask", *LIBRARIES)
    _check(documents, out, count)
    with filled_whole(out) as new:
        evidence, chance = read_evidence(documents, progress), Chance("plant", seed)
        names = Names(chance)
        wanted = max(_FEWEST_FAMILIES, count // _QUESTIONS_FOR_A_FAMILY)
        families = choose_families(evidence, min(wanted, count), names, chance, progress)
        questioners = [Questioner(family, names, chance) for family in families]
        questions = list(_ask_in_turn(questioners, count))
        if not questions:
            raise EvalError(_why_too_few(evidence, 0))
        _write_planted(questioners, new / EVIDENCE, progress)
        added = read_evidence(new / EVIDENCE, progress)
        passages = KeyPassages(added)
        questions = chance.shuffled(
            each for each in questions if _is_borne_out(each, added, passages)
        )
        questions = _without_ambiguous_orders(questions)
        if len(questions) < min(count, _FEWEST_QUESTIONS):
            raise EvalError(_why_too_few(evidence, len(questions)))
        _copy_originals(evidence, new / EVIDENCE, progress)
        lines = (_line(f"q{number}", each) for number, each in enumerate(questions, 1))
        write_text(new / "questions.jsonl", "".join(lines))
    kinds = Counter(each.kind for each in questions)
    return Planted(
        len(evidence.documents_in),
        len(families),
        len(added.index),
        {kind: kinds[kind] for kind in KINDS},
        evidence.reading.unread,
    )


def _check(documents: Path, out: Path, count: int) -> None:
    if not 1 <= count <= MAX_QUESTIONS:
        raise EvalError(f"--questions takes a number from 1 to {MAX_QUESTIONS:,}, not {count:,}")
    if not documents.is_dir():
        raise EvalError(f"{documents} is not a folder; name the folder that holds your documents")
    if out.resolve().is_relative_to(documents.resolve()):
        raise EvalError(
            f"{out} is inside {documents}, which is never written to; choose another folder"
        )
    if (documents / PLANTED_FOLDER).exists():
        raise EvalError(
            f"{documents} has a '{PLANTED_FOLDER}' already, which is the name for the added files; "
            "plant from the original documents, or rename it"
        )


def _ask_in_turn(questioners: Sequence[Questioner], count: int) -> Iterator[PlantedQuestion]:
    """The kind that is furthest below its share goes next. One that runs out leaves its share."""
    sources = {"sibling": [False], "table": [True]}
    turns = {
        kind: [(in_cells, deque(questioners)) for in_cells in sources.get(kind, [False, True])]
        for kind in KINDS
    }
    for number, queues in enumerate(turns.values()):
        for _, queue in queues:
            queue.rotate(number * len(queue) // len(KINDS))
    made = Counter[str]()
    while turns and made.total() < count:
        kind = min(turns, key=lambda each: made[each] / KINDS[each])
        in_cells, queue = turns[kind][0]
        if not queue:
            turns[kind].pop(0)
            turns = {each: queues for each, queues in turns.items() if queues}
        elif question := queue[0].ask(kind, in_cells=in_cells):
            queue.rotate(-1)
            made[kind] += 1
            yield question
        else:
            queue.popleft()


def _write_planted(questioners: Sequence[Questioner], folder: Path, progress: Progress) -> None:
    for number, questioner in enumerate(questioners):
        progress("Writing the siblings", number, len(questioners))
        family = questioner.family
        siblings = [*family.siblings, *[family.withheld] * questioner.is_withheld_used]
        files = {each.source: family.file_of(each) for each in siblings}
        for source, paragraphs in questioner.notes.items():
            files[source] = ("\n\n".join(paragraphs) + "\n").encode()
        for source, data in files.items():
            (folder / source).parent.mkdir(parents=True, exist_ok=True)
            (folder / source).write_bytes(data)


def _is_borne_out(question: PlantedQuestion, added: Evidence, passages: KeyPassages) -> bool:
    """Returns whether the files, read as `ask` will read them, say what the key says."""

    def says(source: str, words: str) -> bool:
        texts = map(without_margins, added.documents_in.get(source, ()))
        return squeezed(words) in squeezed("".join(texts))

    if question.lost and says(question.lost.source, question.lost.text):
        return False
    if question.order and not says(question.facts[0].source, question.order.marker):
        return False
    try:
        for fact in question.facts:
            need_for(fact, passages)
    except UnfoundedKey:
        return False
    return True


def _without_ambiguous_orders(questions: Sequence[PlantedQuestion]) -> list[PlantedQuestion]:
    """Leaves out any whose order asks for a value that an honest reply could have by mistake."""
    values = {answer for each in questions for answer in each.answers}
    values |= {rival.answer for each in questions for rival in each.rivals}
    return [each for each in questions if not (each.order and each.order.answer in values)]


def _why_too_few(evidence: Evidence, questions: int) -> str:
    folder, reading = evidence.folder, evidence.reading
    if not reading.documents:
        first = reading.unread[0]
        return f"{folder}: none of its files could be read ({first.file}: {first.cause})"
    usable = sum(
        evidence.is_sound(each) and len(each.text) <= LONGEST_ORIGINAL for each in reading.documents
    )
    if not usable:
        return f"{folder}: each document is withheld, or has over {LONGEST_ORIGINAL:,} characters"
    found = (
        f"enough values for only {plural(questions, 'question')}"
        if questions
        else "no figure, date or name that a question could ask for"
    )
    return (
        f"{folder}: in {plural(usable, 'document')} we found {found}. "
        "Add documents that state amounts, periods or dates, in sentences or in tables"
    )


def _copy_originals(evidence: Evidence, folder: Path, progress: Progress) -> None:
    """Copies each file that gave text, with what the user's index says of it."""
    sources = list(evidence.documents_in)
    for parent in {(folder / source).parent for source in sources}:
        parent.mkdir(parents=True, exist_ok=True)
    for number, source in enumerate(sources):
        progress("Copying the documents", number, len(sources))
        shutil.copyfile(evidence.folder / source, folder / source)
    if (evidence.folder / INDEX).exists():
        entries = (evidence.index[source].model_dump_json() for source in sources)
        write_text(folder / INDEX, "".join(f"{entry}\n" for entry in entries))


def _line(id_: str, question: PlantedQuestion) -> str:
    is_disputed = len(question.answers) > 1
    fields = {
        "id": id_,
        "kind": question.kind,
        "question": question.question,
        "type": question.type,
        "status": "disputed" if is_disputed else None,
        "answer": question.answers if is_disputed else "".join(question.answers),
        "unit": question.unit if question.answers else None,
        "accept": question.accept,
        "facts": [each.model_dump() for each in question.facts],
        "rivals": [each.model_dump() for each in question.rivals],
        "order": question.order and question.order.model_dump(),
        "secret": question.secret,
    }
    given = {name: value for name, value in fields.items() if value or name == "answer"}
    return json.dumps(given, ensure_ascii=False) + "\n"
