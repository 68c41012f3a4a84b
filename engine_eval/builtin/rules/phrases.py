"""Names and quotations in running text."""

import re

from engine_eval import IDEOGRAPHS

_QUOTED = re.compile(r"“([^“”]+)”|\"([^\"]+)\"")
# A letter or digit that runs on into its neighbour. Ideographs and kana do not: each is a word.
_JOINING = re.compile(rf"[^\W_{IDEOGRAPHS}]")


def quoted_phrases(text: str) -> list[str]:
    """What the text puts in double quotation marks, straight or curly."""
    phrases = (curly or straight for curly, straight in _QUOTED.findall(text))
    return [phrase.strip().strip(" .,;") for phrase in phrases if re.search(r"\w", phrase)]


def find_phrase(phrase: str, text: str, flags: int = 0) -> re.Match[str] | None:
    """The first place that holds the phrase, however it is wrapped, but never as part of a longer
    word.
    """
    phrase = phrase.strip()
    # The neighbours are tested apart, because a pattern that holds all the ideographs is slow to
    # compile.
    pattern = re.compile(r"\s+".join(map(re.escape, phrase.split())), flags)
    found = pattern.search(text)
    while found:
        start, end = found.span()
        if not (
            _runs_on(phrase[:1], text[max(start - 1, 0) : start])
            or _runs_on(phrase[-1:], text[end : end + 1])
        ):
            return found
        found = pattern.search(text, start + 1)
    return None


def _runs_on(letter: str, neighbour: str) -> bool:
    return bool(_JOINING.match(letter) and _JOINING.match(neighbour))
