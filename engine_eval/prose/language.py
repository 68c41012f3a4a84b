"""The words and phrases that the rules look for, which the files in `languages/` give."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

from engine_eval.prose.words import folded_words, unaccented

ENGLISH = "en"
LANGUAGES = (ENGLISH, "de", "es", "fr")
# The file for languages in which only a warning is read.
_OTHERS = "others"
WordList = Literal["function_words", "titles", "abbreviations", "qualifiers", "labels"]
# A pattern may start or end with a sign, such as %, which needs no gap beside it.
_STARTS, _ENDS = r"(?:(?<![^\W\d])|(?!\w))", r"(?:(?![^\W\d])|(?<!\w))"
# So many characters are enough to tell a language by.
_SAMPLE = 2000


@cache
def language_file(language: str) -> dict[str, Any]:
    """The content of one language's file, without its accents."""
    path = Path(__file__).with_name("languages") / f"{language}.toml"
    return tomllib.loads(unaccented(path.read_text(encoding="utf-8")))


@cache
def word_list(name: WordList, language: str | None = None) -> frozenset[str]:
    """The words of one list, in one language or in all."""
    languages = [language] if language else LANGUAGES
    return frozenset(word for each in languages for word in language_file(each)[name].split())


def language_of(text: str) -> str | None:
    """The language whose function words the text uses most. None if it uses none."""
    used = folded_words(text[:_SAMPLE])
    counts = {
        each: sum(map(word_list("function_words", each).__contains__, used)) for each in LANGUAGES
    }
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None


@cache
def pattern(name: str, table: str = "cues", language: str | None = None) -> str:
    """A regular expression for one entry of a table, in one language or in any."""
    alternatives = [
        line
        for each in ([language] if language else (*LANGUAGES, _OTHERS))
        for line in _lines(each, table, name)
    ]
    return f"{_STARTS}(?:{'|'.join(alternatives)}){_ENDS}"


@cache
def cue(name: str) -> re.Pattern[str]:
    """Finds one of the `cues`, in any language."""
    return re.compile(pattern(name), re.IGNORECASE)


def named_groups(table: str) -> str:
    """A regular expression for any entry of a table. A match's `lastgroup` is the entry's name."""
    return "|".join(f"(?P<{name}>{pattern(name, table)})" for name in language_file(ENGLISH)[table])


@cache
def months() -> dict[str, int]:
    """The number of each month, by every name that it has."""
    lists = (language_file(each)["months"].split(",") for each in LANGUAGES)
    return {
        name: number
        for year in lists
        for number, names in enumerate(year, 1)
        for name in names.split()
    }


@cache
def ordinals() -> dict[str, int]:
    """The value of each word such as "third"."""
    lists = (language_file(each)["ordinals"].split() for each in LANGUAGES)
    return {word: number for names in lists for number, word in enumerate(names, 1)}


def _lines(language: str, table: str, name: str) -> Iterator[str]:
    file = language_file(language)
    for line in filter(None, file.get(table, {}).get(name, "").splitlines()):
        yield re.sub(r"\{([a-z]+)\}", lambda part: file["parts"][part[1]], line)
