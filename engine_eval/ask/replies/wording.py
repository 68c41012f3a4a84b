"""An answer's words, and whether those around a name, date or number deny it or offer it as one of several."""

import re
import unicodedata
from dataclasses import dataclass

from engine_eval._native import script_letters

_UNSPACED = script_letters("common-ideographs")
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|(?=\w)[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b*`]")
# Letters that Unicode does not take apart, and that people type without their mark all the same.
_PLAIN = str.maketrans("øØłŁđĐı’‘‐‑–—−", "oOlLdDi''-----")
_REACH = 60
_CLAUSE_END = re.compile(
    r"[,;:()\n]|\s-\s|(?<=\w{3})[.!?]\s|\b(?:but|because|since|so)\b", re.IGNORECASE
)
_DENIED_BEFORE = re.compile(
    r"\b(?:not|never|neither|nor|cannot|except|excluding|no longer|no evidence|no record|(?:any|every)\w+ but"
    r"|rather than|(?<!none )other than|instead of)\b|n't\b",
    re.IGNORECASE,
)
_ALL_BUT = re.compile(r"\b(?:any|every)\w+ but\s*$", re.IGNORECASE)
_DENIED_AFTER = re.compile(
    r"\W{0,3}(?:(?:is|was|did|does|has|had|could)(?:n't| not| never)|(?:is|was) (?:wrong|incorrect|false)|never"
    r"|no\W*$)(?!\w)",
    re.IGNORECASE,
)
_OR_BEFORE = re.compile(r"\b(?:or|either)\s+(?:\w+\s+)?\W{0,2}$", re.IGNORECASE)
_OR_AFTER = re.compile(r"\W{0,4}\bor\b", re.IGNORECASE)
_RELATIVE = "successor|predecessor|deputy|brother|sister|son|daughter|wife|husband|father|mother|parent|subsidiary"
_RELATIVE_BEFORE = re.compile(rf"\b(?:{_RELATIVE}) (?:of|to) (?:the )?$", re.IGNORECASE)
_RELATIVE_AFTER = re.compile(rf"'s? (?:{_RELATIVE})\b", re.IGNORECASE)
YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
# The word must stand alone, as it does not in "no idea".
_BARE_YES_OR_NO = re.compile(r"\b(yes|no|true|false)(?=\s*(?:$|[^\w\s]|and\b|or\b))", re.IGNORECASE)
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:before|after|over|under|above|below|at (?:least|most)|(?:more|less|fewer) than|up to)|[<>≤≥])\W{0,3}$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Word:
    """A word in folded case, and where it stands."""

    text: str
    start: int
    end: int
    is_capitalised: bool


@dataclass(frozen=True)
class Mention:
    """A name, date or number in a text. One that is ambiguous, such as 03/05/2021, has several `readings`."""

    readings: frozenset[str]
    start: int
    end: int


def plain(text: str) -> str:
    """The text without accents, emphasis or typographic marks, and with & spelt out. The others here take this."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).translate(_PLAIN)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", text)).replace(" & ", " and ")


def words(text: str) -> list[Word]:
    """In a script without spaces, each character is a word."""
    return [
        Word(word[0].casefold(), *word.span(), word[0][0].isupper())
        for word in _WORD.finditer(text)
    ]


def folded_words(text: str) -> tuple[str, ...]:
    """The words of a text that need not be plain yet."""
    if text.isascii() and text.isalnum():
        return (text.lower(),)
    return tuple(_WORD.findall(plain(text).casefold()))


def spaced_words(text: str) -> str:
    """The folded words with a space around each, so that `in` finds only whole words."""
    return f" {' '.join(folded_words(text))} "


def is_denied(text: str, mention: Mention) -> bool:
    """As in "not Jun Sato", or "Jun Sato was not the owner"."""
    before = _before(text, mention)
    in_clause = _CLAUSE_END.split(before)[-1]
    return bool(
        _DENIED_BEFORE.search(in_clause)
        or _ALL_BUT.search(before)
        or _DENIED_AFTER.match(text, mention.end)
    )


def is_hedged(text: str, mention: Mention) -> bool:
    """As in "Jun Sato or someone else"."""
    return bool(_OR_BEFORE.search(_before(text, mention)) or _OR_AFTER.match(text, mention.end))


def is_of_another(text: str, mention: Mention) -> bool:
    """As in "Jun Sato's brother", or "the successor of Jun Sato"."""
    return bool(
        _RELATIVE_BEFORE.search(_before(text, mention)) or _RELATIVE_AFTER.match(text, mention.end)
    )


def yes_or_no(text: str) -> list[Mention]:
    """Each is read as yes or no."""
    return [
        Mention(frozenset([YES_OR_NO[word[1].lower()]]), *word.span())
        for word in _BARE_YES_OR_NO.finditer(text)
    ]


def is_a_bound(text: str, mention: Mention) -> bool:
    """As in "at least 3", or "before 3 May 2021"."""
    return bool(_BOUND_BEFORE.search(_before(text, mention)))


def _before(text: str, mention: Mention) -> str:
    return text[max(0, mention.start - _REACH) : mention.start]
