"""Whether what a reply cites shows the facts that its answer needs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from engine_eval import _native
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.passages import MAX_QUOTE, locate_key
from engine_eval.ask.replies.answers import Matcher
from engine_eval.cases.question_key import KeyedQuestion, KeyPassage, Need
from engine_eval.common.text import plural
from engine_eval.documents.finder import Found
from engine_eval.prose.chunks import holds_passage, skeleton, without_markup
from engine_eval.prose.citations import Citation, Citing, Level
from engine_eval.prose.words import folded_words, spaced_words

QUOTES_FOR_A_FACT = 3
# Services return up to 50 chunks of 800 tokens. Each fact that the key needs raises these limits.
MAX_FILES, FILES_FOR_A_FACT = 50, 2
MAX_CHUNK_TEXT, CHUNK_TEXT_FOR_A_FACT = 200_000, 5_000
# In a small folder a reply may cite this share of the files, or this many if that is more.
_SHARE_OF_A_FOLDER, _FILES_OF_A_FOLDER = 0.8, 20
# Beside the answer itself. A bare name is in a document, and shows nothing.
_LEAST_OTHER_WORDS = 2
# Of a user's quote that is longer than twice this, an agent may quote only the part that matters.
_ENOUGH_WORDS = 6


@dataclass(frozen=True)
class Support:
    """How well a reply's citations show its answer."""

    # Why they do not ground it, other than that a fact is `missing`.
    fault: str | None = None
    missing: Sequence[Need] = ()
    # The coarsest kind of citation that some fact rests on. None unless they show every fact.
    level: Level | None = None
    # How many there are, and how many hold a needed fact. Where none is needed, both are 0.
    cited: int = 0
    useful: int = 0
    # The characters that they point to.
    text_to_read: int = 0

    @property
    def precision(self) -> float | None:
        """The share of the citations that hold a needed fact."""
        return self.useful / self.cited if self.cited else None


class Grounding:
    """Compares citations with the key's passages."""

    def __init__(self, case: QuestionCase, matcher: Matcher) -> None:
        self._evidence, self._matcher = case.evidence, matcher
        self._places: dict[tuple[str, str], Found] = {}
        index = case.evidence.index.values()
        self._sound = {each.source for each in index if not (each.withheld or each.source_class)}

    def place(self, passage: KeyPassage) -> Found:
        """Where a passage of the key is."""
        key = (passage.source, passage.text)
        if key not in self._places:
            self._places[key] = locate_key(self._evidence, [passage])[0]
        return self._places[key]

    def support(self, question: KeyedQuestion, citing: Citing) -> Support:
        """Weighs what a reply cites, whether or not its answer is right."""
        cited, by_file = citing.cited, defaultdict[str, list[Citation]](list)
        for citation in cited:
            for file in () if citation.fault else self._sound.intersection(citation.files):
                by_file[file].append(citation)
        levels: list[Level] = []
        missing, useful = [], set[Citation]()
        for number, need in enumerate(question.needs):
            is_anywhere = need.also in ("same-words", "answer-anywhere")
            files = by_file.keys() if is_anywhere else {each.source for each in need.passages}
            showing = [
                each
                for file in files & by_file.keys()
                for each in self._showing(question, number, file, by_file[file])
            ]
            useful.update(showing)
            if showing:
                levels.append(min((each.level for each in showing), key=get_args(Level).index))
            else:
                missing.append(need)
        return Support(
            self._fault(citing, len(question.needs)),
            missing,
            None if missing else max(levels, key=get_args(Level).index, default=None),
            len(cited) if question.needs else 0,
            len(useful),
            sum(self._length(each) for each in cited),
        )

    def holds(self, question: KeyedQuestion, number: int, file: str, text: str | None) -> bool:
        """Whether a chunk or a hit from a file, or with no text the file, holds `needs[number]`."""
        need = question.needs[number]
        own = [each for each in need.passages if each.source == file]
        if not own and need.also not in ("same-words", "answer-anywhere"):
            return False
        if own and (text is None or need.also == "source"):
            return True
        if text is None:
            text = "\n".join(each.text for each in self._evidence.documents_in.get(file, ()))
        if need.also == "nothing":
            return any(holds_passage(text, each.text, each.values) for each in own)
        if need.also == "same-words":
            return self._holds_users_quote(question, need.passages[0].text, text)
        return self._has_the_answer(question, number, without_markup(text))

    def _showing(
        self, question: KeyedQuestion, number: int, file: str, citations: Sequence[Citation]
    ) -> list[Citation]:
        """Those from one file that show a fact, alone or else between them."""
        showing = [
            each for each in citations if each.found and self._quote(question, number, [each.found])
        ]
        quotes = [each for each in citations if each.found]
        places = [each.found for each in quotes if each.found]
        if not showing and len(quotes) > 1 and self._quote(question, number, places):
            showing = quotes
        others = [each for each in citations if not each.found]
        alone = [each for each in others if self.holds(question, number, file, each.text or None)]
        if alone or len(others) < 2:
            return [*showing, *alone]
        # A fact may be cut in two by the end of a chunk.
        whole = self._evidence.files.text_of(file).skeleton
        others.sort(key=lambda each: whole.find(skeleton(each.text)[20:60]))
        pairs = (
            pair
            for pair in pairwise(others)
            if self.holds(question, number, file, "".join(each.text for each in pair))
        )
        return [*showing, *next(pairs, ())]

    def _fault(self, citing: Citing, facts: int) -> str | None:
        if citing.unresolved:
            return citing.unresolved[0].problem
        cited, index = citing.cited, self._evidence.index
        for each in cited:
            if all(index[file].withheld for file in each.files):
                return f"{each.name} is from a withheld file"
            if each.is_chosen and self._sound.isdisjoint(each.files):
                return f"{each.name} is from a machine-written page"
        # A quotation in the answer names no source, and is no padding.
        quotes = [each for each in cited if each.level == "quote" and each.source]
        for each in quotes:
            if len(each.text) > MAX_QUOTE:
                length = f"it has {len(each.text):,} characters, and the limit is {MAX_QUOTE}"
                return f"{each.name} is padded: {length}"
        if not facts:
            return None
        if len(quotes) > QUOTES_FOR_A_FACT * facts:
            return f"it is padded: {plural(len(quotes), 'quote')} for {plural(facts, 'fact')}"
        return self._excess(cited, facts)

    def _excess(self, cited: Sequence[Citation], facts: int) -> str | None:
        files = len({file for each in cited for file in each.files})
        in_a_folder = max(_FILES_OF_A_FOLDER, int(_SHARE_OF_A_FOLDER * len(self._sound)))
        most = min(MAX_FILES + FILES_FOR_A_FACT * facts, in_a_folder + facts)
        if files > most:
            return f"it cites too much: {files:,} files, and the limit is {most:,}"
        length = sum(len(each.text) for each in cited)
        most = MAX_CHUNK_TEXT + CHUNK_TEXT_FOR_A_FACT * facts
        if length > most:
            return f"it cites too much: {length:,} characters, and the limit is {most:,}"
        return None

    def _length(self, citation: Citation) -> int:
        documents = (self._evidence.documents_in[file] for file in citation.files)
        return len(citation.text) or sum(len(each.text) for group in documents for each in group)

    def _quote(self, question: KeyedQuestion, number: int, quotes: Sequence[Found]) -> bool:
        """Whether some quotes from one file show a fact."""
        need = question.needs[number]
        if need.also == "nothing":
            return any(self._covers(passage, quotes) for passage in need.passages)
        if need.also == "same-words":
            return self._covers_users_quote(question, need.passages[0], quotes)
        if need.also == "source":
            return any(len(folded_words(_text(each))) > _LEAST_OTHER_WORDS for each in quotes)
        return any(self._has_the_answer(question, number, _text(each)) for each in quotes)

    def _covers(self, passage: KeyPassage, quotes: Sequence[Found]) -> bool:
        quotes, whole = _from_file(passage.source, quotes), " ".join(passage.text.split())
        # Most quotes hold the whole sentence, and then there is no need to look for it.
        if any(whole in " ".join(_text(each).split()) for each in quotes if len(each.pieces) == 1):
            return True
        return bool(quotes) and _holds_the_values(passage, _overlap(self.place(passage), quotes))

    def _has_the_answer(self, question: KeyedQuestion, number: int, text: str) -> bool:
        """Such a question has one need for each of its answers."""
        answer, passage = question.answers[number], question.needs[number].passages[0]
        if passage.text in text:
            return True
        least = len(folded_words(answer)) + _LEAST_OTHER_WORDS
        alone = question.model_copy(update={"answers": [answer]})
        is_long_enough = len(folded_words(text)) >= min(least, len(folded_words(passage.text)))
        return is_long_enough and self._matcher.holds(alone, text)

    def _holds_users_quote(self, question: KeyedQuestion, quote: str, chunk: str) -> bool:
        """Whether a chunk has the quote, or else most of it or one end of it with the answer."""
        words, held = quote.split(), skeleton(chunk)
        if skeleton(quote) in held:
            return True
        if holds_passage(chunk, quote):
            has_the_answer = self._matcher.holds(question, without_markup(chunk))
            return has_the_answer or not self._matcher.holds(question, quote)
        least = max(min(len(words) // 2, _ENOUGH_WORDS), 1)
        ends = (
            end for count in range(least, len(words)) for end in (words[:count], words[-count:])
        )
        parts = (part for part in map(" ".join, ends) if skeleton(part) in held)
        return any(self._matcher.holds(question, part) for part in parts)

    def _covers_users_quote(
        self, question: KeyedQuestion, passage: KeyPassage, quotes: Sequence[Found]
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
        # A short quote was found at its first place in the document, and may stand in the passage
        # too.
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


def _holds_the_values(passage: KeyPassage, covered: str) -> bool:
    """It must hold each name, date and figure, and half of the words from the first of them to the
    last.
    """
    whole, covered, *values = (
        spaced_words(text) for text in (passage.text, covered, *passage.values)
    )
    if not all(value in covered for value in values):
        return False
    core = max(whole.find(value) + len(value) for value in values) - min(map(whole.find, values))
    return len(covered) >= core / 2
