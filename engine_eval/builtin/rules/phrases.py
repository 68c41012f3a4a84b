"""Names and quotations in running text."""

import re

from engine_eval import IDEOGRAPHS

_QUOTED = re.compile(r"“([^“”]+)”|\"([^\"]+)\"")
# A letter or digit that runs on into its neighbour. Ideographs and kana do not: each is a word.
_JOINING = rf"[^\W_{IDEOGRAPHS}]"
_IS_JOINING = re.compile(_JOINING)


def quoted_phrases(text: str) -> list[str]:
    """What the text puts in double quotation marks, straight or curly."""
    phrases = (curly or straight for curly, straight in _QUOTED.findall(text))
    return [phrase.strip().strip(" .,;") for phrase in phrases if re.search(r"\w", phrase)]


def phrase_pattern(phrase: str, flags: int = 0) -> re.Pattern[str]:
    """Matches the phrase however it is wrapped, but never as part of a longer word."""
    phrase = phrase.strip()
    before = f"(?<!{_JOINING})" if _IS_JOINING.match(phrase[:1]) else ""
    after = f"(?!{_JOINING})" if _IS_JOINING.match(phrase[-1:]) else ""
    return re.compile(before + r"\s+".join(map(re.escape, phrase.split())) + after, flags)
