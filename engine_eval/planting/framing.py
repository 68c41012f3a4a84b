"""The few words of a planted suite that are ours, which the files in `languages/` give."""

import re
import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from engine_eval.prose.language import ENGLISH, LANGUAGES, word_list
from engine_eval.prose.words import folded_words, plain

JAPANESE = "ja"
_KANA = re.compile("[ぁ-ヿ]")
_SAMPLE = 6000
# A related language shares a few function words with one that we know, but not this many.
_SHARE_OF_FUNCTION_WORDS = 0.12
_SHARE_OF_KANA = 0.03


@dataclass(frozen=True)
class Framing:
    """One language's file. `en.toml` explains the fields."""

    language: str
    months: str
    date_form: str
    decimal_mark: str
    list_separator: str
    references: str
    honorifics: str
    company_forms: str
    units: str
    numbers: dict[str, str]
    phrases: dict[str, str]

    def say(self, phrase: str, /, **parts: object) -> str:
        """Returns one of the phrases, with its parts filled in."""
        return self.phrases[phrase].format(**parts)

    def day(self, day: date) -> str:
        """Writes a date out, so that it has one reading."""
        month = self.months.split()[day.month - 1]
        return self.date_form.format(day=day.day, month=month, year=day.year)


@cache
def framing_for(language: str) -> Framing:
    """Reads the file of one language."""
    path = Path(__file__).with_name("languages") / f"{language}.toml"
    return Framing(language, **tomllib.loads(path.read_text(encoding="utf-8")))


def all_framings() -> list[Framing]:
    """Returns that of every language."""
    return [framing_for(language) for language in (*LANGUAGES, JAPANESE)]


@cache
def in_any_language(field: str) -> frozenset[str]:
    """Returns the plain words of one list, such as `references`, from all the files."""
    lists = (getattr(framing, field) for framing in all_framings())
    return frozenset(word for words in lists for word in plain(words).split())


def framing_of(text: str, otherwise: str = ENGLISH) -> Framing:
    """Returns the framing in the text's language. A table of figures shows none."""
    middle = max(0, (len(text) - _SAMPLE) // 2)
    sample = text[middle : middle + _SAMPLE]
    if len(_KANA.findall(sample)) > _SHARE_OF_KANA * len(sample):
        return framing_for(JAPANESE)
    words = [word for word in folded_words(sample) if len(word) > 1 and word.isalpha()]
    counts = {
        language: sum(word in word_list("function_words", language) for word in words)
        for language in LANGUAGES
    }
    best = max(counts, key=counts.__getitem__)
    is_clear = counts[best] > max(2, _SHARE_OF_FUNCTION_WORDS * len(words))
    return framing_for(best if is_clear else otherwise)
