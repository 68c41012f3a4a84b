"""Draws a variant from a number, so that there is always a Case that no engine has seen."""

import random
import re
import string
from collections.abc import Callable

from engine_eval.cases.suite.files import Table

Tables = dict[str, dict[str, str]]
_WORD = re.compile(r"[^\W_]+")


class Vocabulary(Table):
    """`generator.toml`: the sounds, words and sentence patterns that variants are drawn from."""

    onsets: list[str]
    vowels: list[str]
    endings: list[str]
    # Sentence patterns, in which {name} stands for a word of the list `words.name`.
    sentences: list[str]
    words: dict[str, list[str]]


def generate(number: int, base: Tables, vocabulary: Vocabulary) -> Tables:
    """Redraws the tables of names, hosts and passages.

    The others, which no rule matches on, stay as in `base`.
    """
    draw = _Draw(number, vocabulary)
    makers: dict[str, Callable[[str], str]] = {
        "person": lambda _: f"{draw.name()} {draw.name()}",
        "pseudonym": lambda _: f"The {draw.name()}",
        "vessel": lambda _: f"{draw.name()} {draw.word('vessel')}",
        "company": lambda _: f"{draw.name()} {draw.word('company')}",
        "site": lambda _: f"{draw.name()} {draw.word('site')}",
        "host": lambda _: f"{draw.invented()}.example.{draw.random.choice(('com', 'net', 'org'))}",
        "user": lambda _: (
            draw.invented() + draw.random.choice(("", str(draw.random.randrange(10, 100))))
        ),
        "token": lambda old: draw.token(len(old)),
        "marker": lambda _: " ".join(draw.invented() for _ in range(3)),
        # Thresholds are chosen on the base variant, so no passage may be shorter than it is there.
        "passage": lambda old: draw.passage(len(_WORD.findall(old))),
    }
    tables = dict(base)
    for table, values in base.items():
        if table in makers:
            tables[table] = {name: makers[table](old) for name, old in values.items()}
    return tables


class _Draw:
    """Random names and text.

    The order of the calls to `random` decides what `gen:N` is, so it must not change.
    """

    def __init__(self, number: int, vocabulary: Vocabulary) -> None:
        self.random = random.Random(number)
        self._vocabulary = vocabulary
        self._used: list[str] = []

    def invented(self) -> str:
        """A pronounceable word that neither holds an earlier one nor is held by it."""
        sounds, choose = self._vocabulary, self.random.choice
        while True:
            syllables = (
                choose(sounds.onsets) + choose(sounds.vowels) for _ in range(choose((2, 2, 3)))
            )
            word = "".join(syllables) + choose(sounds.endings)
            if not any(word in used or used in word for used in self._used):
                self._used.append(word)
                return word

    def name(self) -> str:
        return self.invented().capitalize()

    def word(self, kind: str) -> str:
        return self.random.choice(self._vocabulary.words[kind])

    def token(self, length: int) -> str:
        letters = string.ascii_lowercase
        return self.random.choice(letters) + "".join(
            self.random.choice(letters + string.digits) for _ in range(length)
        )

    def passage(self, at_least: int) -> str:
        text = ""
        while len(_WORD.findall(text)) < at_least:
            pattern = self.random.choice(self._vocabulary.sentences)
            sentence = re.sub(r"\{(\w+)\}", lambda slot: self.word(slot[1]), pattern)
            text += f" {sentence[0].upper()}{sentence[1:]}"
        return text.strip()
