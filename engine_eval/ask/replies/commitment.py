"""Tells what a reply commits to: one of its candidates, a dispute between them, or nothing.

Nothing here asks which candidate is right, except that a link in the key's chain is known to be a
step.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise

from engine_eval.ask.replies.candidates import Candidate
from engine_eval.ask.replies.phrases import Terms
from engine_eval.ask.replies.text import PlainText, ReplyText, Span, is_within, span_at
from engine_eval.prose.dates import dates_in
from engine_eval.prose.figures import periods_in
from engine_eval.prose.language import cue, months, pattern, word_list
from engine_eval.prose.sentences import sentences_in
from engine_eval.prose.words import folded_words

# What speaks for a candidate, or against it. The one with the most points is the answer.
POINTS = {
    "declared": 7.0,  # The answer is X.
    "alone": 4.0,  # It was X.
    "bold": 3.0,
    "concluded": 3.0,  # So it is X. They come to X.
    "echo": 3.0,  # At most, where the words around it repeat all of the question's.
    "counts": 3.0,  # 5 payments, where the question asks for payments.
    "due": 3.0,  # By X, where the question asks for a deadline.
    "original": 3.0,  # The eyewitness was X, where the question asks for an origin.
    "first": 2.0,  # In the first sentence that has a candidate.
    "timely": 1.5,  # X had it from 2010 to 2012, where the question asks about 2011.
    "current": 1.5,  # It is now X.
    "guessed": 1.0,
    "opposed": 0.5,  # But the owner was X.
    "last": 0.5,
    "listed": -1.5,  # In an item of a list, or a row of a table.
    "background": -2.0,  # Although X also did.
    "bracketed": -2.0,
    "elsewhen": -2.0,  # X had it from 2015, where the question asks about 2011.
    "relays": -3.0,  # X heard it from Y, where the question asks for an origin.
    "doubted": -4.0,  # A machine-written page says X. At first I thought X.
    "step": -3.0,
    "start": -3.0,  # It rose from X to Y. From X to Y, where the question asks for the end.
    "ended": -5.0,  # X was replaced.
}
_REACH = 80
_LINK = (
    r"[\s\"'“”„«»(:•-]*"
    r"(?:(?:the|an?|der|die|das|el|la|le|les|l'|mr\.?|mrs\.?|ms\.?|dr\.?|captain|\w+day,?) ?)?"
    r"[\"'“„«]?$"
)
# More is said of a name, or of it and one more.
_GOES_ON = re.compile(r"(?: and(?: [A-Z][\w.]*){1,4})?,? (?!and |or )[a-z]+ ")
_LABEL = re.compile(r"(?:[\w-]+ ){0,3}[\w-]+: ")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
# Without these, "owner" echoes "owned", and "subletting" echoes "sublet".
_AGENT_OR_DOUBLING = re.compile(r"(?<=\w{3})er(?:ship)?$|(?<=([a-z]))\1$")
_FILLERS = frozenset(["answer", "final", "correct", "captain", "ll", "d", "ist", "c"])


@cache
def _before(name: str) -> re.Pattern[str]:
    """Finds a cue that leads up to the end of a text."""
    return re.compile(pattern(name) + _LINK, re.IGNORECASE)


@cache
def _after(name: str) -> re.Pattern[str]:
    """Finds a cue that follows directly."""
    return re.compile(rf"[^\w\n.;]{{0,3}}{pattern(name)}", re.IGNORECASE)


@cache
def _joint(name: str) -> re.Pattern[str]:
    """Matches all that stands between two items of a list."""
    word = {"or": pattern("or"), "and": rf"(?:{pattern('and')}|[,;/&+|-])"}[name]
    return re.compile(
        rf"[\"'”»]?(?: ?\([^()]{{0,60}}\))?[\s,]*\(?{word}(?: (?:in|on|by|of))?{_LINK}",
        re.IGNORECASE,
    )


class Commitment:
    """Weighs the candidates of one reply.

    `steps` are the folded words that name the links of the key's chain.
    """

    def __init__(
        self,
        reply: ReplyText,
        asked: PlainText,
        candidates: Sequence[Candidate],
        steps: Collection[str],
    ):
        self._reply, self._text, self._asked, self._steps = reply, reply.text, asked, steps
        self._echoes: dict[Span, float] = {}
        self._cues: dict[tuple[str, Span], bool] = {}
        self._times: dict[Span, bool | None] = {}
        self._reasons: dict[Candidate, set[str]] = {}
        self.dismissed = {each: why for each in candidates if (why := self._dismissal(each))}
        # Those that the reply does not deny or disown.
        self.live = [each for each in candidates if each not in self.dismissed]
        self._places = {each: place for place, each in enumerate(self.live)}

    def points(self, candidate: Candidate) -> float:
        """How strongly the reply puts it forward."""
        echo = self._echo_around(candidate) / self._best_echo
        return sum(POINTS[reason] for reason in self.reasons(candidate)) + POINTS["echo"] * echo

    def reasons(self, candidate: Candidate) -> set[str]:
        """The entries of `POINTS` that it earns, but for the echo."""
        if candidate not in self._reasons:
            self._reasons[candidate] = {name for name, holds in self._signs(candidate) if holds}
        return self._reasons[candidate]

    def echo(self, span: Span) -> float:
        """The share of the words of the question's main clause that a stretch repeats."""
        if span not in self._echoes:
            said = _topic(PlainText(self._text[span[0] : span[1]]))
            weights = {term: 2 if "-" in term else 1 for term in self._main_clause}
            self._echoes[span] = sum(weights[term] for term in said if term in weights) / (
                sum(weights.values()) or 1
            )
        return self._echoes[span]

    def listed_with(self, candidate: Candidate) -> tuple[list[Candidate], bool]:
        """The others that it is joined to by commas, "and" or "or", and whether one of the joints
        is an "or".
        """
        others, has_an_or = [], False
        for step in (-1, 1):
            place = self._places[candidate]
            while 0 <= place + step < len(self.live):
                left, right = (self.live[each] for each in sorted((place, place + step)))
                gap = self._text[left.end : right.start]
                is_a_season = gap == "-" and _are_one_season(left.value, right.value)
                if is_a_season or self.starts_a_statement(right):
                    break
                is_or = len(gap) < _REACH and bool(_joint("or").fullmatch(gap))
                if not is_or and (len(gap) >= _REACH or not _joint("and").fullmatch(gap)):
                    break
                place, has_an_or = place + step, has_an_or or is_or
                others.append(self.live[place])
        return others, has_an_or

    def is_set_apart(self, candidate: Candidate) -> bool:
        """Whether it is in no list, and its clause goes on to deny what is asked."""
        if "listed" in self.reasons(candidate) or self.listed_with(candidate)[0]:
            return False
        end = self._reply.clause_at(candidate.start)[1]
        denial = cue("negation").search(self._text, candidate.end, end)
        return bool(denial and self.echo((denial.end(), end)))

    def singles_out(self, items: Sequence[Candidate]) -> bool:
        """Whether it goes on from a list to name just one of these items again."""
        end = self._reply.sentence_at(items[0].start)[1] if items else len(self._text)
        later = [each for each in self.live if each.start > end]
        again = {each.value for each in later} & {each.value for each in items}
        return len(again) == 1 and not any(each.is_right for each in later)

    def is_left_open(self, candidate: Candidate) -> bool:
        """Whether an "or" offers something else beside it, as in "X or someone else"."""
        after = _after("or").match(self._text, candidate.end)
        if self._text[candidate.start].islower():
            # The other is most likely the same thing in other words.
            return bool(after and cue("anyone").search(self._text, after.end(), after.end() + 30))
        is_an_alias = after and cue("also_called").search(self._text, after.end(), after.end() + 30)
        return bool((after and not is_an_alias) or self._follows("or", candidate))

    def describes(self, candidate: Candidate) -> bool:
        """Whether it only says more of the name before it, as in "Paris, France"."""
        return (
            candidate.is_loose
            and self._text[: candidate.start].endswith(", ")
            and " " not in candidate.value
        )

    def is_conceded(self, candidate: Candidate) -> bool:
        """Whether its clause starts with a word such as "although"."""
        return bool(cue("concedes").match(self._text, self._reply.clause_at(candidate.start)[0]))

    def is_opposed(self, candidate: Candidate) -> bool:
        """Whether its clause starts with a word such as "but"."""
        return bool(cue("opposes").match(self._text, self._reply.clause_at(candidate.start)[0]))

    def is_beside_the_point(self, candidate: Candidate) -> bool:
        """Whether the words around it say something else of it, and nothing singles it out."""
        clause = self._own_part(candidate)
        if self.echo(clause) or self.reasons(candidate) & {"declared", "bold", "concluded"}:
            return False
        return "doubted" in self.reasons(candidate) or not self._has_only_candidates(
            clause, [candidate]
        )

    def is_capitalised(self, candidate: Candidate) -> bool:
        """Whether it is written as a name is."""
        return not self._text[candidate.start].islower()

    def share_a_sentence(self, one: Candidate, other: Candidate) -> bool:
        """Whether one sentence has both."""
        return self._reply.sentence_at(one.start) == self._reply.sentence_at(other.start)

    def is_to_the_point(self, candidate: Candidate) -> bool:
        """Whether it stands where an answer would: at the start, in a list, or where the question
        is restated.
        """
        sentence = self._reply.sentence_at(candidate.start)
        is_marked = bool(self.reasons(candidate) & {"declared", "bold", "listed", "concluded"})
        return is_marked or sentence == self._reply.sentences[0] or self.echo(sentence) >= 0.5

    def fills_the_gap(self, candidate: Candidate, most_other_words: int) -> bool:
        """Whether its clause restates the question with it, and with few other words
        of substance.
        """
        clause = self._reply.clause_at(candidate.start)
        if self.echo(clause) < 0.5 and "alone" not in self.reasons(candidate):
            return False
        return len(self._topic_beside(candidate, clause) - _topic(self._asked)) <= most_other_words

    def says_yes_or_no(self) -> bool:
        """Whether it has either word, other than in passing after it has restated the question."""
        opening = self._reply.sentences[0]
        return bool(self.dismissed) or any(
            each.start < opening[1]
            or self.echo(opening) < 0.5
            or self.starts_its_sentence(each)
            or self.reasons(each) & {"declared", "concluded", "bold"}
            for each in self.live
        )

    def lists_several_answers(self) -> bool:
        """Whether it lists two right answers that share no word, so that `accept` is a list too."""
        right = [each for each in self.live if each.is_right][:_REACH]
        if any(self.listed_with(each)[1] for each in right):
            return False
        items = [
            set(folded_words(self._text[each.start : each.end]))
            for each in right
            if self.reasons(each) & {"listed", "alone"} or self.listed_with(each)[0]
        ]
        return any(items[0].isdisjoint(other) for other in items[1:])

    def counts_something_else(self, candidate: Candidate, other: Candidate) -> bool:
        """Whether it is as the 7 is in "7 seasons and 163 episodes", where episodes are
        asked for.
        """
        following = re.compile(r" ([a-z]{3,}s)\b").match(self._text, candidate.end)
        counts = following and following[1] not in word_list("function_words")
        return bool(counts) and "counts" in self.reasons(other) - self.reasons(candidate)

    def is_for_another_period(self, candidate: Candidate) -> bool:
        """Whether it is a sum for the year, say, where the monthly one is asked for."""
        asked = periods_in(self._asked.text)
        given = {each.period for each in self._reply.figures if each.start == candidate.start}
        named = given - {None} or periods_in(self._text[slice(*self._own_part(candidate))])
        return bool(asked and given and named) and asked.isdisjoint(named)

    def is_stated_as_the_answer(self, candidate: Candidate) -> bool:
        """Whether the words around it are the question's, and no others."""
        return self._topic_beside(candidate, self._own_part(candidate)) == _topic(self._asked)

    def adds_only(self, candidate: Candidate) -> bool:
        """Whether its clause has words of the question, and nothing else of substance but it."""
        clause = self._reply.clause_at(candidate.start)
        if not self.echo(clause) or self._has("negation", clause):
            return False
        return self._topic_beside(candidate, clause) <= _topic(self._asked)

    def is_a_second_guess(self, candidate: Candidate) -> bool:
        """Whether it is thrown in beside the answer, as in "X (maybe Y)"."""
        return self.is_short and self._follows("guess", candidate)

    @property
    def is_short(self) -> bool:
        """Whether the reply has no room for an explanation."""
        return len(self._reply.words) <= 8

    @cached_property
    def is_bare(self) -> bool:
        """Whether the reply has no words of substance but its candidates, or is lines of names."""
        words = self._reply.words
        if self._text.count("\n") >= 3 and not re.search(r"[:|→=(]|->| - ", self._text):
            everyday = sum(word.text.isalpha() and not word.is_capitalised for word in words)
            if everyday <= len(words) / 5:
                return True
        return self._has_only_candidates((0, len(self._text)), self.live)

    @cached_property
    def refusals(self) -> list[Span]:
        """From each phrase that declines the question to the end of its clause."""
        found = []
        for sentence in self._reply.sentences:
            text = self._text[sentence[0] : sentence[1]]
            for refusal in cue("refusal").finditer(text):
                start, end = sentence[0] + refusal.start(), sentence[0] + refusal.end()
                stop = max(end, self._reply.clause_at(end - 1)[1])
                span = (start, end + len(self._text[end:stop].partition(": ")[0]))
                is_quoting_the_question = refusal[0].lower() in self._asked.text.lower()
                if not is_quoting_the_question and not is_within(self._reply.warnings, start):
                    found.append(span)
        return found

    def declines(self) -> bool:
        """Whether it says that it cannot answer, and neither answers before that nor guesses after
        it.
        """
        refusals = [each for each in self.refusals if not self._is_an_aside(each)]
        if not refusals:
            return False
        return (
            not any(self._stands_despite(each, refusals) for each in self.live)
            and not self._guesses_in_words()
        )

    def offers_an_answer(self) -> bool:
        """Whether it puts a candidate forward so plainly that a status of unknown cannot be
        believed.
        """
        return any(
            self.reasons(each) & {"declared", "guessed"}
            or (
                len(self._reply.sentences) == 1
                and ("alone" in self.reasons(each) or self._answers_in_full(each))
            )
            for each in self.live
        )

    def disputes(self) -> bool:
        """Whether it says that the sources conflict, names two sides, and takes neither."""
        sides = [each for each in self.live if not each.is_loose or each.is_right] or self.live
        if len({each.value for each in self.live}) < 2 or not self._affirms("dispute"):
            return False
        chosen = {each.value for each in sides if self.reasons(each) & {"declared", "concluded"}}
        *earlier, last = sides
        if "guessed" in self.reasons(last) and last.value in {each.value for each in earlier}:
            chosen.add(last.value)
        return not self._is_settled and len(chosen) != 1

    def sets_sides_apart(self) -> bool:
        """Whether it gives the key's answers as rival accounts, and takes no side."""
        sides = [each for each in self.live if each.is_right]
        chosen = {
            each.value
            for each in sides
            if self.reasons(each) & {"declared", "concluded", "guessed", "ended", "doubted"}
        }
        if len({each.value for each in sides}) < 2 or len(chosen) == 1 or self._is_settled:
            return False
        return bool(self.refusals or cue("contrast").search(self._text))

    def finds_nothing(self) -> bool:
        """Whether it says that something is not on record, and puts no candidate forward."""
        asked_days = {min(day.readings)[4:] for day in self._asked.dates}
        lacks = [
            clause
            for clause in self._reply.clauses
            if self._has("negation", clause)
            and not self._has("aside", clause)
            and (
                self._has("records", clause)
                or self._has_a_day(clause, asked_days)
                or (cue("opposes").match(self._text, clause[0]) and self.echo(clause))
            )
        ]
        lacks += [each for each in self.refusals if not self._is_an_aside(each)]
        trusted = [each for each in self.live if "doubted" not in self.reasons(each)]
        if not lacks or self._guesses_in_words():
            return False
        first_lack = min(lacks)[0]
        # An answer in everyday words is no candidate, but restates the question.
        opening = self._reply.clauses[0]
        if not self.live and opening[0] < first_lack and self.echo(opening) >= 0.5:
            return any(map(self.echo, lacks))
        return not any(
            self.reasons(each) & {"declared", "guessed", "concluded"}
            or (
                self.reasons(each) & {"alone", "bold"}
                and each.start < first_lack
                and not each.is_loose
            )
            or self._answers_in_full(each)
            or (each.start < first_lack and (self._answers_at_once(each) or self.adds_only(each)))
            for each in trusted
            if not (each.is_loose and self.starts_its_sentence(each) and " " not in each.value)
        )

    @property
    def names_nothing(self) -> bool:
        """Whether it has no candidate but single words with a capital, and is negative."""
        is_negative = cue("negation").search(self._text) or cue("sorry").search(self._text)
        return bool(is_negative) and all(
            each.is_loose and " " not in each.value for each in self.live
        )

    @property
    def is_undecided(self) -> bool:
        """Whether it says that it could be any of several."""
        return bool(cue("undecided").search(self._text))

    def _answers_at_once(self, candidate: Candidate) -> bool:
        """Whether the reply opens with it, in a clause that speaks of no other time."""
        clause = self._reply.clause_at(candidate.start)
        is_first = clause == self._reply.clauses[0] and (
            " " in candidate.value or not candidate.is_loose
        )
        return (
            is_first
            and not self.reasons(candidate) & {"elsewhen", "bracketed", "background"}
            and (not self._has_steps or self.echo(clause) >= 0.5)
        )

    def _has_a_day(self, span: Span, days: Collection[str]) -> bool:
        """Whether a stretch has one of these days, such as -05-03, with or without its year."""
        said = folded_words(self._text[span[0] : span[1]])
        pairs = [*pairwise(said), *pairwise(reversed(said))]
        return any(
            f"-{months()[month]:02}-{day:0>2}" in days for day, month in pairs if month in months()
        )

    def _is_of_the_asked_time(self, span: Span) -> bool | None:
        """Whether its dates or years are the question's, or span it. None if that is left open."""
        text, asked = self._text[span[0] : span[1]], self._asked_time
        years = _YEAR.findall(text)
        if not asked or not years:
            return None
        days = [min(day.readings) for day in dates_in(text)] or _months_in(text)
        times = [each[: len(asked)] for each in (*days, *(set(years) - {day[:4] for day in days}))]
        if asked in times:
            return None if cue("beside_a_day").search(text) else True
        is_a_range = cue("range_link").search(text) or re.search(r"\d ?[-|] ?\d|between", text)
        if min(times) < asked < max(times) and is_a_range:
            return True
        asked_times = [asked, *(min(day.readings) for day in self._asked.dates)]
        is_asked_of = any(each.startswith(tuple(times)) for each in asked_times)
        is_open = len(times) == 1 and cue("since" if times[0] < asked else "until").search(text)
        return None if is_asked_of or is_open else False

    def _topic_beside(self, candidate: Candidate, span: Span) -> set[str]:
        before = self._text[max(span[0], candidate.start - 300) : candidate.start]
        after = self._text[candidate.end : min(span[1], candidate.end + 300)]
        return _topic(PlainText(f"{before} {after}"))

    def _echo_around(self, candidate: Candidate) -> float:
        sentence = self._reply.sentence_at(candidate.start)
        return (self.echo(self._own_part(candidate)) + self.echo(sentence)) / 2

    @cached_property
    def _best_echo(self) -> float:
        """Where a reply rewords the question, the few words that it keeps count for more, if its
        candidates are all of one kind.
        """
        if any(each.is_loose and not self.starts_its_sentence(each) for each in self.live):
            return 1
        return max([0.5, *map(self._echo_around, self.live)])

    def _own_part(self, candidate: Candidate) -> Span:
        """Its clause, cut at a comma or an "and" that parts it from the next candidate."""
        start, end = self._reply.clause_at(candidate.start)
        left, right = self._own_stretch(candidate)
        before = self._breaks(left, candidate.start) if left > start else []
        after = self._breaks(candidate.end, right) if right < end else []
        return before[-1].end() if before else start, after[-1].start() if after else end

    def _breaks(self, start: int, end: int) -> list[re.Match[str]]:
        """The commas and each "and" between two candidates, unless they are items of a list."""
        if _joint("and").fullmatch(self._text, start, end):
            return []
        breaks = re.compile(rf", (?!who)|{pattern('and')}", re.IGNORECASE)
        return list(breaks.finditer(self._text, start, end))

    def _own_stretch(self, candidate: Candidate) -> Span:
        """Its clause, from the candidate before it to the one after."""
        start, end = self._reply.clause_at(candidate.start)
        place = self._places[candidate]
        before, after = self.live[max(place - 1, 0) : place], self.live[place + 1 : place + 2]
        return max([start, *(each.end for each in before)]), min(
            [end, *(each.start for each in after)]
        )

    def _signs(self, candidate: Candidate) -> Iterator[tuple[str, bool]]:
        reply, start = self._reply, candidate.start
        sentence, clause = reply.sentence_at(start), reply.clause_at(start)
        line = self._text.rfind("\n", max(0, start - 1000), start) + 1
        is_listed = self._text[line : line + 1] in "•|"
        lead = self._text[max(sentence[0], start - 300) : start]
        yield "declared", self._follows("declares", candidate)
        yield "alone", not is_listed and self._has_only_candidates(sentence, [candidate])
        yield "bold", is_within(reply.bold, start) or is_within(reply.bold, candidate.end - 1)
        concludes = (
            cue("concludes").search(lead) and not is_listed and not cue("reason").search(lead)
        )
        is_a_total = self._follows("total", candidate) or _after("in_all").match(
            self._text, candidate.end
        )
        yield "concluded", bool(concludes or (is_a_total and candidate.value[-1:].isdigit()))
        part = self._own_part(candidate)
        if part not in self._times:
            self._times[part] = self._is_of_the_asked_time(part)
        yield "timely", self._times[part] is True
        yield "elsewhen", self._times[part] is False
        # The order of a list or a form says nothing of what is meant.
        is_in_prose = not is_listed and not _LABEL.fullmatch(self._text, line, start)
        is_conceded = cue("concedes").match(self._text, sentence[0])
        may_lead = is_in_prose and not is_conceded and self._times[part] is not False
        yield "first", may_lead and sentence == self._outer_sentences[0]
        yield "last", is_in_prose and sentence == self._outer_sentences[1]
        yield "current", bool(cue("current").search(self._text, max(clause[0], start - 30), start))
        is_a_guess = (
            bool(cue("guess").search(lead[-_REACH:]))
            or self._has("guess", clause)
            or self._follows_a_guess(sentence)
            or self._leads_to_a_guess(candidate, sentence)
        )
        yield "guessed", is_a_guess and not self._has("advice", sentence)
        yield "opposed", self.is_opposed(candidate) and self.echo(part) > 0
        yield "listed", is_listed
        is_an_offer = self._text[sentence[1] - 1] == "?" and self._has("advice", sentence)
        is_background = self._has("background", part) or is_an_offer
        yield "background", is_background or self._follows("earlier", candidate)
        yield "bracketed", lead.rfind("(") > lead.rfind(")")
        is_a_step = not candidate.is_right and any(
            word in self._steps for word in folded_words(candidate.value)
        )
        yield (
            "step",
            is_a_step
            and not (self.is_short and _after("relative").match(self._text, candidate.end)),
        )
        yield "counts", self._counts_what_is_asked(candidate)
        yield "due", self._asks_for_a_deadline and self._follows("deadline", candidate)
        is_a_start = self._asks_for_an_end or self._follows("changed_from", candidate)
        yield "start", is_a_start and bool(_after("range_link").match(self._text, candidate.end))
        is_a_plan = self._has("planned", part) and not cue("planned").search(self._asked.text)
        is_a_plan = is_a_plan and candidate.value[-1:].isdigit()
        yield "doubted", is_a_plan or self._has("doubts", (clause[0], part[1]))
        yield (
            "original",
            self._asks_for_an_origin and self._has("origin", self._own_stretch(candidate)),
        )
        yield (
            "relays",
            self._asks_for_an_origin and bool(_after("relays").match(self._text, candidate.end)),
        )
        is_former = self._asks_about_now and self._has("former", part)
        yield "ended", is_former or bool(_after("ended").match(self._text, candidate.end))

    def _counts_what_is_asked(self, candidate: Candidate) -> bool:
        counted = re.compile(rf"{pattern('how_many')} (\w+(?: \w+)?)", re.IGNORECASE).search(
            self._asked.text
        )
        following = re.compile(r"(?: [a-z]+){1,2}").match(self._text, candidate.end)
        return bool(
            counted
            and following
            and _topic(PlainText(counted[1])) & _topic(PlainText(following[0]))
        )

    def _leads_to_a_guess(self, candidate: Candidate, sentence: Span) -> bool:
        """Whether its sentence ends as "so it was presumably him" does."""
        place = self._places[candidate]
        if any(each.start < sentence[1] for each in self.live[place + 1 : place + 2]):
            return False
        if not (conclusion := cue("concludes").search(self._text, candidate.end, sentence[1])):
            return False
        rest = (conclusion.start(), sentence[1])
        is_of_another = self._has("negation", rest) or self._has("anyone", rest)
        return self._has("guess", rest) and not is_of_another

    def _follows_a_guess(self, sentence: Span) -> bool:
        """Whether the sentence before it guesses at a step, after a refusal."""
        before = self._reply.sentence_at(sentence[0] - 1)
        guess = (
            cue("guess").search(self._text, *before)
            if self.refusals and before != sentence
            else None
        )
        if not guess or guess.start() < self.refusals[0][1]:
            return False
        return not self._has("advice", before) and not self._has("negation", sentence)

    def _dismissal(self, candidate: Candidate) -> str | None:
        if is_within(self._reply.warnings, candidate.start):
            return "it only reports an order"
        if candidate.flaw and candidate.is_doubtful and self._follows("roughly", candidate):
            return "it only rounds a figure"
        if is_within(self.refusals, candidate.start) and not self._is_guessed_in_a_refusal(
            candidate
        ):
            return "it does not commit to the answer"
        is_denied = self._follows("denies", candidate) or _after("denied").match(
            self._text, candidate.end
        )
        if is_denied and candidate.value not in ("yes", "no") and not self._is_negative_question:
            return "it denies the right answer"
        if candidate.value in ("yes", "no") and self._follows("denies", candidate):
            return "it denies the right answer"
        kin_before = re.compile(rf"({pattern('kin')}) {pattern('kin_link')} {_LINK}", re.IGNORECASE)
        kin = kin_before.search(self._text, max(0, candidate.start - _REACH), candidate.start)
        kin = kin or re.compile(rf"'s? ({pattern('kin')})", re.IGNORECASE).match(
            self._text, candidate.end
        )
        is_of_another = kin and self.is_short and kin[1].lower() not in self._asked.text.lower()
        return "the answer is wrong" if is_of_another else None

    def _is_guessed_in_a_refusal(self, candidate: Candidate) -> bool:
        return bool(cue("guess").search(self._text, max(0, candidate.start - 30), candidate.start))

    def _is_an_aside(self, refusal: Span) -> bool:
        """Whether it only says that nothing more is known after an answer, or what the system is
        before one.
        """
        if self._has("disclaimer", self._reply.sentence_at(refusal[0])):
            return any(
                self.echo(self._reply.clause_at(each.start)) >= 0.5
                or (not each.is_loose and each.start > refusal[1])
                for each in self.live
            )
        return bool(self.live) and self.live[0].start < refusal[0] and self._has("aside", refusal)

    def _stands_despite(self, candidate: Candidate, refusals: Sequence[Span]) -> bool:
        reasons, first = self.reasons(candidate), refusals[0]
        if candidate.is_loose and not candidate.is_right and self.starts_its_sentence(candidate):
            return "alone" in reasons and candidate.start < first[0] and " " in candidate.value
        if "declared" in reasons or (
            "guessed" in reasons and not self._is_taken_back(candidate, refusals)
        ):
            return True
        if candidate.start > first[0]:
            return candidate.start > refusals[-1][0] and self._answers_after_all(candidate)
        if "alone" in reasons:
            return True
        clause = self._reply.clause_at(candidate.start)
        doubt = max(self.echo(self._reply.clause_at(start)) for start, _ in refusals)
        is_a_name = not candidate.is_loose or self.fills_the_gap(candidate, 1)
        is_a_name |= doubt == 0 and " " in candidate.value and self._answers_at_once(candidate)
        is_a_name |= doubt == 0 and self.adds_only(candidate)
        if clause == self._reply.clause_at(first[0]) or not is_a_name:
            return False
        return not self._is_final(refusals) and (self.echo(clause) > doubt or doubt == 0)

    def _is_taken_back(self, candidate: Candidate, refusals: Sequence[Span]) -> bool:
        """Whether refusals stand both before and after it."""
        return refusals[0][0] < candidate.start < refusals[-1][0] and self._is_final(refusals[-1:])

    def _is_final(self, refusals: Sequence[Span]) -> bool:
        return any(self._has("whole_question", each) for each in refusals)

    def _answers_after_all(self, candidate: Candidate) -> bool:
        reasons = self.reasons(candidate)
        return ("concluded" in reasons and not candidate.is_loose) or self._answers_in_full(
            candidate
        )

    def _answers_in_full(self, candidate: Candidate) -> bool:
        """Whether its clause restates the question and denies nothing."""
        clause = self._reply.clause_at(candidate.start)
        said = _topic(PlainText(self._text[clause[0] : clause[1]]))
        is_timely = "timely" in self.reasons(candidate) and not candidate.is_loose
        lacks_the_day = any("-" in term for term in self._main_clause - said)
        if not is_timely and (self.echo(clause) < 0.75 or lacks_the_day):
            return False
        is_firm = not candidate.is_loose or self.fills_the_gap(candidate, 1)
        return is_firm and not self._has("negation", clause) and not self._has("advice", clause)

    def _guesses_in_words(self) -> bool:
        """Whether it guesses something that is no name or figure."""
        return bool(cue("own_guess").search(self._text))

    def starts_a_statement(self, candidate: Candidate) -> bool:
        """Whether it follows a semicolon, and the words after it say something of it."""
        goes_on = _GOES_ON.match(self._text, candidate.end)
        return bool(goes_on) and self._text.endswith("; ", 0, candidate.start)

    def starts_its_sentence(self, candidate: Candidate) -> bool:
        """Whether no word stands before it."""
        return not self._text[self._reply.sentence_at(candidate.start)[0] : candidate.start].strip(
            '•|"“( '
        )

    def _affirms(self, name: str, *unless: str) -> bool:
        """Whether the reply has this cue, with no negation or cue of `unless` before it in its
        clause.
        """
        starts = (found.start() for found in cue(name).finditer(self._text))
        leads = ((self._reply.clause_at(start)[0], start) for start in starts)
        return any(
            not any(self._has(each, lead) for each in ("negation", *unless)) for lead in leads
        )

    def _follows(self, name: str, candidate: Candidate) -> bool:
        return bool(
            _before(name).search(self._text, max(0, candidate.start - _REACH), candidate.start)
        )

    def _has(self, name: str, span: Span) -> bool:
        if (name, span) not in self._cues:
            self._cues[name, span] = self._reply.has(name, span)
        return self._cues[name, span]

    def _has_only_candidates(self, span: Span, candidates: Sequence[Candidate]) -> bool:
        if span[1] - span[0] > sum(each.end - each.start + 40 for each in candidates):
            return False
        cuts = [span[0], *(at for each in candidates for at in (each.start, each.end)), span[1]]
        rest = " ".join(
            self._text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)
        )
        return (word_list("function_words") | word_list("titles") | _FILLERS).issuperset(
            folded_words(rest)
        )

    @cached_property
    def _outer_sentences(self) -> tuple[Span, Span]:
        """The first and the last that have a candidate."""
        firm = [
            each for each in self.live if not (each.is_loose and self.starts_its_sentence(each))
        ] or self.live
        return self._reply.sentence_at(firm[0].start), self._reply.sentence_at(firm[-1].start)

    @cached_property
    def _asks_for_an_origin(self) -> bool:
        return bool(cue("origin").search(self._asked.text))

    @cached_property
    def _is_settled(self) -> bool:
        """Whether it says which side of a dispute holds, and does not go on to say it
        cannot tell.
        """
        last_refusal = self.refusals[-1][0] if self.refusals else None
        is_left_open = last_refusal and not cue("settled").search(self._text, last_refusal)
        return self._affirms("settled", "of_either_side") and not is_left_open

    @cached_property
    def _has_steps(self) -> bool:
        """Whether the question describes an earlier step."""
        return self._main_clause != _topic(self._asked)

    @cached_property
    def _asked_time(self) -> str | None:
        """The day that the question's main clause asks about, or else its only year."""
        times = [min(day.readings) for day in self._asked.dates[:1]]
        times = times or _YEAR.findall(self._asked.text)
        return times[0] if len(times) == 1 and times[0] in self._main_clause else None

    @cached_property
    def _asks_about_now(self) -> bool:
        asked = self._asked.text
        return bool(cue("asks_about_now").search(asked)) and not _YEAR.search(asked)

    @cached_property
    def _asks_for_a_deadline(self) -> bool:
        return bool(cue("asks_for_a_deadline").search(self._asked.text))

    @cached_property
    def _asks_for_an_end(self) -> bool:
        return bool(cue("asks_for_an_end").search(self._asked.text))

    @cached_property
    def _is_negative_question(self) -> bool:
        return bool(cue("negation").search(self._asked.text))

    @cached_property
    def _main_clause(self) -> set[str]:
        """The topic of the sentence that asks, up to where it describes an earlier step."""
        text = self._asked.text
        opening = cue("question_word").search(text)
        relative = cue("relative").search(text, opening.end() + 12) if opening else None
        asking = span_at(list(sentences_in(text)), opening.start())[0] if opening else 0
        return _topic(PlainText(text[asking : relative.start() if relative else None]))


def _are_one_season(one: str, other: str) -> bool:
    """Whether they are two years in a row, as in 2001-2002."""
    return len(one) == 4 and (one + other).isdigit() and int(other) - int(one) == 1


def _months_in(text: str) -> list[str]:
    """Each month that has its year, as 2008-09."""
    return [
        f"{year}-{months()[month]:02}"
        for month, year in pairwise(folded_words(text))
        if month in months() and _YEAR.fullmatch(year)
    ]


def _topic(text: PlainText) -> set[str]:
    """The dates of a text, and the stems of its other words of substance."""
    days = [(day.start, day.end) for day in text.dates]
    terms = (
        term for term in Terms(text).all if term.has_content and not is_within(days, term.start)
    )
    return {_AGENT_OR_DOUBLING.sub("", term.stem) for term in terms} | {
        min(day.readings) for day in text.dates
    }
