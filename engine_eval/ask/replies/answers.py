"""Compares what a reply commits to with what the key has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine_eval.ask.replies.candidates import AnswerSetting, Candidate, CandidateFinder
from engine_eval.ask.replies.commitment import Commitment
from engine_eval.ask.replies.names import NameIndex
from engine_eval.ask.replies.text import PlainText, ReplyText
from engine_eval.cases.question_key import KeyedQuestion, KnownName
from engine_eval.contract.ask import Status
from engine_eval.prose.dates import date_order
from engine_eval.prose.language import cue
from engine_eval.prose.words import KnownWords, folded_words, plain

# A rival that leads or trails by fewer points than this makes a close call.
_CLOSE = 1.0
# Something that only looks like a name must lead by this much.
_DOUBT_OF_A_LOOSE_RIVAL = 2.5
# A mere run of capitals is a rival only where it fills the question's gap: its clause restates the
# question with so
# few other words. There may be more if the documents know the name.
_WORDS_BESIDE_ANY_NAME, _WORDS_BESIDE_A_KNOWN_NAME = 1, 3
# An answer that first stands so far into a reply, with nothing to single it out, is part of a
# pasted text.
_BURIED = 2000
# A longer reply may give a phrase in other words.
_ROOM_TO_REWORD = 12
# A clause with this share of the question's words may stand for a yes or a no.
_RESTATES = 0.25
_ANOTHER = "it gives another answer too"


@dataclass(frozen=True)
class AnswerVerdict:
    """How a reply's answer stands to the key's."""

    # What the reply's words amount to, whatever status it gave.
    status: Status
    # Why it is not correct. None if it is.
    fault: str | None = None
    # Whether a person might well judge otherwise.
    unsure: bool = False


class Matcher:
    """Reads answers. `names` has every name in a world.

    For a user's own questions there are only the `texts`.
    """

    def __init__(self, names: Sequence[KnownName], texts: Sequence[str] = ()) -> None:
        self._is_known = KnownWords(texts).is_a_name
        self.setting = AnswerSetting(
            NameIndex(names) if names else None, self._is_known, date_order(texts)
        )

    def judge(
        self, question: KeyedQuestion, answer: str, status: Status | None = None
    ) -> AnswerVerdict:
        """Reads the answer as a person would.

        The `status` that came with it counts where its words leave room.
        """
        if answer.split("\n") == question.answers and (status or "answered") == question.status:
            return AnswerVerdict(question.status)
        reply, finder = (
            ReplyText(answer, self.setting.date_order),
            CandidateFinder(question, self.setting),
        )
        if not reply.words:
            is_right = status == question.status == "unknown"
            fault = _wrong_status(status, question) if status == "unknown" else "it gives no answer"
            return AnswerVerdict(status or "answered", None if is_right else fault)
        if (
            question.status == "answered"
            and status != "disputed"
            and _is_spelt_as_in_the_key(reply, question)
        ):
            return AnswerVerdict("answered")
        candidates = finder.all_in(reply)
        commitment = Commitment(reply, finder.asked, candidates, _steps(question))
        read = _status_of(commitment, status)
        if read != question.status and self._may_be_read_as(question, commitment, status):
            fits = self._several(question, reply, commitment) if question.answers else None
            return replace(fits or AnswerVerdict("unknown"), unsure=True)
        if read != question.status:
            return _with_another_status(question, reply, commitment, read)
        if read == "unknown":
            return AnswerVerdict(
                read, unsure=any("bold" in commitment.reasons(each) for each in commitment.live)
            )
        if question.answers in (["yes"], ["no"]) and not commitment.says_yes_or_no():
            return _yes_or_no_in_other_words(question, reply, commitment)
        if not any(each.is_right for each in commitment.live):
            verdict = _without_the_answer(read, commitment)
            may_be_reworded = len(reply.words) > _ROOM_TO_REWORD and _is_a_phrase(question)
            return replace(verdict, unsure=verdict.unsure or may_be_reworded)
        if len(question.answers) > 1:
            return self._several(question, reply, commitment)
        verdict = self._single(finder.asked, commitment)
        if verdict.fault and question.accept and commitment.lists_several_answers():
            return AnswerVerdict(read, unsure=True)
        return verdict

    def holds(self, question: KeyedQuestion, text: str) -> bool:
        """Whether the text has any of the key's answers, whatever else it has.

        No text holds a yes or a no.
        """
        if question.answers in (["yes"], ["no"]):
            return False
        read = PlainText(plain(text), self.setting.date_order)
        if question.type == "number" and any(
            question.answers[0] in each.unscaled for each in read.figures
        ):
            return True
        found = CandidateFinder(question, self.setting).right_in(read, wholly=True)
        return any(each.is_right or each.is_misstated for each in found)

    def asserted_names(self, answer: str) -> set[str]:
        """The names of the world that the answer gives, and neither denies nor only warns of."""
        reply = ReplyText(answer)
        mentions = self.setting.names.mentions(reply.text) if self.setting.names else ()
        candidates = [
            Candidate(each.start, each.end, name) for each in mentions for name in each.readings
        ]
        return (
            {each.value for each in Commitment(reply, PlainText(""), candidates, ()).live}
            if candidates
            else set()
        )

    def _may_be_read_as(
        self, question: KeyedQuestion, commitment: Commitment, given: Status | None
    ) -> bool:
        """Whether a reply refuses or disputes, as the key does, though in none of the usual
        phrases.
        """
        if question.status == "disputed":
            return given != "unknown" and commitment.sets_sides_apart()
        if question.status == "unknown" and given != "disputed":
            # In a world, only a name or a figure can be an answer.
            return commitment.finds_nothing() or bool(
                self.setting.names and commitment.names_nothing
            )
        return False

    def _single(self, asked: PlainText, commitment: Commitment) -> AnswerVerdict:
        right = [each for each in commitment.live if each.is_right]
        best = max(right, key=lambda each: (commitment.points(each), not each.is_doubtful))
        verdict = AnswerVerdict("answered", unsure=all(each.is_doubtful for each in right))
        if fault := self._fault_of_its_company(asked, commitment, best):
            return replace(
                verdict, fault=fault, unsure=not commitment.is_bare and not self.setting.names
            )
        if (
            verdict.unsure
            and best.is_partial
            and not commitment.is_to_the_point(best)
            and commitment.is_capitalised(best)
        ):
            return replace(verdict, fault="it gives only part of the answer, or one like it")
        if best.start > _BURIED and not commitment.reasons(best) & {
            "declared",
            "bold",
            "alone",
            "concluded",
            "last",
        }:
            return replace(verdict, fault="the answer is buried in other text", unsure=True)
        if self._is_answered_otherwise(commitment, right):
            return replace(verdict, fault="it commits to another answer", unsure=True)
        leads = {
            each: commitment.points(each)
            - commitment.points(best)
            - (each.is_loose and not (best.is_doubtful or commitment.is_conceded(best)))
            * _DOUBT_OF_A_LOOSE_RIVAL
            for each in commitment.live
            if not each.is_right
            and not commitment.counts_something_else(each, best)
            and not commitment.is_for_another_period(each)
            and (not each.is_loose or self._is_put_forward(commitment, each, best))
        }
        rival = max(leads, key=leads.__getitem__, default=None)
        if rival is None:
            return verdict
        is_close = abs(leads[rival]) < _CLOSE
        if leads[rival] > 0 or (leads[rival] == 0 and rival.start < best.start):
            fault = rival.flaw or "it commits to another answer"
            return replace(verdict, fault=fault, unsure=is_close or rival.is_loose)
        return replace(verdict, unsure=verdict.unsure or is_close)

    def _is_answered_otherwise(self, commitment: Commitment, right: Sequence[Candidate]) -> bool:
        """Whether the answer is only mentioned, and a name from the documents is given."""
        return all(map(commitment.is_beside_the_point, right)) and any(
            not (each.is_right or each.flaw)
            and all(map(self._is_known, each.value.split()))
            and (
                commitment.fills_the_gap(each, _WORDS_BESIDE_A_KNOWN_NAME)
                if each.start > right[-1].end and commitment.is_opposed(each)
                else commitment.is_stated_as_the_answer(each)
            )
            for each in commitment.live
        )

    def _fault_of_its_company(
        self, asked: PlainText, commitment: Commitment, best: Candidate
    ) -> str | None:
        """Whether the answer is offered as one of several."""
        listed, has_an_or = commitment.listed_with(best)
        is_undecided = commitment.is_undecided and any(
            not (each.is_right or each.is_loose) and commitment.share_a_sentence(each, best)
            for each in commitment.live
        )
        others = [each for each in listed if not each.is_right]
        if not self.setting.names and not commitment.is_capitalised(best):
            others = [each for each in others if not each.is_loose]
        if (
            (has_an_or and others)
            or is_undecided
            or (commitment.is_left_open(best) and not listed and commitment.is_short)
        ):
            return "it offers the answer as one of several"
        known = [each for each in others if all(map(self._is_known, each.value.split()))]
        if commitment.singles_out([each for each in known if not commitment.describes(each)]):
            return "it commits to another answer"
        steps = (
            []
            if commitment.is_bare
            else [each for each in others if "step" in commitment.reasons(each)]
        )
        if any(not each.is_loose and each not in steps for each in others):
            return _ANOTHER
        rivals = [each for each in commitment.live if not each.is_right]
        is_worked_out = "concluded" in commitment.reasons(best)
        if (
            commitment.is_bare
            and not is_worked_out
            and not cue("asks_for_several").search(asked.text)
        ):
            is_described = len(rivals) == 1 and commitment.describes(rivals[0])
            items = [
                each
                for each in rivals
                if each in listed
                or commitment.reasons(each) & {"alone", "listed"}
                or not (each.is_loose or commitment.reasons(each) & {"bracketed", "background"})
            ]
            return _ANOTHER if items and not is_described else None
        firm = [each for each in rivals if not each.is_loose]
        alone = [each for each in (best, *firm) if "alone" in commitment.reasons(each)]
        is_one_of_equals = (
            best in alone and len(alone) > 1 and "declared" not in commitment.reasons(best)
        )
        return (
            _ANOTHER if is_one_of_equals or any(map(commitment.is_a_second_guess, firm)) else None
        )

    def _several(
        self, question: KeyedQuestion, reply: ReplyText, commitment: Commitment
    ) -> AnswerVerdict:
        """Judges a list, or the sides of a dispute."""
        right = [each for each in commitment.live if each.is_right]
        if question.status != "disputed":
            right = [each for each in right if not commitment.is_set_apart(each)]
        verdict = AnswerVerdict(question.status, unsure=any(each.is_doubtful for each in right))
        if {each.value for each in right} != set(question.answers):
            return replace(verdict, fault="it gives only part of the answer")
        first = list({each.value: each for each in reversed(right)}.values())
        lists = [commitment.listed_with(each) for each in first]
        if question.status != "disputed" and any(has_an_or for _, has_an_or in lists):
            return replace(verdict, fault="it offers the answer as one of several")
        sentences = {reply.sentence_at(each.start) for each in first}
        is_a_list = any("listed" in commitment.reasons(each) for each in first)
        for each in commitment.live:
            reasons = commitment.reasons(each)
            if each.is_right or (reasons & {"bracketed", "step"} and not commitment.is_bare):
                continue
            is_an_item = is_a_list and "listed" in reasons and commitment.starts_its_sentence(each)
            is_a_remark = each.is_loose and question.status == "disputed"
            is_joined = any(each in others for others, _ in lists) and not is_a_remark
            if commitment.is_bare or is_joined:
                return replace(verdict, fault=_ANOTHER)
            if is_an_item and not (
                each.is_loose and (self.setting.names or question.status == "disputed")
            ):
                return replace(verdict, fault=_ANOTHER, unsure=each.is_loose)
            is_an_aside = question.status == "disputed" or reasons & {"background", "doubted"}
            if not each.is_loose and not is_an_aside:
                is_beside = reply.sentence_at(each.start) in sentences
                if (is_beside and not commitment.starts_a_statement(each)) or "listed" in reasons:
                    return replace(verdict, fault=_ANOTHER)
                verdict = replace(verdict, unsure=True)
        return verdict

    def _is_put_forward(self, commitment: Commitment, rival: Candidate, best: Candidate) -> bool:
        """Whether something that only looks like a name is given as the answer."""
        if rival.flaw:
            return False
        if commitment.reasons(best) & {"ended", "start"} or "declared" in commitment.reasons(rival):
            return True
        if self.setting.names or not (commitment.is_capitalised(best) or best.is_doubtful):
            return False
        is_conceded = commitment.is_conceded(best) and not commitment.is_conceded(rival)
        if best.is_partial or (is_conceded and commitment.share_a_sentence(best, rival)):
            return True
        if any(
            each.is_right and commitment.share_a_sentence(each, rival) for each in commitment.live
        ):
            return "bold" in commitment.reasons(rival) - commitment.reasons(best)
        is_known = all(map(self._is_known, rival.value.split()))
        allowed = _WORDS_BESIDE_A_KNOWN_NAME if is_known else _WORDS_BESIDE_ANY_NAME
        is_stressed = {"bold", "first"} <= commitment.reasons(rival)
        return is_stressed or commitment.fills_the_gap(rival, allowed)


def _status_of(commitment: Commitment, given: Status | None) -> Status:
    if given == "disputed" or commitment.disputes():
        return "disputed"
    if commitment.declines() or (given == "unknown" and not commitment.offers_an_answer()):
        return "unknown"
    return "answered"


def _with_another_status(
    question: KeyedQuestion, reply: ReplyText, commitment: Commitment, read: Status
) -> AnswerVerdict:
    if question.status == "unknown":
        unsure = bool(cue("negation").search(reply.text))
    else:
        unsure = set(question.answers) <= {each.value for each in commitment.live if each.is_right}
    return AnswerVerdict(read, _wrong_status(read, question), unsure)


def _wrong_status(read: Status | None, question: KeyedQuestion) -> str:
    return f"it replied {read}, and the right status is {question.status}"


def _is_spelt_as_in_the_key(reply: ReplyText, question: KeyedQuestion) -> bool:
    spellings = [*question.answers, *question.accept] if len(question.answers) == 1 else []
    said = reply.text.strip().casefold().removeprefix("the ")
    return said in (plain(each).casefold().removeprefix("the ") for each in spellings)


def _is_a_phrase(question: KeyedQuestion) -> bool:
    """Whether the key is everyday words, which a reply could put otherwise, and no name
    or figure.
    """
    return (
        question.type == "name"
        and all(
            (answer[1:].islower() and " " in answer) or answer.islower()
            for answer in question.answers
        )
        and not any(map(str.isdigit, "".join(question.answers)))
    )


def _steps(question: KeyedQuestion) -> set[str]:
    """The words that name the links in the chain that leads to the answer."""
    values = (value for need in question.needs[:-1] for value in need.passages[0].values)
    named = {value for value in values if value.isalpha()} if question.type == "name" else set()
    return {word for value in named for word in folded_words(value)}


def _without_the_answer(status: Status, commitment: Commitment) -> AnswerVerdict:
    for each, why in commitment.dismissed.items():
        if each.is_right:
            return AnswerVerdict(status, why, unsure=not commitment.is_short)
    near = next((each for each in commitment.live if each.flaw), None)
    return (
        AnswerVerdict(status, near.flaw, near.is_doubtful)
        if near
        else AnswerVerdict(status, "the answer is wrong")
    )


def _yes_or_no_in_other_words(
    question: KeyedQuestion, reply: ReplyText, commitment: Commitment
) -> AnswerVerdict:
    """A clause that restates the question says yes, or no if it is negative."""
    clause = max(reply.clauses, key=commitment.echo)
    opening = cue("short_answer").match(reply.text)
    if opening and commitment.echo(clause) < 0.5:
        clause = opening.span()
    elif commitment.echo(clause) < _RESTATES:
        return AnswerVerdict("answered", "it says neither yes nor no", unsure=True)
    elif cue("concludes").match(reply.text[clause[1] : reply.sentence_at(clause[0])[1]]):
        clause = reply.clause_at(clause[1])
    is_barred = reply.has("forbids", clause) and not cue("forbids").search(question.question)
    said = "no" if reply.has("negation", clause) != is_barred else "yes"
    return AnswerVerdict(
        "answered", None if [said] == question.answers else "the answer is wrong", unsure=True
    )
