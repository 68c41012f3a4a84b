"""Finds the names that are known, however much of each is written, and any others that are listed with them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from engine_eval.ask.replies.wording import Mention, Word, folded_words, words
from engine_eval.cases.question_key import KnownName

# Words that may be left out at either end of a name, and those that may also stand beside one without changing it.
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
_BETWEEN_ITEMS = re.compile(r"[,;/|&+\n]|\b(?:and|or)\b|(?<=\w{3})\.\s")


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


def strangers(text: str, known: Sequence[Mention], given: Collection[str]) -> Iterator[Mention]:
    """What is listed beside the `known` mentions and is capitalised as a name is. The `given` words make no name.

    One word after a comma is taken to describe the name before it, as in "Paris, France".
    """
    cuts = [0, *(at for cut in _BETWEEN_ITEMS.finditer(text) for at in cut.span()), len(text)]
    found = []
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        if not any(mention.start < end and start < mention.end for mention in known):
            own = [word for word in words(text[start:end]) if word.text not in _INCIDENTAL]
            if all(word.is_capitalised for word in own) and any(
                word.text not in given for word in own
            ):
                may_describe = len(own) == 1 and text[start - 1 : start] == ","
                found.append(
                    (Mention(frozenset(), start + own[0].start, start + own[-1].end), may_describe)
                )
    return (mention for mention, may_describe in found if len(found) > 1 or not may_describe)


def stands_alone(text: str, mention: Mention) -> bool:
    """Whether it is a whole item of a list."""
    before, after = (
        _BETWEEN_ITEMS.split(text[: mention.start])[-1],
        _BETWEEN_ITEMS.split(text[mention.end :])[0],
    )
    return all(word.text in _OMISSIBLE for word in words(f"{before} {after}"))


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
    """The anchor, with as many of the name's other words as stand next to it, in any order, and are no other's."""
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
    """As "Jane Sato" has for Jun Sato: a part is missing, and another capitalised word stands next to the rest."""
    if all(part in _INCIDENTAL for part in match.missing):
        return False
    for at, step in ((match.first, -1), (match.last, 1)):
        word = _neighbour(text, found, at, step)
        if word and word.is_capitalised and word.text not in _INCIDENTAL:
            left, right = sorted((word, found[at]), key=lambda each: each.start)
            if text[left.end : right.start] == " " or len(left.text) == 1:
                return True
    return False
