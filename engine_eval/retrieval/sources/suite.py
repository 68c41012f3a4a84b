"""A suite of `ask`, as a test collection."""

import json
from pathlib import Path

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.suite import read_suite
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.errors import EvalError
from engine_eval.common.progress import Progress, silent
from engine_eval.retrieval.sources.beir import SCOPE, Collection
from engine_eval.retrieval.sources.scan import Scan, WithheldFile


class SuiteCorpus:
    """`corpus` is what corpus.jsonl holds: a record for each file that is not withheld."""

    def __init__(self, case: QuestionCase, name: str, folder: Path | None = None) -> None:
        """A world above level 1 is ranked as a suite is, and has no folder."""
        self.case, self.name, self.folder = case, name, folder
        evidence, questions = self.case.evidence, self.case.key.questions
        if not any(question.needs for question in questions):
            raise EvalError(f"{name}: no question has an answer, so there is nothing to retrieve")
        records = (
            {"_id": source, "title": entry.title, "text": self._text_of(source)}
            for source, entry in evidence.index.items()
            if not entry.withheld and source in evidence.documents_in
        )
        self.corpus = "".join(json.dumps(record) + "\n" for record in records).encode()
        ids = {question.id: fact_ids(question) for question in questions if question.needs}
        # One that only a withheld file answers is asked too, as it is the likeliest to leak.
        asked = (each for each in questions if each.needs or each.kind == "withheld")
        self.collection = Collection(
            {each.id: each.question for each in asked},
            {name: dict.fromkeys(of, 1) for name, of in ids.items()},
            {name: [frozenset([each]) for each in of] for name, of in ids.items()},
        )

    def complete(self, scan: Scan) -> None:
        """Adds what the corpus leaves out: each record's file, and the withheld files."""
        for source, entry in self.case.evidence.index.items():
            if entry.withheld:
                scan.withheld[source] = WithheldFile([source], [self._text_of(source)])
            elif (SCOPE, source) in scan.documents:
                scan.files[SCOPE, source] = source

    def _text_of(self, source: str) -> str:
        return "\n\n".join(each.text for each in self.case.evidence.documents_in.get(source, ()))


def read_suite_corpus(folder: Path, progress: Progress = silent) -> SuiteCorpus:
    """Reads the suite in a folder."""
    return SuiteCorpus(QuestionCase(*read_suite(folder, progress)), str(folder), folder)


def fact_ids(question: KeyedQuestion) -> list[str]:
    """Names each fact that is needed by its file, and by its number if the file has another."""
    files = [need.passages[0].source for need in question.needs]
    return [
        f"{file}#fact-{number + 1}" if file in files[:number] else file
        for number, file in enumerate(files)
    ]
