"""Finds an answer in words, such as a name or a phrase, though it is inflected, reordered or
shortened.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import groupby, product, takewhile

from engine_eval.ask.replies.text import PlainText
from engine_eval.prose.language import ENGLISH, cue, language_file, months, ordinals, word_list
from engine_eval.prose.words import UNSPACED, plain

# A figure, or a word with any sign that belongs to it, as in C++ and AA-. "inLeeds" is two words.
_TERM = re.compile(
    rf"\d+(?:[.,]\d+)*(?:(?:st|nd|rd|th|'?s)(?![a-z]))?|[{UNSPACED}]"
    rf"|[^\W\d_{UNSPACED}](?:(?<![a-z])[A-Z]|[^\W\d_A-Z{UNSPACED}])*(?:[+#]+(?!\w)|(?<=[A-Z])-(?![\w-]))?"
)
_ROMAN = re.compile(r"(?=[IVX]{2})X{0,3}(?:IX|IV|V?I{0,3})")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|y|ing|ed|es|e|(?<!s)s)$")
# The regular adjectives, such as Swedish and Canadian.
_OF_A_COUNTRY = re.compile(r"(\w{4,})(?:ish|ian)")
_REMARK = re.compile(r"\s*\([^()]*\)")
_DECADE = re.compile(r"(1\d|20)?(\d)0'?s")
_DESCRIPTION = re.compile(r",? (?:who|which) .*")
_SHORT_YEAR = re.compile(r"\b(\d\d)(\d\d) ?- ?(\d\d)\b")
_ALTERNATIVES = re.compile(r" or | ?/ ?(?=\D)", re.IGNORECASE)
_JOINS_A_NAME = re.compile(r"[ -]|\. ?")
# The most other terms that may stand between two of the answer's.
_GAP = 6
# In a reply of so few terms, a word in the place of one of the answer's is meant in its place.
_SHORT_REPLY = 12
_NEAR_SPELLING = 0.8
_SOUNDS = str.maketrans("cz", "ks", "aeiouyh")


@dataclass(frozen=True)
class Term:
    """A word's stem, or a figure's value."""

    stem: str
    # As it is written, in folded case.
    text: str
    start: int
    end: int
    is_capitalised: bool
    is_figure: bool

    @property
    def has_content(self) -> bool:
        """Whether it is more than a function word or a title."""
        return self.text == "not" or not (
            self.text in word_list("function_words", ENGLISH) or self.is_title
        )

    @property
    def is_title(self) -> bool:
        """Whether it is a title or a legal form."""
        return self.text in word_list("titles")


@dataclass(frozen=True)
class PhraseMatch:
    """Where a text has the answer, or enough of it."""

    start: int
    end: int
    # Whether it has all of the answer's words, spelt alike.
    is_whole: bool
    # Whether it has enough to count. If not, it is a near miss.
    is_enough: bool = True
    # Whether it has no more than half of them.
    is_half: bool = False


class Terms:
    """The terms of a text, with the places of each stem."""

    def __init__(self, text: PlainText) -> None:
        self.text, self.all = text.text, list(_terms(text))
        self.places: dict[str, list[int]] = {}
        for place, term in enumerate(self.all):
            self.places.setdefault(term.stem, []).append(place)

    def neighbour(self, place: int, step: int) -> Term | None:
        """The term before or after one, if no more than a space, a hyphen or an initial's point is
        between them.
        """
        if not 0 <= place + step < len(self.all):
            return None
        left, right = (self.all[each] for each in sorted((place, place + step)))
        gap = self.text[left.end : right.start]
        is_joined = _JOINS_A_NAME.fullmatch(gap) and ("." not in gap or len(left.text) == 1)
        return self.all[place + step] if is_joined else None


class Phrase:
    """One spelling of an answer."""

    def __init__(self, spelling: str) -> None:
        self._all = Terms(PlainText(spelling)).all
        self.content = [term for term in self._all if term.has_content] or self._all
        self._stems = {term.stem for term in self._all}
        first, last = (
            (self._all.index(self.content[end]) for end in (0, -1)) if self._all else (0, 0)
        )
        self._run_together = "".join(term.text for term in self._all[first : last + 1])
        named = [term for term in self.content if not term.is_figure]
        self._is_a_name = all(term.is_capitalised for term in named)
        self._is_initials = bool(re.fullmatch(r"(?:[Tt]he )?[A-Z]{3,5}", spelling))
        # In "Oslo, Norway", what follows the comma is not the answer.
        self._head_ends = len(spelling.partition(",")[0])
        self._is_a_list = self._is_a_name and (
            " and " in spelling.lower() or spelling.count(",") > 1
        )

    def whole_in(self, terms: Terms) -> Iterator[PhraseMatch]:
        """Finds the answer's words in their order, however they are spaced."""
        stems = [term.stem for term in self.content]
        for first, term in enumerate(terms.all if stems else ()):
            if term.stem != stems[0] and not self._run_together.startswith(term.text):
                continue
            last = self._end_of_run(terms.all, first, stems)
            if last is not None and not self._is_qualified(terms, first):
                yield PhraseMatch(term.start, terms.all[last].end, is_whole=True)

    def abbreviated_in(self, terms: Terms) -> Iterator[PhraseMatch]:
        """Finds the answer's initials, or the words whose initials it is.

        A year is found for its decade, too.
        """
        initials, [first, *rest] = "".join(term.text[0] for term in self.content), self.content
        decade = None if rest else _DECADE.fullmatch(first.text)
        named = [term for term in terms.all if term.has_content]
        for place, term in enumerate(named):
            is_short = len(initials) > 2 and terms.text[term.start : term.end] == initials.upper()
            if is_short or (
                decade and re.fullmatch(rf"{decade[1] or '19'}{decade[2]}(?:\d|0'?s)", term.text)
            ):
                yield PhraseMatch(term.start, term.end, is_whole=False)
            run = named[place : place + len(first.text)] if self._is_initials else []
            if run and "".join(each.text[0] for each in run if each.is_capitalised) == first.text:
                yield PhraseMatch(term.start, run[-1].end, is_whole=False)

    def partly_in(
        self, terms: Terms, asked: Collection[str], is_known: Callable[[str], bool]
    ) -> Iterator[PhraseMatch]:
        """Finds clusters of the answer's words.

        The stems that were `asked` prove nothing. A word that `is_known` from the evidence is no
        slip for another.
        """
        hits = sorted(
            (place, number)
            for number, wanted in enumerate(self.content)
            for stem, places in terms.places.items()
            if stem == wanted.stem
            or (_is_near(wanted.stem, stem) and not is_known(terms.all[places[0]].text))
            for place in places
        )
        cluster: list[tuple[int, int]] = []
        for place, number in [*hits, (len(terms.all) + _GAP + 2, 0)]:
            if cluster and place - cluster[-1][0] > _GAP + 1:
                yield from self._judged(terms, cluster, asked)
                cluster = []
            cluster.append((place, number))

    def _end_of_run(self, terms: Sequence[Term], first: int, stems: Sequence[str]) -> int | None:
        run, letters = [], ""
        for last in range(first, min(len(terms), first + len(self._all) + 4)):
            letters += terms[last].text
            run += (
                [terms[last].stem] if terms[last].has_content or self.content is self._all else []
            )
            has_figures = any(term.is_figure for term in self.content)
            if (run == stems and terms[first].stem == stems[0]) or (
                letters == self._run_together and not has_figures
            ):
                return last
        return None

    def _is_qualified(self, terms: Terms, first: int) -> bool:
        """Whether the word before makes it another name, as in "Northern Ireland"."""
        before = terms.neighbour(first, -1)
        if not before or before.stem in self._stems or before.text not in word_list("qualifiers"):
            return False
        return (
            before.is_capitalised
            or before.text in ("non", "vice", "deputy")
            or terms.text.islower()
        )

    def _judged(
        self, terms: Terms, cluster: list[tuple[int, int]], asked: Collection[str]
    ) -> Iterator[PhraseMatch]:
        found = {number for _, number in cluster}
        telling = {
            number
            for number, term in enumerate(self.content)
            if term.stem not in asked and len(term.text) > 1
        }
        if not telling:
            return
        if not found & telling:
            return
        first, last = cluster[0][0], cluster[-1][0]
        shortened, has_a_wrong_part = self._beside(terms, cluster, asked)
        found |= shortened
        missing = [term for number, term in enumerate(self.content) if number not in found]
        share = len(found & telling) / len(telling)
        is_alike = all(
            terms.all[place].stem == self.content[number].stem for place, number in cluster
        )
        is_all_it_says = sum(term.has_content for term in terms.all[: 3 * len(self._all)]) == len(
            cluster
        )
        has_its_head = self.content[min(found)].start < self._head_ends
        has_both_ends = self._is_a_name and {0, len(self.content) - 1} <= found
        lacks_an_essential = any(
            self._is_essential(term) for term in missing if term.stem not in asked
        )
        if lacks_an_essential or has_a_wrong_part or self._is_qualified(terms, first):
            is_enough = False
        elif self._is_a_list:
            is_enough = share == 1
        elif self._is_a_name:
            is_a_short_form = (
                share == 0.5 and is_alike and has_its_head and _stands_as_a_name(terms, first, last)
            )
            is_enough = share > 0.5 or has_both_ends or is_a_short_form
        else:
            names = {number for number in telling if number and self.content[number].is_capitalised}
            is_enough = (
                share > 0.5
                or (share == 0.5 and is_alike)
                or is_all_it_says
                or bool(names and names <= found)
            )
        if is_enough or share >= 1 / 3:
            is_whole = (
                is_enough and is_alike and (not missing or (has_both_ends and len(found) > 1))
            )
            yield PhraseMatch(
                terms.all[first].start, terms.all[last].end, is_whole, is_enough, share <= 0.5
            )

    def _beside(
        self, terms: Terms, cluster: list[tuple[int, int]], asked: Collection[str]
    ) -> tuple[set[int], bool]:
        """Looks at the words that stand where parts are missing.

        Returns the parts that they are short for, as "J." is, and whether one is wrong, as in "Jane
        Sato" for Jun Sato.
        """
        found = {number for _, number in cluster}
        matched = {terms.all[place] for place, _ in cluster}
        shortened, is_wrong = set[int](), False
        for (place, number), step in product(cluster, (-1, 1)):
            missing = list(
                takewhile(
                    lambda each: each not in found, range(len(self.content))[number::step][1:]
                )
            )
            other = self._next_word(terms, place, step) if missing else None
            if not other or other in matched or other.stem in self._stems:
                continue
            if other.stem in asked or other.is_figure:
                continue
            parts = [each for each in missing if self.content[each].is_capitalised]
            is_a_name = other.is_capitalised or (
                terms.text.islower() and len(terms.all) <= len(self._all) + 1
            )
            if parts and is_a_name:
                same = {
                    each for each in parts if _is_short_for(other.text, self.content[each].text)
                }
                shortened, is_wrong = shortened | same, is_wrong or not same
            elif not parts and len(missing) == 1:
                is_wrong |= len(terms.all) <= _SHORT_REPLY or other.is_capitalised
        return shortened, is_wrong

    def _is_essential(self, term: Term) -> bool:
        is_a_month = term.text in months() and any(each.is_figure for each in self.content)
        return term.is_figure or term.text in ("no", "not") or is_a_month

    def _next_word(self, terms: Terms, place: int, step: int) -> Term | None:
        """The word of substance or the initial beside a term, past any function words that the
        answer has too.
        """
        while other := terms.neighbour(place, step):
            if other.has_content or (len(other.text) == 1 and other.is_capitalised):
                return other
            if other.stem not in self._stems or (
                other.text in ("a", "an", "the") and not self._is_a_name
            ):
                return None
            place += step
        return None


def _stands_as_a_name(terms: Terms, first: int, last: int) -> bool:
    """Whether these terms are written as a name, and are not part of a longer one."""
    beside = filter(None, (terms.neighbour(first, -1), terms.neighbour(last, 1)))
    if any(other.is_capitalised and other.has_content for other in beside):
        return False
    return terms.all[first].is_capitalised or terms.text.islower()


@lru_cache(4096)
def phrases_of(spelling: str) -> list[Phrase]:
    """The spelling, and any shorter ones that it offers: without a remark in brackets, or either
    side of an "or".
    """
    text = plain(spelling)
    bare = _DESCRIPTION.sub("", _REMARK.sub("", text)).strip()
    sides = [] if cue("negation").search(bare) else _ALTERNATIVES.split(bare)
    years_in_full = _SHORT_YEAR.sub(r"\1\2-\1\3", bare)
    forms = dict.fromkeys([text, bare, years_in_full, *_names_in_a_description(bare), *sides])
    return [phrase for phrase in map(Phrase, forms) if phrase.content]


def _names_in_a_description(text: str) -> list[str]:
    """The name that ends a description, as in "the drama series Gunsmoke"."""
    found = re.fullmatch(
        r".* [a-z]{3,}(?<! and)(?<! the)(?<! not),? (?:[Tt]he )?((?:[A-Z][\w.'-]* ?)+)", text
    )
    return [found[1]] if found and not cue("negation").search(text) else []


def _terms(text: PlainText) -> Iterator[Term]:
    spelt_out = {each.start: each for each in text.figures if each.is_spelt_out}
    reached = 0
    for found in _TERM.finditer(text.text):
        word, start, end = found[0].casefold(), *found.span()
        if start < reached:
            continue
        value = None
        if start in spelt_out:
            figure = spelt_out[start]
            value = min(figure.readings)
            end = reached = (
                max(end, text.text.rfind(" ", start, figure.end)) if figure.unit else figure.end
            )
        elif word[0].isdigit():
            value = re.sub(r"(?<=\d),(?=\d{3})|\.0+$|st$|nd$|rd$|th$|'", "", word)
        elif word in ordinals():
            value = str(ordinals()[word])
        elif _ROMAN.fullmatch(found[0]):
            value = str(_roman_value(found[0]))
        word = "saint" if word == "st" else word
        stem = value or _ENDING.sub("", _ENDING.sub("", word))
        yield Term(stem, word, start, end, found[0][0].isupper(), value is not None)


def _roman_value(numeral: str) -> int:
    return (
        10 * numeral.count("X")
        + 5 * numeral.count("V")
        + numeral.count("I")
        - 2 * bool(re.search("I[VX]", numeral))
    )


@lru_cache(65536)
def _is_near(one: str, other: str) -> bool:
    """Whether one stem is the other with an ending, or sounds the same and is spelt
    nearly alike.
    """
    shorter, longer = sorted((one, other), key=len)
    if len(shorter) < 4 or one[0] != other[0] or not (one + other).isalpha():
        return False
    if longer.startswith(shorter):
        return len(longer) - len(shorter) <= (1 if len(shorter) == 4 else 4)
    for country, adjective in ((one, other), (other, one)):
        if (root := _OF_A_COUNTRY.fullmatch(adjective)) and root[1] in (country[:-1], country[:-2]):
            return True
    if len(shorter) > 6 and longer.startswith(shorter[:-1]):
        return True
    return (
        _consonants(one) == _consonants(other)
        and SequenceMatcher(None, one, other).ratio() >= _NEAR_SPELLING
    )


def _consonants(stem: str) -> list[str]:
    """Without vowels or doubled letters, and with one letter for those that sound alike."""
    return [letter for letter, _ in groupby(stem.translate(_SOUNDS))]


@cache
def _forms_of_first_names() -> list[set[str]]:
    return [set(names.split()) for names in language_file(ENGLISH)["first_names"].split(",")]


def _is_short_for(one: str, other: str) -> bool:
    """Whether one is the other's initial, or they start as a name and its short form do."""
    shorter, longer = sorted((one, other), key=len)
    if any(one in names and other in names for names in _forms_of_first_names()):
        return True
    return longer.startswith(shorter) or (
        len(shorter) + 2 < len(longer) and longer.startswith(shorter[:3])
    )
