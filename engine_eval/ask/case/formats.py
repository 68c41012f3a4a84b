"""Limits a world to the kinds of file that a system can take."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from engine_eval.cases.worlds.questions.folder import QuestionWorld
from engine_eval.common.errors import EvalError
from engine_eval.documents.reading import read_bytes_as

# A file of any other kind is written in the first of these that is allowed.
_STAND_INS = ("txt", "md", "html")


def parse_formats(given: str | Sequence[str] | None) -> list[str] | None:
    """Returns the extensions in a list such as `pdf, .DOCX, txt`, or None if there are none."""
    text = given if isinstance(given, str) else ",".join(given or ())
    formats = sorted(set(re.findall(r"[a-z0-9]+", text.lower())))
    if formats and set(_STAND_INS).isdisjoint(formats):
        raise EvalError(
            "--formats needs txt, md or html, to stand in for the kinds that it leaves out"
        )
    return formats or None


def in_formats(world: QuestionWorld, formats: Sequence[str]) -> QuestionWorld:
    """Returns the world with each file of another kind replaced by its text."""
    stand_in = next(each for each in _STAND_INS if each in formats)
    files, renamed = [], {}
    for file in world.files:
        path = PurePosixPath(file.entry.source)
        if path.suffix[1:] not in formats:
            documents = read_bytes_as(str(path), file.data).documents
            text = "\n\n".join(document.text for document in documents)
            if stand_in == "html":
                text = f'<meta charset="utf-8"><pre>{html.escape(text)}</pre>'
            renamed[str(path)] = source = str(path.with_suffix(f".{stand_in}"))
            entry = file.entry.model_copy(update={"source": source})
            file = replace(file, entry=entry, data=text.encode())
        files.append(file)
    key = world.key.model_copy(deep=True)
    for need in (need for question in key.questions for need in question.needs):
        for passage in need.passages:
            passage.source = renamed.get(passage.source, passage.source)
    for question in key.questions:
        question.background = [renamed.get(each, each) for each in question.background]
    return replace(world, files=files, key=key)
