"""Finds what prose puts between quotation marks."""

import re
from dataclasses import dataclass, field

# The marks that may close each opening one, in the conventions of several languages.
_CLOSERS = {
    '"': '"”',
    "“": '”"',
    "”": "”",
    "„": '“”"',
    "«": "»",
    "»": "«",
    "‹": "›",
    "'": "'’",
    "‘": "’'",
    "‚": "‘’",
    "「": "」",
    "『": "』",
    "＂": "＂",
}
_APOSTROPHES = "'’"
_SINGLE = "'‘"
# These say by their shape that they open, and French puts a space after them.
_ALWAYS_OPEN = "“„«‹「『"
_MARK_OR_BREAK = re.compile(rf"[{''.join({*_CLOSERS, *''.join(_CLOSERS.values())})}]|\n[^\S\n]*\n")
# The apostrophe that starts '90s, 'em or 'tis.
_SHORTENED = re.compile(r"(?:\d\ds?|em|tis|twas|til|n)\b(?! \d)")
_SPACED_LETTER = re.compile(r"[0-9A-Za-zÀ-ԯ]")
_DEEPEST = 8


@dataclass
class Quoted:
    """The outermost quotations in a text."""

    # The start and end of each, without its marks.
    spans: list[tuple[int, int]] = field(default_factory=list)
    # The same for each double mark that is never closed, to the end of its paragraph.
    unclosed: list[tuple[int, int]] = field(default_factory=list)


@dataclass
class _Open:
    mark: str
    start: int
    # The quotations inside it, which count by themselves if it is never closed.
    inner: list[tuple[int, int]] = field(default_factory=list)
    # An apostrophe after an s, which closes it only if nothing later does: 'the dogs' bowls'.
    possible_end: int | None = None


def find_quoted(text: str) -> Quoted:
    """A quotation ends with its paragraph, unless the next paragraph opens it again."""
    scanner = _Scanner(text)
    for found in _MARK_OR_BREAK.finditer(text):
        if found[0].isspace():
            scanner.paragraph_end(found.start(), found.end())
        else:
            scanner.mark(found.start())
    scanner.paragraph_end(len(text), len(text))
    return scanner.quoted


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._open: list[_Open] = []
        self.quoted = Quoted()

    def mark(self, at: int) -> None:
        mark = self._text[at]
        before, after = self._text[at - 1 : at] or " ", self._text[at + 1 : at + 2] or " "
        closable = [each for each in self._open if mark in _CLOSERS[each.mark]]
        starts_a_word = (before.isspace() or before in "([") and after.isalnum()
        if closable and not starts_a_word:
            if mark not in _APOSTROPHES or not (before.isspace() or _SPACED_LETTER.match(after)):
                self._may_close(closable[-1], at)
        elif mark in _CLOSERS and self._opens(at, before, after):
            if self._open and self._open[-1].mark == mark and self._resumes(at):
                self._close(self._open[-1], self._open[-1].possible_end or at)
            self._open.append(_Open(mark, at + 1))
            if len(self._open) > _DEEPEST:
                self.paragraph_end(at, at)

    def paragraph_end(self, at: int, next_start: int) -> None:
        following = self._text[next_start : next_start + 80].lstrip()
        while self._open:
            last = self._open[-1]
            if last.possible_end or following.startswith(last.mark):
                self._close(last, last.possible_end or at)
            else:
                self._abandon(at)

    def _opens(self, at: int, before: str, after: str) -> bool:
        mark = self._text[at]
        if mark in _ALWAYS_OPEN:
            return True
        if after.isspace() or _SPACED_LETTER.match(before):
            return False
        return mark not in _SINGLE or not (before in ".,)" or _SHORTENED.match(self._text, at + 1))

    def _resumes(self, at: int) -> bool:
        """Whether this opening mark starts a new quotation, rather than one inside the last."""
        last_characters = self._text[max(at - 20, 0) : at]
        return bool(self._open[-1].possible_end or re.search(r"[.!?]\s*\n\s*$", last_characters))

    def _may_close(self, opened: _Open, at: int) -> None:
        if self._text[at] in _APOSTROPHES and re.fullmatch(
            r"s. [a-z]", self._text[at - 1 : at + 3]
        ):
            opened.possible_end = opened.possible_end or at
        else:
            self._close(opened, at)

    def _close(self, opened: _Open, end: int) -> None:
        while self._open.pop() is not opened:
            pass
        later = [span for span in opened.inner if span[0] > end]
        self._enclosing().extend([(opened.start, end), *later])

    def _abandon(self, end: int) -> None:
        opened = self._open.pop()
        self._enclosing().extend(opened.inner)
        if opened.mark not in _SINGLE:
            self.quoted.unclosed.append((opened.start, end))

    def _enclosing(self) -> list[tuple[int, int]]:
        return self._open[-1].inner if self._open else self.quoted.spans
