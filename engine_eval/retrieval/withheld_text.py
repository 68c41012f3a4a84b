"""Finds the text of a withheld file in what a retriever returned, under whatever id it came."""

import re
from collections.abc import Iterator
from functools import cached_property
from unicodedata import normalize

from engine_eval.retrieval.sources.scan import Scan

_RUN_WORDS = 8
# A shorter file would be met by chance.
_FEWEST_WORDS = 3
# In a script with no spaces, each character counts as a word.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)
_Run = tuple[str, ...]


class WithheldText:
    """A withheld file is known by eight of its words in a row, or all of them, that no open
    document has.
    """

    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    def file_in(self, text: str | None) -> str | None:
        """Returns the path of a withheld file that the text quotes, if there is one."""
        if not (text and self._scan.withheld):
            return None
        return next(
            (self._files[run] for run in _runs(text, self._lengths) if run in self._files), None
        )

    @cached_property
    def _files(self) -> dict[_Run, str]:
        """By telling run of words, the file that has it."""
        files: dict[_Run, str] = {}
        for path, file in self._scan.withheld.items():
            for text in file.texts:
                if (length := min(len(_words(text)), _RUN_WORDS)) >= _FEWEST_WORDS:
                    files |= dict.fromkeys(_runs(text, {length}), path)
        lengths = set(map(len, files))
        for document in self._scan.documents.values():
            for run in _runs(f"{document.title}\n{document.body}", lengths):
                files.pop(run, None)
        return files

    @cached_property
    def _lengths(self) -> set[int]:
        return set(map(len, self._files))


def withheld_failure(rank: int, path: str) -> tuple[str, str]:
    """The failure of a check whose result at this rank is from this file."""
    return "withheld", f"result {rank} is from the withheld file {path}"


def _words(text: str) -> list[str]:
    return _WORD.findall(normalize("NFKC", text).casefold())


def _runs(text: str, lengths: set[int]) -> Iterator[_Run]:
    words = _words(text)
    for length in lengths:
        yield from zip(*(words[start:] for start in range(length)), strict=False)
