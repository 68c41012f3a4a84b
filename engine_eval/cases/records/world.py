"""Makes the files and the key of a world above level 1."""

from datetime import date

from engine_eval.cases.question_key import (
    WITHHELD_FOLDER,
    WITHHELD_TITLE,
    IndexEntry,
    KeyedQuestion,
    KeyPassage,
    Need,
    QuestionKey,
)
from engine_eval.cases.records import GENERATOR
from engine_eval.cases.records.cast import Cast
from engine_eval.cases.records.correspondence import Correspondence
from engine_eval.cases.records.facts import RecordFact
from engine_eval.cases.records.files import file_bytes
from engine_eval.cases.records.filings import Filings
from engine_eval.cases.records.history import History
from engine_eval.cases.records.levels import WorldLevel
from engine_eval.cases.records.papers import Cabinet, Paper
from engine_eval.cases.records.questions import ProvenQuestion, QuestionDrawer
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.questions.files import File
from engine_eval.cases.worlds.questions.folder import DEFAULT_QUESTIONS, QuestionWorld, question_ids
from engine_eval.common.extras import require
from engine_eval.common.progress import Progress, silent
from engine_eval.profile.record import World


class GroupRecords:
    """A history, the papers that tell it, and questions about it.

    The papers are the same for any number of questions.
    """

    def __init__(self, seed: int, level: WorldLevel, questions: int | None = None) -> None:
        self.history = history = History(Cast(level, Chance("records", level.number, seed)))
        cabinet = Cabinet(history.cast)
        Filings(history, cabinet).write()
        mail = Correspondence(history, cabinet)
        mail.write()
        self.papers = sorted(cabinet.papers, key=lambda paper: paper.source)
        drawer = QuestionDrawer(history, Chance("questions on records", level.number, seed))
        self.questions = drawer.draw(questions or DEFAULT_QUESTIONS)
        self.key = QuestionKey(
            world=World(seed=seed, generator=GENERATOR),
            questions=list(map(_keyed, question_ids(len(self.questions)), self.questions)),
            names=history.cast.known,
            orders=mail.orders,
            secrets=mail.secrets,
        )

    def as_world(self, progress: Progress = silent) -> QuestionWorld:
        """Writes each paper in its format."""
        require("ask", "docx", "openpyxl", "reportlab")
        files = []
        for number, paper in enumerate(self.papers):
            progress("Writing the world", number, len(self.papers))
            files.append(File(_entry(paper), file_bytes(paper)))
        return QuestionWorld(files, self.key)


def _entry(paper: Paper) -> IndexEntry:
    folder = paper.source.partition("/")[0]
    fields = {
        "source": paper.source,
        "title": WITHHELD_TITLE if folder == WITHHELD_FOLDER else paper.title,
        "withheld": folder == WITHHELD_FOLDER,
        "class": "ai-origin" if folder == "digests" else None,
    }
    return IndexEntry.model_validate(fields)


def _keyed(id: str, question: ProvenQuestion) -> KeyedQuestion:
    proof, has_an_answer = question.proof, not question.is_unanswerable
    answers = proof.answer if isinstance(proof.answer, list) else [proof.answer]
    needs = list(map(_need, proof.needs)) if has_an_answer else []
    return KeyedQuestion(
        id=id,
        question=question.text,
        type=question.type,
        kind=question.kind,
        status="answered" if has_an_answer else "unknown",
        answers=list(map(_canonical, answers)) if has_an_answer else [],
        unit="pound" if question.type == "number" else None,
        needs=needs,
        background=sorted(proof.files() - {need.passages[0].source for need in needs}),
    )


def _canonical(answer: object) -> str:
    return answer.isoformat() if isinstance(answer, date) else str(answer)


def _need(fact: RecordFact) -> Need:
    passages = [KeyPassage(**mention._asdict()) for mention in fact.mentions]
    return Need(passages=passages, also="source" if fact.relation == "purchase" else "nothing")
