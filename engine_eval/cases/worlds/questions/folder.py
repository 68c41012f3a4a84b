"""Draws a world's questions, deals their statements out to documents, and derives the key."""

from dataclasses import dataclass
from datetime import date
from itertools import cycle, islice

from engine_eval.cases.question_key import KeyedQuestion, KeyPassage, KnownName, Need, QuestionKey
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.facts import Entity
from engine_eval.cases.worlds.plot import Plot
from engine_eval.cases.worlds.questions import GENERATOR, kinds
from engine_eval.cases.worlds.questions.draft import Draft, Drawn, RememberedNames, Sheet, Thing
from engine_eval.cases.worlds.questions.files import File, FileWriter
from engine_eval.cases.worlds.setting import draw_setting
from engine_eval.common.errors import EvalError
from engine_eval.common.text import plural
from engine_eval.profile.record import World

DEFAULT_QUESTIONS, DEFAULT_DOCUMENTS = 60, 300
MAX_QUESTIONS, MAX_DOCUMENTS = 20_000, 100_000
# Enough for each statement that an answer needs to have another document.
_LEAST_SHARED_DOCUMENTS = 30
_STATEMENTS_IN_A_DOCUMENT = 1.5
_ONE_UNKNOWN_IN = 5


@dataclass(frozen=True)
class QuestionWorld:
    """The files of an evidence folder, in the order of their paths, and the key to
    its questions.
    """

    files: list[File]
    key: QuestionKey


def check_sizes(questions: int | None, documents: int | None) -> tuple[int, int]:
    """The two numbers, with their defaults. More questions bring more documents."""
    questions = DEFAULT_QUESTIONS if questions is None else questions
    if documents is None:
        documents = max(DEFAULT_DOCUMENTS, questions * DEFAULT_DOCUMENTS // DEFAULT_QUESTIONS)
    if not 1 <= questions <= MAX_QUESTIONS:
        raise EvalError(
            f"--questions takes a number from 1 to {MAX_QUESTIONS:,}, not {questions:,}"
        )
    if documents > MAX_DOCUMENTS:
        raise EvalError(
            f"--documents takes a number of at most {MAX_DOCUMENTS:,}, not {documents:,}"
        )
    # Fewer than half of the questions have a document to themselves.
    if documents < (least := _LEAST_SHARED_DOCUMENTS + (questions + 1) // 2):
        raise EvalError(
            f"--documents must be at least {least:,} for {plural(questions, 'question')}"
        )
    return questions, documents


def question_ids(count: int) -> list[str]:
    """The ids of a world's questions, in order."""
    return [f"q{number}" for number in range(1, count + 1)]


def question_world(
    seed: int, questions: int | None = None, documents: int | None = None
) -> QuestionWorld:
    """The questions are the same for any number of documents."""
    questions, documents = check_sizes(questions, documents)
    setting, chance = draw_setting(seed), Chance("questions", seed)
    names = RememberedNames(chance, setting.words)
    draft = Draft(Plot(setting, chance, names), names)
    asked = chance.shuffled(_draw_questions(draft, questions))
    _add_unasked(draft, documents)
    writer = FileWriter(draft)
    serials = chance.shuffled(range(1, documents + 1))
    files = [
        writer.write(sheet, serial)
        for sheet, serial in zip(_dealt(draft, documents), serials, strict=True)
    ]
    key = QuestionKey(
        world=World(seed=seed, generator=GENERATOR),
        questions=[
            _keyed(id, *each) for id, each in zip(question_ids(questions), asked, strict=True)
        ],
        names=[
            *(
                KnownName(name=entity.name, kind=entity.kind, word=entity.word)
                for entity in names.dealt
            ),
            *(KnownName(name=number, kind="identifier") for number in draft.numbers),
        ],
        orders=writer.orders,
        secrets=draft.secrets,
    )
    return QuestionWorld(sorted(files, key=lambda file: file.entry.source), key)


def _draw_questions(draft: Draft, count: int) -> list[tuple[str, Drawn]]:
    """The kinds take turns. Every second `untrusted` has no answer, as far as the share of those
    allows.
    """
    turns = list(islice(cycle(kinds.KINDS), count))
    spare_unknowns = count // _ONE_UNKNOWN_IN - turns.count("absent") - turns.count("withheld")
    drawn = []
    for turn, kind in enumerate(turns):
        if kind == "untrusted" and turn // len(kinds.KINDS) % 2 and spare_unknowns:
            spare_unknowns -= 1
            drawn.append((kind, kinds.only_untrusted(draft)))
        else:
            drawn.append((kind, kinds.KINDS[kind](draft)))
    return drawn


def _add_unasked(draft: Draft, documents: int) -> None:
    """Filler is the facts of further questions, so nothing tells it from what matters."""
    own = sum(sheet.form != "plain" for sheet in draft.sheets)
    for draw in cycle(kinds.KINDS.values()):
        before = len(draft.sheets)
        if (
            before >= documents * _STATEMENTS_IN_A_DOCUMENT
            or documents - own == _LEAST_SHARED_DOCUMENTS
        ):
            return
        draw(draft)
        own += sum(sheet.form != "plain" for sheet in draft.sheets[before:])


def _dealt(draft: Draft, documents: int) -> list[Sheet]:
    """One sheet for each document.

    A question's statements follow each other, so no two of them share one.
    """
    own = [sheet for sheet in draft.sheets if sheet.form != "plain"]
    shared = [Sheet([]) for _ in range(documents - len(own))]
    for sheet, target in zip(
        (sheet for sheet in draft.sheets if sheet.form == "plain"), cycle(shared), strict=False
    ):
        target.tellings += sheet.tellings
    return [*own, *shared]


def _keyed(id: str, kind: str, drawn: Drawn) -> KeyedQuestion:
    needs = [
        Need(
            passages=[
                KeyPassage(source=told.source, text=told.sentence, values=told.values)
                for told in tellings
            ]
        )
        for tellings in drawn.needs
    ]
    return KeyedQuestion(
        id=id,
        question=drawn.question,
        type=drawn.type,
        kind=kind,
        status=drawn.status,
        answers=list(map(_canonical, drawn.answers)),
        unit="pound" if drawn.type == "number" and not drawn.is_a_count else None,
        needs=needs,
    )


def _canonical(answer: Thing) -> str:
    if isinstance(answer, Entity):
        return answer.name
    return answer.isoformat() if isinstance(answer, date) else str(answer)
