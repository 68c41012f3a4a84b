"""Cuts a text into sentences."""

import re
from collections.abc import Iterator

from engine_eval.prose.language import months, word_list
from engine_eval.prose.words import unaccented

_END = re.compile(r"""\n|[。！？]|[.!?]["'”’»)*_]{0,3}(?=\s)""")
_LAST_WORD = re.compile(r"\w{1,12}$")
_NEXT_WORD = re.compile(r"\s*(\w*)")


def sentences_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence.

    A line ends one too, and an initial or an abbreviation does not.
    """
    start = 0
    for end in [
        *(found.end() for found in _END.finditer(text) if _ends_a_sentence(text, found)),
        len(text),
    ]:
        sentence = text[start:end]
        if sentence.strip():
            yield end - len(sentence.lstrip()), start + len(sentence.rstrip())
        start = end


def _ends_a_sentence(text: str, mark: re.Match[str]) -> bool:
    if mark[0] != ".":
        return True
    before = _LAST_WORD.search(text, max(0, mark.start() - 12), mark.start())
    after = _NEXT_WORD.match(text, mark.end())
    last, following = unaccented(before[0]) if before else "", unaccented(after[1]) if after else ""
    if last.isdigit():
        # German writes 3. Mai.
        return len(last) > 2 or following.lower() not in months()
    if last.lower() == "no":
        return not any(map(str.isdigit, following))
    is_shortened = len(last) == 1 or last.lower() in word_list("abbreviations")
    return not is_shortened and not (following.islower() and last.lower() in word_list("titles"))
