"""Finds the candidates in a reply: each place that has the key's answer, or something else of its
kind.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Literal

from engine_eval.ask.replies.names import NameIndex, capitalised_runs
from engine_eval.ask.replies.phrases import Terms, phrases_of
from engine_eval.ask.replies.text import PlainText, is_within
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.prose.dates import DateOrder, times_in
from engine_eval.prose.figures import CURRENCIES, Figure, as_digits, bound_on, periods_in, scales_in
from engine_eval.prose.language import cue, months, ordinals, pattern, word_list
from engine_eval.prose.words import Mention, folded_words, plain, spaced_words

Kind = Literal["words", "date", "time", "figure", "identifier", "yes-or-no"]

# A count beside a sum is no second guess at the sum.
_OTHER_MAGNITUDE = 100
# A reply of so few words gives a date alone, as a field would, and so must give all of it.
_BARE_DATE = 3
_EXACT_FACTORS: dict[tuple[str | None, str | None], int] = {
    ("year", "month"): 12,
    ("week", "day"): 7,
    ("hour", "minute"): 60,
    ("dollar", "cent"): 100,
    ("euro", "cent"): 100,
    ("pound", "cent"): 100,
}
_NEARLY = Decimal("0.01")
_YEAR = re.compile(r"1\d{3}|20\d\d")


@dataclass(frozen=True)
class Candidate:
    """A stretch of a reply that could be its answer."""

    start: int
    end: int
    # Two candidates with the same value say the same.
    value: str
    # Whether the value is one of the key's answers.
    is_right: bool = False
    # Why it is not, though it comes close.
    flaw: str | None = None
    # Whether it has the key's value, with a wrong unit, period or bound.
    is_misstated: bool = False
    # Whether a person might match it otherwise.
    is_doubtful: bool = False
    # Whether half of the answer's words, or more, are missing.
    is_partial: bool = False
    # Whether nothing but its capitals shows it to be of the kind that is asked for.
    is_loose: bool = False


@dataclass(frozen=True)
class Spelling:
    """One way to write one of the key's answers."""

    answer: str
    text: str
    kind: Kind
    # Of a date, a time or a figure.
    value: Mention | None = None


@dataclass(frozen=True)
class AnswerSetting:
    """What the evidence tells of how to read a reply."""

    # Every name in a world. None for a user's own documents.
    names: NameIndex | None
    # Whether the documents have this folded word.
    is_known: Callable[[str], bool]
    date_order: DateOrder | None


class CandidateFinder:
    """Finds the candidates for one question."""

    def __init__(self, question: KeyedQuestion, setting: AnswerSetting) -> None:
        self._question, self._setting = question, setting
        self.asked = PlainText(plain(question.question), setting.date_order)
        self.spellings = [self._own_spelling(answer) for answer in question.answers]
        self.spellings += [
            spelling_of(question.answers[0], text, setting.date_order) for text in question.accept
        ]
        self.spellings += [
            Spelling(answer, f"{quarter[1]} quarter {quarter[2]}", "words")
            for answer in question.answers
            if (quarter := re.fullmatch(r"Q([1-4]) (\d{4})", answer))
        ]

    @cached_property
    def asked_terms(self) -> Terms:
        """The terms of the question."""
        return Terms(self.asked)

    def right_in(self, text: PlainText, *, wholly: bool = False) -> list[Candidate]:
        """The key's answers and the near misses, in order.

        `wholly` leaves out those with words missing.
        """
        found = [each for spelling in self.spellings for each in self._matches(spelling, text)]
        if not wholly and not self._setting.names:
            lacking = set(self._question.answers) - {
                each.value for each in found if each.is_right or each.is_misstated
            }
            found += self._partial_matches(
                [each for each in self.spellings if each.answer in lacking], text
            )
        return _without_overlaps(
            sorted(found, key=lambda each: (not each.is_right, each.is_doubtful))
        )

    def all_in(self, text: PlainText) -> list[Candidate]:
        """Those, and their rivals. What the question itself gives is no rival."""
        right = self.right_in(text)
        kinds = {each.kind for each in self.spellings[:1]} or self._kinds_asked_for()
        rivals = [each for kind in sorted(kinds) for each in self._rivals(kind, text)]
        return _without_overlaps([*right, *rivals])

    def _own_spelling(self, answer: str) -> Spelling:
        match self._question.type:
            case "date":
                return Spelling(answer, answer, "date", Mention(frozenset([answer]), 0, 0))
            case "number":
                # Its width tells a count of 1,284 from the year 1284.
                is_a_count = cue("how_many").search(self.asked.text) and answer.isdigit()
                width = len(f"{int(answer):,}" if is_a_count else answer)
                figure = Figure(frozenset([answer]), 0, width, unit=self._question.unit)
                return Spelling(answer, answer, "figure", figure)
        if self._setting.names:
            return Spelling(
                answer, answer, "identifier" if self._question.type == "identifier" else "words"
            )
        spelling = spelling_of(answer, answer, self._setting.date_order)
        is_an_identifier = self._question.type == "identifier" and re.fullmatch(r"[\d.]+", answer)
        return Spelling(answer, answer, "identifier") if is_an_identifier else spelling

    def _kinds_asked_for(self) -> set[Kind]:
        """A user's question that has no answer may have no type either."""
        by_type: dict[str, Kind] = {"date": "date", "number": "figure", "identifier": "identifier"}
        if self._question.type in by_type:
            return {by_type[self._question.type]}
        return {"words"} if self._setting.names else {"words", "date", "figure"}

    def _matches(self, spelling: Spelling, text: PlainText) -> Iterator[Candidate]:
        answer, wanted = spelling.answer, spelling.value
        if isinstance(wanted, Figure):
            yield from self._figures(answer, wanted, text)
        elif wanted:
            for each in text.dates if spelling.kind == "date" else times_in(text.text):
                if each.readings & wanted.readings:
                    is_open = len({reading[-5:] for reading in each.readings}) > 1
                    found = Candidate(
                        each.start, each.end, answer, is_right=True, is_doubtful=is_open
                    )
                    yield self._unless_bounded(
                        found, bound_on(text.text, each), bound_on(spelling.text, wanted)
                    )
            if spelling.kind == "date":
                yield from self._parts_of_a_date(answer, wanted, text)
        elif spelling.kind == "identifier":
            for each in _identifiers(text.text, spelling.text):
                if _is_the_same_identifier(text.text[each.start : each.end], spelling.text):
                    yield Candidate(each.start, each.end, answer, is_right=True)
        elif spelling.kind == "yes-or-no":
            yield from (
                replace(each, is_right=True) for each in _yes_or_no(text) if each.value == answer
            )
        elif self._setting.names:
            found_names = (each for each in self._names_in(text) if answer in each.readings)
            yield from (
                Candidate(each.start, each.end, answer, is_right=True) for each in found_names
            )
        else:
            yield from self._phrases(spelling, text)

    def _parts_of_a_date(self, answer: str, day: Mention, text: PlainText) -> Iterator[Candidate]:
        """Its year, with no other month. People take that as an answer to a plain "When?"."""
        is_enough = (
            not self._setting.names
            and cue("asks_when").search(self.asked.text)
            and not cue("asks_for_a_day").search(self.asked.text)
            and not text.dates
            and len(text.words) > _BARE_DATE
        )
        for each in text.figures:
            before = folded_words(text.text[max(each.start - 15, 0) : each.start])[-2:]
            month = next((months()[word] for word in before if word in months()), None)
            starts = tuple(f"{year}-{month:02}" if month else f"{year}-" for year in each.readings)
            if not any(reading.startswith(starts) for reading in day.readings):
                continue
            found = Candidate(each.start, each.end, answer, is_right=True, is_doubtful=True)
            flaw = "it gives only part of the date"
            yield (
                found
                if is_enough and not each.bound
                else replace(found, value="", is_right=False, flaw=flaw, is_loose=True)
            )

    def _phrases(self, spelling: Spelling, text: PlainText) -> Iterator[Candidate]:
        for phrase in phrases_of(spelling.text):
            for each in phrase.whole_in(_terms_of(text)):
                if self._repeats_the_question(text, each.start, each.end):
                    continue
                found = Candidate(each.start, each.end, spelling.answer, is_right=True)
                is_a_value = phrase.content[0].is_figure or phrase.content[0].text in months()
                bound = (
                    bound_on(text.text, Mention(frozenset(), each.start, each.end))
                    if is_a_value
                    else None
                )
                own = bound_on(
                    spelling.text,
                    Mention(frozenset(), phrase.content[0].start, phrase.content[-1].end),
                )
                yield self._unless_bounded(found, bound, own)

    def _repeats_the_question(self, text: PlainText, start: int, end: int) -> bool:
        """Whether the question has these words too, with the same two before or after them, and
        offers no choice.
        """
        asked = spaced_words(self.asked.text)
        own = folded_words(text.text[start:end])
        if f" {' '.join(own)} " not in asked or cue("or").search(asked):
            return False
        before = folded_words(text.text[max(0, start - 60) : start])[-2:]
        after = folded_words(text.text[end : end + 60])[:2]
        return any(
            len(run) == len(own) + 2 and f" {' '.join(run)} " in asked
            for run in (before + own, own + after)
        )

    def _partial_matches(
        self, spellings: Iterable[Spelling], text: PlainText
    ) -> Iterator[Candidate]:
        for spelling in spellings:
            for phrase in phrases_of(spelling.text) if spelling.kind == "words" else ():
                terms = _terms_of(text)
                partial = phrase.partly_in(terms, self.asked_terms.places, self._setting.is_known)
                for each in [*phrase.abbreviated_in(terms), *partial]:
                    if self._repeats_the_question(text, each.start, each.end):
                        continue
                    if each.is_enough:
                        found = Candidate(each.start, each.end, spelling.answer, is_right=True)
                        yield replace(found, is_doubtful=not each.is_whole, is_partial=each.is_half)
                    else:
                        flaw = "it gives only part of the answer, or one like it"
                        yield Candidate(
                            each.start, each.end, "", flaw=flaw, is_doubtful=True, is_loose=True
                        )

    def _figures(self, answer: str, wanted: Figure, text: PlainText) -> Iterator[Candidate]:
        # The key may leave out a scale that the question or the document states.
        scales = {
            1,
            *scales_in(self.asked.text),
            *(each.scale for each in self._in_the_evidence(wanted)),
        }
        values = as_digits(Decimal(value) * scale for value in wanted.readings for scale in scales)
        for each in [*text.figures, *(_years(text) if _is_a_year(wanted) else ())]:
            if each.readings & values or _is_a_fall(text, each, values):
                found = Candidate(
                    each.start, each.end, answer, is_right=True, is_doubtful=len(each.readings) > 1
                )
                period = each.period or _period_before(text, each)
                yield self._with_its_terms_checked(found, replace(each, period=period), wanted)
            elif _is_converted(each, wanted):
                same = replace(each, unit=wanted.unit)
                found = Candidate(each.start, each.end, answer, is_right=True, is_doubtful=True)
                yield self._with_its_terms_checked(found, same, wanted)
            elif each.unit == wanted.unit and not _is_a_year(wanted) and _is_nearly(each, wanted):
                flaw = "its figure is near the key's, but not the same"
                yield Candidate(
                    each.start, each.end, min(each.readings), flaw=flaw, is_doubtful=True
                )
        for term in _terms_of(text).all if not wanted.unit else ():
            is_an_ordinal = term.text in ordinals() and (term.stem != "1" or not text.figures)
            if is_an_ordinal and term.stem in values and term.stem not in self.asked_terms.places:
                yield Candidate(term.start, term.end, answer, is_right=True, is_doubtful=True)

    def _with_its_terms_checked(self, found: Candidate, given: Figure, wanted: Figure) -> Candidate:
        """The figure may lack its unit, period or bound, but not have another than the key or the
        document has.
        """
        stated = [wanted, *self._in_the_evidence(wanted)]
        if wanted.unit and given.unit and given.unit not in {each.unit for each in stated}:
            return _flawed(found, "its unit is wrong")
        periods = periods_in(self.asked.text) or {each.period for each in stated if each.period}
        if given.period and given.period not in (
            {wanted.period} if wanted.period else periods or {given.period}
        ):
            return _flawed(found, "its period is wrong")
        return self._unless_bounded(found, given.bound, *(each.bound for each in stated))

    def _unless_bounded(
        self, found: Candidate, bound: str | None, *allowed: str | None
    ) -> Candidate:
        if bound is None or bound in allowed:
            return found
        if (
            not any(allowed)
            and bound in ("most", "least")
            and cue("asks_for_a_limit").search(self.asked.text)
        ):
            return replace(found, is_doubtful=True)
        if re.search(pattern(bound, "bounds"), self.asked.text, re.IGNORECASE) and not any(allowed):
            return replace(found, is_doubtful=True)
        return replace(
            _flawed(found, "it gives a bound, not the answer"), is_doubtful=not any(allowed)
        )

    def _in_the_evidence(self, wanted: Figure) -> list[Figure]:
        """The figure as the key's passages write it."""
        return [
            each
            for each in self._passage_figures
            if wanted.readings & (each.readings | each.unscaled)
        ]

    @cached_property
    def _passage_figures(self) -> list[Figure]:
        passages = (
            []
            if self._setting.names
            else [each for need in self._question.needs for each in need.passages]
        )
        return [figure for each in passages for figure in _passage(each.text).figures]

    def _names_in(self, text: PlainText) -> list[Mention]:
        return list(self._setting.names.mentions(text.text)) if self._setting.names else []

    def _rivals(self, kind: Kind, text: PlainText) -> Iterator[Candidate]:
        if kind == "yes-or-no":
            yield from _yes_or_no(text)
            return
        given = {reading for each in self._of_kind(kind, self.asked) for reading in each.readings}
        for each in self._of_kind(kind, text):
            if not each.readings & given and self._is_alike(each, text):
                yield Candidate(
                    each.start,
                    each.end,
                    min(each.readings, default=text.text[each.start : each.end]),
                )
        if kind == "words":
            known = [(each.start, each.end) for each in self._names_in(text)]
            no_names = {word.text for word in self.asked.words}
            if self._setting.names:
                no_names.update(months())
            for each in capitalised_runs(text.text, no_names):
                if not is_within(known, each.start) and not is_within(known, each.end - 1):
                    yield Candidate(each.start, each.end, min(each.readings), is_loose=True)

    def _of_kind(self, kind: Kind, text: PlainText) -> Sequence[Mention]:
        match kind:
            case "date":
                return text.dates
            case "time":
                return list(times_in(text.text))
            case "figure":
                wanted = self.spellings[0].value if self.spellings else None
                return [
                    *text.figures,
                    *(_years(text) if isinstance(wanted, Figure) and _is_a_year(wanted) else ()),
                ]
            case "identifier" if self.spellings:
                return list(_identifiers(text.text, self.spellings[0].text))
            case "identifier":
                codes = (word for word in text.words if re.search(r"[a-z]\d{3}", word.text))
                return [Mention(frozenset([word.text]), word.start, word.end) for word in codes]
        return self._names_in(text)

    def _is_alike(self, mention: Mention, text: PlainText) -> bool:
        """Whether it could answer the question: a name of the same kind, or a figure of the same
        unit and order.
        """
        wanted = self.spellings[0].value if self.spellings else None
        if isinstance(mention, Figure):
            is_a_pronoun = text.text[mention.start : mention.end].lower() in (
                "one",
                "once",
                "twice",
            )
            if is_a_pronoun and len(text.words) > 3:
                return False
            before = folded_words(text.text[max(mention.start - 12, 0) : mention.start])[-1:]
            is_a_day = before and before[0] in months() and mention.end - mention.start < 3
            if is_a_day or (
                before and before[0] in word_list("labels") - set(folded_words(self.asked.text))
            ):
                return False
            following = re.compile(r" ([a-z]+)").match(text.text, mention.end)
            counts_something = (
                not mention.unit and following and following[1] not in word_list("function_words")
            )
            if counts_something and isinstance(wanted, Figure) and wanted.unit:
                return False
            return (
                _is_a_like_figure(mention, wanted)
                if isinstance(wanted, Figure)
                else not _is_a_year(mention)
            )
        names = self._setting.names
        if names and self._question.type in ("name", "names"):
            return all(self._kind_of_name in (None, names.kinds[name]) for name in mention.readings)
        return True

    @cached_property
    def _kind_of_name(self) -> str | None:
        """In a world, whether a person, a company or a vessel is asked for."""
        if self._setting.names and self._question.answers:
            return self._setting.names.kinds.get(self._question.answers[0])
        found = [
            (cue(f"asks_for_a_{kind}").search(self.asked.text), kind)
            for kind in ("person", "company", "vessel")
        ]
        return min(((each.start(), kind) for each, kind in found if each), default=(0, None))[1]


@lru_cache(4096)
def spelling_of(answer: str, text: str, order: DateOrder | None = None) -> Spelling:
    """Tells what kind of thing a user has typed.

    A date or a figure may have a word such as "about" beside it.
    """
    read = PlainText(text := plain(text).strip(), order)
    if answer in ("yes", "no") and text == answer:
        return Spelling(answer, text, "yes-or-no")
    values: list[tuple[Kind, Iterable[Mention]]] = [("date", read.dates), ("time", times_in(text))]
    for kind, mentions in [*values, ("figure", read.figures)]:
        for each in mentions:
            if _says_nothing_more(text[: each.start] + " " + text[each.end :]) and not re.match(
                r"0\d+$", text
            ):
                return Spelling(answer, text, kind, each)
    is_a_phrase = re.search(r"\s", text) and re.search(r"[^\W\d]{3}", text)
    is_a_span = re.fullmatch(
        r"\d{4} ?- ?\d\d(?:\d\d)?|\d+(?:s|st|nd|rd|th)|[a-z-]{3,}\d+s?|\d+-[a-z-]{3,}", text
    )
    is_an_identifier = re.search(r"\d", text) and not (is_a_phrase or is_a_span)
    return Spelling(answer, text, "identifier" if is_an_identifier else "words")


def _says_nothing_more(rest: str) -> bool:
    kinds = [
        pattern("roughly"),
        *(pattern(name, "bounds") for name in ("most", "least", "over", "under")),
    ]
    kinds += [
        pattern(name, "periods") for name in ("hour", "day", "week", "month", "quarter", "year")
    ]
    rest = re.sub("|".join(kinds), " ", rest, flags=re.IGNORECASE)
    return not re.search(r"[+#]", rest) and {"in", "on", "at", "the", "of"}.issuperset(
        folded_words(rest)
    )


@lru_cache(16)
def _terms_of(text: PlainText) -> Terms:
    return Terms(text)


@lru_cache(1024)
def _passage(text: str) -> PlainText:
    return PlainText(plain(text))


def _flawed(found: Candidate, flaw: str) -> Candidate:
    return replace(found, is_right=False, is_misstated=True, flaw=flaw, is_doubtful=False)


def _without_overlaps(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Of two that overlap, the one that is listed first stays, unless they are two of the key's
    answers.
    """
    kept: list[Candidate] = []
    holders: dict[int, Candidate] = {}
    for each in candidates:
        others = [holders[at] for at in range(each.start, each.end) if at in holders]
        if all(each.is_right and other.value != each.value for other in others):
            kept.append(each)
            holders.update(dict.fromkeys(range(each.start, each.end), each))
    return sorted(kept, key=lambda each: each.start)


def _is_a_year(figure: Figure) -> bool:
    is_plain = figure.end - figure.start == 4 and not figure.unit
    return is_plain and any(map(_YEAR.fullmatch, figure.readings))


def _years(text: PlainText) -> Iterator[Figure]:
    """The year of each date, and each that has a footnote's number run into it."""
    for day in text.dates:
        yield Figure(frozenset(each[:4] for each in day.readings), day.start, day.end)
    for found in re.finditer(
        rf"(?<=[a-z] )({_YEAR.pattern})[1-9]{{1,3}}(?= ?[.,](?!\d))", text.text
    ):
        yield Figure(frozenset([found[1], found[0]]), *found.span())


def _is_a_fall(text: PlainText, figure: Figure, values: frozenset[str]) -> bool:
    """Whether it gives a negative value as "fell by 8%" does, or in brackets as accounts do."""
    lead = text.text[max(figure.start - 30, 0) : figure.start]
    if not any(f"-{each}" in values for each in figure.readings):
        return False
    # After a noun, as in "it rose (8%)", brackets hold a remark.
    is_cut_by_a_bracket = ")" in text.text[figure.start : figure.end]
    bracket = r"\(" if is_cut_by_a_bracket else r"(?:^|[$£€]|(?:[:|]|\b(?:is|was|of|at)) )\("
    return bool(re.search(rf"(?:{pattern('falls')} |{bracket})$", lead, re.IGNORECASE))


def _period_before(text: PlainText, figure: Figure) -> str | None:
    """The period of a sum of money, as "the annual fee is" gives it."""
    lead = re.compile(r"(?:[A-Za-z]+:? ){1,8}$").search(
        text.text, max(figure.start - 60, 0), figure.start
    )
    periods = periods_in(lead[0]) if lead and figure.unit in CURRENCIES else set()
    return periods.pop() if len(periods) == 1 else None


def _is_converted(given: Figure, wanted: Figure) -> bool:
    """Whether they are the same amount in two units, as 2 years and 24 months are."""
    return any(
        as_digits(Decimal(each) * factor for each in one.readings) & other.readings
        for one, other in ((given, wanted), (wanted, given))
        if (factor := _EXACT_FACTORS.get((one.unit, other.unit)))
    )


def _is_nearly(given: Figure, wanted: Figure) -> bool:
    one, other = Decimal(min(given.readings)), Decimal(min(wanted.readings))
    return abs(one - other) <= abs(other) * _NEARLY


def _is_a_like_figure(given: Figure, wanted: Figure) -> bool:
    if _is_a_year(wanted):
        return not given.unit and any(map(_YEAR.fullmatch, given.readings))
    if given.unit and given.unit == wanted.unit:
        return True
    if _is_a_year(given) or (given.unit and wanted.unit):
        return False
    right = abs(Decimal(min(wanted.readings))) or Decimal(1)
    sizes = [
        max(abs(Decimal(reading)), min(right, Decimal(1))) / right for reading in given.readings
    ]
    return any(1 / _OTHER_MAGNITUDE < size < _OTHER_MAGNITUDE for size in sizes)


def _yes_or_no(text: PlainText) -> Iterator[Candidate]:
    """The word must stand alone, as it does not in "no idea"."""
    following = "|".join(map(pattern, ("and", "or", "subject")))
    for value in ("yes", "no"):
        alone = rf"{pattern(value)}(?=\s*(?:$|[^\w\s]|{following}))"
        yield from (
            Candidate(*found.span(), value)
            for found in re.finditer(alone, text.text, re.IGNORECASE)
        )


def _identifiers(text: str, like: str) -> Iterator[Mention]:
    """Whatever has letters and digits where `like` has them, with any marks between."""
    shape = r"[\s./:#_-]{0,3}".join(
        r"\d" if each.isdigit() else r"[^\W\d_]" for each in "".join(folded_words(like))
    )
    for found in re.finditer(
        rf"(?:(?<![^\W_])|(?<=\bv)(?=\d))(?<!\d\.){shape}(?![^\W_]|[.-]\d)", text
    ):
        yield Mention(frozenset([_identifier_form(found[0])]), *found.span())


def _identifier_form(identifier: str) -> str:
    """Its letters and digits in folded case, with the points and colons that stand
    between digits.
    """
    return "".join(re.findall(r"[^\W_]|(?<=\d)[.:](?=\d)", identifier.casefold()))


def _is_the_same_identifier(given: str, wanted: str) -> bool:
    """Hyphens and spaces may be left out, but those of a short one may not be moved."""
    groups = [re.findall(r"\d+", each) for each in (given, wanted)]
    is_regrouped = (
        min(map(len, groups)) > 1 and groups[0] != groups[1] and len("".join(groups[1])) < 9
    )
    return _identifier_form(given) == _identifier_form(wanted) and not is_regrouped
