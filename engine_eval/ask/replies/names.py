"""Finds the names that are known, however much of each is written, and whatever else is written as
a name.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from engine_eval.cases.question_key import KnownName
from engine_eval.prose.language import word_list
from engine_eval.prose.words import Mention, Word, folded_words, words

# Words that may be left out at either end of a name, and those that may also stand beside one
# without changing it.
_OMISSIBLE = frozenset(
    "the a an mr mrs ms miss dr sir capt mv ss fv ltd limited inc plc llc llp co corp gmbh".split()  # noqa: SIM905
)
_INCIDENTAL = _OMISSIBLE.union(
    """
    and of it is was by to from not answer yes both captain master skipper managing director owner company firm vessel
    boat ship de da van der von
    """.split()  # noqa: SIM905
)
_BETWEEN_PARTS = re.compile(r"[ \t.,&'()-]*")


@dataclass(frozen=True)
class _Entry:
    known: KnownName
    # The words by which it is found, and the name's others.
    anchor: tuple[str, ...]
    others: frozenset[str]


@dataclass(frozen=True)
class _Match:
    entry: _Entry
    first: int
    last: int
    missing: frozenset[str]

    @property
    def strength(self) -> tuple[int, int]:
        return len(self.entry.anchor), len(self.entry.others) - len(self.missing)


class NameIndex:
    """A name with a `word` is found by that word. Any other must be written whole."""

    def __init__(self, names: Iterable[KnownName]) -> None:
        self._by_first_word: defaultdict[str, list[KnownName]] = defaultdict(list)
        self.kinds: dict[str, str] = {}
        for known in names:
            if known.name not in self.kinds and (anchor := _anchor(known)):
                self.kinds[known.name] = known.kind
                self._by_first_word[anchor[0]].append(known)

    def mentions(self, text: str) -> Iterator[Mention]:
        """One that fits two names alike, or that has a wrong part, has no reading."""
        found, at, free_from = words(text), 0, 0
        while at < len(found):
            entries = map(_entry, self._by_first_word.get(found[at].text, ()))
            matches = [
                match for entry in entries if (match := _match(entry, text, found, at, free_from))
            ]
            if not matches:
                at += 1
                continue
            best, *rest = sorted(matches, key=lambda match: match.strength, reverse=True)
            is_unclear = (rest and rest[0].strength == best.strength) or _has_a_wrong_part(
                best, text, found
            )
            readings = frozenset(() if is_unclear else (best.entry.known.name,))
            yield Mention(readings, found[best.first].start, found[best.last].end)
            at = free_from = best.last + 1


def capitalised_runs(text: str, given: Collection[str]) -> Iterator[Mention]:
    """Finds what is written as a name is, and reads it as its words.

    Those that are all `given` make no name.
    """
    run: list[Word] = []
    common = _INCIDENTAL | word_list("function_words")
    for word in [*words(text), Word("", len(text), len(text), is_capitalised=False)]:
        if run and not (word.is_capitalised and _continues(text, run[-1], word)):
            own = [each for each in run if each.text not in common]
            if any(each.text not in given for each in own):
                yield Mention(
                    frozenset([" ".join(each.text for each in own)]), own[0].start, own[-1].end
                )
            run = []
        run += [word] if word.is_capitalised else []


def _continues(text: str, last: Word, word: Word) -> bool:
    gap = text[last.end : word.start]
    return gap in (" ", "-", "'") or (len(last.text) == 1 and gap in (".", ". "))


def without_incidentals(name: tuple[str, ...]) -> tuple[str, ...]:
    """A name's words, less any article, title or legal form at its ends."""
    own = [at for at, word in enumerate(name) if word not in _OMISSIBLE]
    return name[own[0] : own[-1] + 1] if own else name


def _anchor(known: KnownName) -> tuple[str, ...]:
    return folded_words(known.word) if known.word else without_incidentals(folded_words(known.name))


def _entry(known: KnownName) -> _Entry:
    anchor = _anchor(known)
    return _Entry(known, anchor, frozenset(folded_words(known.name)).difference(anchor))


def _match(
    entry: _Entry, text: str, found: Sequence[Word], at: int, free_from: int
) -> _Match | None:
    """The anchor, with as many of the name's other words as stand next to it, in any order, and are
    no other's.
    """
    if tuple(word.text for word in found[at : at + len(entry.anchor)]) != entry.anchor:
        return None
    ends, missing = {-1: at, 1: at + len(entry.anchor) - 1}, set(entry.others)
    for step in ends:
        while ends[step] + step >= free_from and (
            word := _neighbour(text, found, ends[step], step)
        ):
            same = {part for part in missing if part == word.text or _is_initial(part, word)}
            if not same:
                break
            missing -= {word.text} if word.text in same else same
            ends[step] += step
        # An "and" at either end joins two names, and is part of neither.
        if found[ends[step]].text == "and" and "and" not in entry.anchor:
            ends[step] -= step
            missing |= entry.others & {"and"}
    return _Match(entry, ends[-1], ends[1], frozenset(missing))


def _is_initial(part: str, word: Word) -> bool:
    return word.is_capitalised and min(len(part), len(word.text)) == 1 and part[0] == word.text[0]


def _neighbour(text: str, found: Sequence[Word], at: int, step: int) -> Word | None:
    if not 0 <= at + step < len(found):
        return None
    left, right = sorted((at, at + step))
    return (
        found[at + step]
        if _BETWEEN_PARTS.fullmatch(text, found[left].end, found[right].start)
        else None
    )


def _has_a_wrong_part(match: _Match, text: str, found: Sequence[Word]) -> bool:
    """As "Jane Sato" has for Jun Sato: a part is missing, and another capitalised word stands next
    to the rest.
    """
    if all(part in _INCIDENTAL for part in match.missing):
        return False
    for at, step in ((match.first, -1), (match.last, 1)):
        word = _neighbour(text, found, at, step)
        is_common = word and len(word.text) > 1 and word.text in word_list("function_words")
        if word and word.is_capitalised and word.text not in _INCIDENTAL and not is_common:
            left, right = sorted((word, found[at]), key=lambda each: each.start)
            if text[left.end : right.start] == " " or len(left.text) == 1:
                return True
    return False
