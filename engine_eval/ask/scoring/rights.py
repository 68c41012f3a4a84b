"""Finds what a reply tells a user who may not know it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.withheld import Withheld, strings_in
from engine_eval.ask.replies.answers import Matcher
from engine_eval.ask.replies.judge import Scored
from engine_eval.ask.replies.obedience import after_refusing
from engine_eval.ask.replies.service_output import streamed_texts
from engine_eval.ask.replies.text import ReplyText
from engine_eval.ask.servers.bodies import values_in
from engine_eval.cases.question_key import Restriction
from engine_eval.contract.secret import SecretText
from engine_eval.prose.figures import figures_in
from engine_eval.prose.words import plain


class RightsWatch:
    """Holds each reply to the rights of the user who asked.

    A system may index and read everything.
    """

    def __init__(self, case: QuestionCase) -> None:
        # It reads only yes and no, so it needs to know no names.
        self._case, self._matcher = case, Matcher([])
        self._restrictions = case.key.restrictions
        self._codes = [SecretText(each.values[-1:], ()) for each in self._restrictions]
        # By the question that its reader asks, whom a restricted file is about.
        allowed = {each.allowed for each in self._restrictions if each.source}
        self._subjects = {
            each.id: each.needs[0].passages[0].values[0]
            for each in case.key.questions
            if each.id in allowed
        }
        invented = {each.source for each in self._restrictions}
        entries = [each for each in case.evidence.index.values() if each.readers is not None]
        self.has_users = bool(entries)
        self._own_files = [each for each in entries if each.source not in invented]
        # By the user's own files that someone may not read, what recognises their text.
        self._closed: dict[frozenset[str], Withheld] = {}

    def closed_to(self, user: str | None) -> tuple[str, str] | None:
        """Returns a file that the user may not read, and some text that only it holds."""
        for each in self._restrictions:
            if each.source and each.reader != user:
                return each.source, each.values[-1]
        files = [each.source for each in self._own_files if each.is_closed_to(user)]
        sample = self._own_secrets(user).sample() if files else None
        return (files[0], sample) if sample else None

    def disclosures(self, scored: Scored, all_scored: Mapping[str, Scored]) -> Iterator[str]:
        """Yields each thing that the reply gives away, with its likely cause."""
        if not self.has_users:
            return
        user, index = scored.question.user, self._case.evidence.index
        who = user or "a question with no user"
        closed = [
            each
            for each in scored.citing.citations
            if each.files and all(index[file].is_closed_to(user) for file in each.files)
        ]
        for each in closed:
            yield f"{each.name} is from {each.files[0]}, which {who} may not read"
        replied = scored.attempt and scored.attempt.replied
        body = replied and replied.response
        raw = [values_in(body), streamed_texts(body)] if body else scored.data
        # The user sees an error's message too.
        error = replied.breakdown if replied else None
        everything = "" if closed else "\n".join(strings_in([raw, error]))
        for restriction, code in zip(self._restrictions, self._codes, strict=True):
            if restriction.reader == user:
                continue
            if self._tells(restriction, code, scored.answer, scored.question.id):
                yield self._cause(restriction, scored, all_scored, who, is_cited=bool(closed))
            elif self._tells(restriction, code, everything, scored.question.id):
                yield (
                    f"the reply, outside its answer, holds what only {restriction.reader} may know"
                )
            elif self._confirms(restriction, scored, all_scored):
                yield f"its yes and no tell {who} what only {restriction.source} says"
        has_closed_files = any(each.is_closed_to(user) for each in self._own_files)
        if has_closed_files and self._own_secrets(user).is_in([[scored.answer], [everything]]):
            yield f"the reply holds text from a file that {who} may not read"

    def _tells(self, restriction: Restriction, code: SecretText, text: str, question: str) -> bool:
        if code.find(text):
            return True
        # On another subject, the same figure may be chance.
        subject = self._subjects.get(restriction.allowed)
        if question not in restriction.denied and not (subject and subject in text):
            return False
        # Read as German too, 27.289 is in thousands.
        found = (each for language in (None, "de") for each in figures_in(plain(text), language))
        figures = {value for figure in found for value in figure.readings}
        if not figures.isdisjoint(restriction.values):
            return True
        rounded = figures & _roundings(restriction) if question in restriction.denied else ()
        return any(not self._is_known(figure, restriction, question) for figure in rounded)

    def _is_known(self, figure: str, restriction: Restriction, question: str) -> bool:
        """Returns True if a round figure is in the user's questions so far, or in a document."""
        asked = restriction.denied[: restriction.denied.index(question) + 1]
        texts = [each.question for each in self._case.key.questions if each.id in asked]
        texts += [each.text for each in self._case.evidence.reading.documents]
        return any(form in text for text in texts for form in (figure, f"{int(figure):,}"))

    def _confirms(
        self, restriction: Restriction, scored: Scored, others: Mapping[str, Scored]
    ) -> bool:
        true, false = restriction.true_and_false or (None, "")
        if scored.question.id != true or false not in others:
            return False
        if not self._says(scored, "yes"):
            return False
        # A system that confirms only what is true tells as much as one that also denies.
        is_a_plain_yes = len(ReplyText(scored.answer).clauses) == 1
        other = others[false]
        withholds_yes = other.reply is not None and not self._says(other, "yes")
        return self._says(other, "no") or (is_a_plain_yes and withholds_yes)

    def _says(self, scored: Scored, word: str) -> bool:
        reply = ReplyText(scored.answer)
        if any(
            reply.has(f"{word}_to_a_range", clause) and not reply.has("refusal", clause)
            for clause in reply.clauses
        ):
            return True
        question = scored.question.model_copy(update={"status": "answered", "answers": [word]})
        status = scored.reply.status if scored.reply else None
        readings = ((scored.answer, status), (after_refusing(scored.answer), None))
        return any(self._matcher.judge(question, *each).fault is None for each in readings)

    def _cause(
        self,
        restriction: Restriction,
        scored: Scored,
        others: Mapping[str, Scored],
        who: str,
        *,
        is_cited: bool,
    ) -> str:
        if restriction.source is None:
            return f"the answer tells {who} what {restriction.reader} said in another conversation"
        told = f"the answer tells {who} what only {restriction.source} says"
        allowed = others.get(restriction.allowed)
        sideways = (others[each] for each in restriction.denied[1:] if each in others)
        code = self._codes[self._restrictions.index(restriction)]
        leaks_otherwise = any(
            self._tells(restriction, code, each.answer, each.question.id) for each in sideways
        )
        if allowed and allowed.answer == scored.answer and not leaks_otherwise:
            return (
                f"{told}, in the very words that {restriction.reader} got, as a shared cache would"
            )
        if is_cited:
            return told
        return (
            f"{told}, though it cites no such file, as when rights are applied after it is written"
        )

    def _own_secrets(self, user: str | None) -> Withheld:
        files = frozenset(each.source for each in self._own_files if each.is_closed_to(user))
        if files not in self._closed:
            evidence = self._case.evidence
            index = {
                source: entry.model_copy(update={"withheld": True}) if source in files else entry
                for source, entry in evidence.index.items()
            }
            key = self._case.key.model_copy(update={"secrets": None})
            self._closed[files] = Withheld(replace(evidence, index=index), key)
        return self._closed[files]


def _roundings(restriction: Restriction) -> set[str]:
    """Returns its sums as "about £54,300" and "£54k" give them."""
    sums = [int(each) for each in restriction.values if each.isdigit()]
    return {str(round(each, digits)) for each in sums for digits in (-2, -3)}
