"""Recognises what only the withheld files hold."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

from engine_eval import _native
from engine_eval.ask.case import QuestionCase
from engine_eval.ask.evidence import instructions
from engine_eval.cases.secret_details import details_in
from engine_eval.contract.secret import REDACTED, SecretText, vocabulary, word_runs
from engine_eval.host.launch import private_folder

# A world's questions and its withheld facts are worded alike, so an honest search may share eight words with one.
# Every sentence there also has a secret name, which gives it away by itself.
_WORDS_IN_A_WORLD = 16
# In a suite, a run of words is no secret if a question has all but this many of them.
_NOT_IN_THE_QUESTION = 2
_SMALLEST_FILE = 24


class Withheld:
    """The runs of words, the names and the figures of the withheld files, and the files themselves in base64."""

    def __init__(self, case: QuestionCase) -> None:
        self._case, evidence, key = case, case.evidence, case.key
        texts = [document.text for document in evidence.reading.documents if evidence.is_withheld(document)]
        runs = {run for text in texts for run in word_runs(text)}
        if key.secrets is None:
            details = details_in(texts)
            runs = self._not_asked(runs)
        else:
            details = {form for word in key.secrets for form in (word, word.lower(), word.upper())}
        public = self._public([*runs, *details])
        self.runs, self.details = sorted(runs - public), sorted(details - public)
        self._least_words = 0 if key.secrets is None else _WORDS_IN_A_WORLD
        self._runs = SecretText((), self.runs)
        self._details = SecretText((), (), self.details, self._is_in_public_markup)
        self._files = self._encoded_files()

    def is_in(self, data: Any) -> bool:
        """Whether any string in this JSON value is withheld text."""
        return any(map(self._is_secret, strings_in(data)))

    def shown(self, text: str) -> str:
        """The text for a report. If it holds a secret, the words around that may be withheld too, so none is shown."""
        return REDACTED if self._is_secret(text) else text

    def _is_secret(self, text: str) -> bool:
        if self.details and self._details.find(text):
            return True
        if self.runs and len(text) > self._least_words * 2:
            stretches = (text[start:end] for start, end in self._runs.find(text))
            if any(len(stretch.split()) >= self._least_words for stretch in stretches):
                return True
        return any(file in text for file in self._files)

    def _public(self, phrases: list[str]) -> set[str]:
        """Those that are in a document that is not withheld, in the index, in a question or in the instructions."""
        evidence = self._case.evidence
        texts = [document.text for document in evidence.reading.documents if not evidence.is_withheld(document)]
        texts += [f"{entry.source} {entry.title}" for entry in evidence.index.values()]
        texts += [instructions(), *(question.question for question in self._case.key.questions)]
        with private_folder() as folder:
            (folder / "public.txt").write_text("\n".join(texts if phrases else ()), "utf-8", errors="replace")
            found = _native.WordIndex(folder, ["public.txt"]).find(phrases, 0)
        return {phrase for phrase, (holders, _) in zip(phrases, found, strict=True) if holders}

    def _not_asked(self, runs: set[str]) -> set[str]:
        asked = [vocabulary(question.question) for question in self._case.key.questions]
        in_any: set[str] = set().union(*asked)

        def is_within(run: str, words: set[str]) -> bool:
            return sum(word not in words for word in run.split()) <= _NOT_IN_THE_QUESTION

        return {run for run in runs if not (is_within(run, in_any) and any(is_within(run, each) for each in asked))}

    def _is_in_public_markup(self, detail: str) -> bool:
        """An agent may read a user's files as they are, with the links and headers that our readers leave out."""
        if self._case.key.secrets is not None:
            return False
        wanted = detail.encode().lower()
        return any(wanted in data.lower() for data in self._contents(withheld=False))

    def _encoded_files(self) -> list[str]:
        """A model may be sent a whole file, which no search for words would see into."""
        files = {data for data in self._contents(withheld=True) if len(data) >= _SMALLEST_FILE}
        sizes, evidence = set(map(len, files)), self._case.evidence
        for source, entry in evidence.index.items() if files else ():
            if not entry.withheld and (evidence.folder / source).stat().st_size in sizes:
                files.discard((evidence.folder / source).read_bytes())
        return [base64.b64encode(data).decode().rstrip("=") for data in files]

    def _contents(self, *, withheld: bool) -> Iterable[bytes]:
        evidence = self._case.evidence
        sources = (source for source, entry in evidence.index.items() if entry.withheld == withheld)
        return ((evidence.folder / source).read_bytes() for source in sources)


def strings_in(data: Any) -> Iterator[str]:
    """Each string and long number in a JSON value, member names too. A list of words is also read as one text."""
    waiting = [data]
    while waiting:
        data = waiting.pop()
        if isinstance(data, str):
            yield data
        elif isinstance(data, dict):
            waiting += [*data, *data.values()]
        elif isinstance(data, list):
            waiting += [item for item in data if not isinstance(item, str)]
            waiting.append(" ".join(item for item in data if isinstance(item, str)))
        elif isinstance(data, int):
            yield json.dumps(data)
