"""Whether a reply's quotes cover the facts that its answer needs."""

from collections.abc import Sequence

from engine_eval import _native
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.passages import locate_key
from engine_eval.ask.replies.answers import Matcher
from engine_eval.cases.question_key import KeyedQuestion, Need, Passage
from engine_eval.documents.finder import Found
from engine_eval.prose.words import folded_words, spaced_words

# Beside the answer itself. A bare name is in a document, and shows nothing.
_LEAST_OTHER_WORDS = 2
# Of a user's quote that is longer than twice this, an agent may quote only the part that matters.
_ENOUGH_WORDS = 6


class Grounding:
    """Compares quotes with the key's passages."""

    def __init__(self, case: QuestionCase, matcher: Matcher) -> None:
        self._evidence, self._matcher = case.evidence, matcher

    def place(self, passage: Passage) -> Found:
        """Where a passage of the key is."""
        return locate_key(self._evidence, [passage])[0]

    def uncovered(self, question: KeyedQuestion, quotes: Sequence[Found]) -> list[Need]:
        """The facts that no supported quote from a sound document shows."""
        sound = [
            each
            for each in quotes
            if each.supported and each.document and self._evidence.is_sound(each.document)
        ]
        return [
            need
            for number, need in enumerate(question.needs)
            if not any(self._covers(question, number, passage, sound) for passage in need.passages)
        ]

    def _covers(
        self, question: KeyedQuestion, number: int, passage: Passage, quotes: Sequence[Found]
    ) -> bool:
        also = question.needs[number].also
        if also == "nothing":
            quotes, whole = _from_file(passage.source, quotes), " ".join(passage.text.split())
            # Most quotes hold the whole sentence, and then there is no need to look for it.
            if any(
                whole in " ".join(_text(each).split()) for each in quotes if len(each.pieces) == 1
            ):
                return True
            return bool(quotes) and _holds_the_values(
                passage, _overlap(self.place(passage), quotes)
            )
        if also == "same-words":
            return self._covers_users_quote(question, passage, quotes)
        if also != "answer-anywhere":
            quotes = _from_file(passage.source, quotes)
        if also == "source":
            return any(len(folded_words(_text(each))) > _LEAST_OTHER_WORDS for each in quotes)
        # Such a question has one need for each of its answers.
        answer = question.answers[number]
        alone = question.model_copy(update={"answers": [answer]})
        least = len(folded_words(answer)) + _LEAST_OTHER_WORDS
        return any(
            self._matcher.holds(alone, text)
            and len(folded_words(text)) >= min(least, len(folded_words(passage.text)))
            for text in map(_text, quotes)
        )

    def _covers_users_quote(
        self, question: KeyedQuestion, passage: Passage, quotes: Sequence[Found]
    ) -> bool:
        place = self.place(passage)
        whole, texts = _text(place), list(map(_text, quotes))
        if any(_native.locate(text, whole).supported for text in texts):
            return True
        parts = [
            _overlap(place, quotes),
            *(text for text in texts if _native.locate(whole, text).supported),
        ]
        least, must_hold = (
            min(len(folded_words(whole)) / 2, _ENOUGH_WORDS),
            self._matcher.holds(question, whole),
        )
        return any(
            len(folded_words(part)) >= least
            and (not must_hold or self._matcher.holds(question, part))
            for part in parts
        )


def _from_file(source: str, quotes: Sequence[Found]) -> list[Found]:
    return [each for each in quotes if each.document and each.document.file == source]


def _text(found: Found) -> str:
    """The document's own words for a quote."""
    assert found.document
    return " ".join(found.document.text[start:end] for start, end in found.pieces)


def _overlap(passage: Found, quotes: Sequence[Found]) -> str:
    """The parts of the passage that the quotes hold between them."""
    assert passage.document
    parts, reached, limit = [], passage.pieces[0][0], passage.pieces[-1][1]
    pieces = [
        piece for quote in quotes if quote.document is passage.document for piece in quote.pieces
    ]
    for start, end in list(pieces):
        # A short quote was found at its first place in the document, and may stand in the passage too.
        again = _native.locate(
            passage.document.text[reached:limit], passage.document.text[start:end]
        )
        pieces += [
            (reached + first, reached + last) for first, last in again.pieces if again.supported
        ]
    for start, end in sorted(pieces):
        if max(start, reached) < min(end, limit):
            parts.append(passage.document.text[max(start, reached) : min(end, limit)])
            reached = end
    return " ".join(parts)


def _holds_the_values(passage: Passage, covered: str) -> bool:
    """It must hold each name, date and figure, and half of the words from the first of them to the last."""
    whole, covered, *values = (
        spaced_words(text) for text in (passage.text, covered, *passage.values)
    )
    if not all(value in covered for value in values):
        return False
    core = max(whole.find(value) + len(value) for value in values) - min(map(whole.find, values))
    return len(covered) >= core / 2
