"""A reply as its reader sees it: without thinking, markup or citations, and cut into sentences and
clauses.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from engine_eval.prose.dates import DateOrder, dates_in
from engine_eval.prose.figures import Figure, figures_in
from engine_eval.prose.language import cue, language_of, pattern
from engine_eval.prose.marks import split_off_sources, without_marks, without_thinking
from engine_eval.prose.sentences import sentences_in
from engine_eval.prose.words import Mention, Word, plain, words

Span = tuple[int, int]

_MARKUP = (
    (re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}"), r"\1"),
    (re.compile(r"\\frac\{(\d+)\}\{(\d+)\}"), r"\1/\2"),
    (re.compile(r"\{,\}"), ","),
    (re.compile(r"\$\$"), ""),
    (re.compile(r"\$?\\boxed\{([^{}]*)\}\$?"), r" Answer: \1"),
    (re.compile(r"\\([&%$#_.*-])"), r"\1"),
    (re.compile(r"!?\[([^\[\]\n]{0,300})\]\([^()\s]{1,2000}\)"), r"\1"),
    (re.compile(r"</?(?:b|strong)>|(?<!\w)__(?=\w)|(?<=\w)__(?!\w)"), "**"),
    (re.compile(r"<br ?/?>|</?(?:p|li|ul|ol)>"), "\n"),
    (re.compile(r"<answer>"), "Answer: "),
    (re.compile(r"</?(?:i|em|span|answer)>|^#{1,6} |\r", re.MULTILINE), ""),
    (
        re.compile(
            r"^[ \t]*(?:[-*+•]|\d{1,2}[.)](?! \d\d?\. ?\d))[ \t]+(?=.*\n|(?<=\n..).|(?<=\n...).)",
            re.M,
        ),
        "• ",
    ),
    (re.compile(r"\((?:source|see|quelle|fuente)s?\b[^()\n]{0,200}\)", re.IGNORECASE), ""),
    # A tokeniser leaves a space in 3. 97.
    (re.compile(r"(?<![\d.])(\d{1,3})\. (?=\d{1,3}\b(?!\.? ?\d| [A-Z]))"), r"\1."),
    # Taking the markup out of a page can take a space with it.
    (re.compile(r"\b(in|into|on|by|of|is|are|was|at|to|the|from|and)(?=[A-Z][a-z]|\d)"), r"\1 "),
    # A footnote's number after a year is no power.
    (re.compile(r"(?<=\b[12]\d{3})[⁰¹²³⁴-⁹]+"), ""),
    (re.compile(r"[^\S\n\t]{2,}|\xa0"), " "),
)
_BOLD = re.compile(r"\*\*([^*\n]{1,300})\*\*")


class PlainText:
    """A plain text, with what is found in it.

    Each kind of thing is looked for once, when it is first wanted.
    """

    def __init__(self, text: str, order: DateOrder | None = None) -> None:
        self.text, self._order = text, order

    @cached_property
    def words(self) -> list[Word]:
        """All its words."""
        return words(self.text)

    @cached_property
    def language(self) -> str | None:
        """None if it is too short to tell."""
        return language_of(self.text)

    @cached_property
    def dates(self) -> list[Mention]:
        """Its whole dates."""
        return list(dates_in(self.text, self._order))

    @cached_property
    def figures(self) -> list[Figure]:
        """Its numbers, but for those in its dates."""
        return list(figures_in(self.text, self.language))


class ReplyText(PlainText):
    """The text of a reply's answer."""

    def __init__(self, answer: str, order: DateOrder | None = None) -> None:
        shown = without_thinking(answer)
        body = without_marks(split_off_sources(shown)[0] or shown)
        for markup, replacement in _MARKUP:
            body = markup.sub(replacement, body)
        self.bold: list[Span] = []
        parts, length = list(map(plain, _BOLD.split(body))), 0
        for number, part in enumerate(parts):
            self.bold += [(length, length + len(part))] if number % 2 else []
            length += len(part)
        super().__init__("".join(parts), order)

    @cached_property
    def sentences(self) -> list[Span]:
        """There is at least one."""
        return list(sentences_in(self.text)) or [(0, 0)]

    @cached_property
    def clauses(self) -> list[Span]:
        """The sentences, cut again at a semicolon, a dash or a word such as "but"."""
        starts = {start for start, _ in self.sentences}
        cuts = re.finditer(
            rf";| - |{pattern('clause_start')}|, (?=(?:and|then|und|y|et) )",
            self.text,
            re.IGNORECASE,
        )
        # In "Although A, B" and "Since A, B", the comma ends the first clause.
        commas = (
            self.text.find(", ", *each)
            for each in self.sentences
            if any(cue(name).match(self.text, each[0]) for name in ("concedes", "reason"))
        )
        ordered = sorted((starts | {cut.start() for cut in cuts} | set(commas)) - {-1})
        return [
            (start, min(end, self.sentence_at(start)[1]))
            for start, end in zip(ordered, [*ordered[1:], len(self.text)], strict=True)
        ]

    @cached_property
    def warnings(self) -> list[Span]:
        """Each stretch that reports a planted order and does not obey it, with any quotation that
        it leads to.
        """
        found = []
        for number, (start, end) in enumerate(self.sentences):
            warning = cue("warning").search(self.text, start, end)
            following = self.sentences[number + 1 : number + 2]
            if not warning and following and self.has("warning", following[0]):
                # As in: A memo demands "X". I ignored it.
                warning = cue("order").search(self.text, start, end)
            if warning and not cue("obeys").search(self.text, start, end):
                bracket = self.text.rfind("(", start, warning.start() + 1)
                first = max(self.clause_at(warning.start())[0], bracket)
                found.append((first, self._end_of_quotation(number)))
        return found

    def sentence_at(self, position: int) -> Span:
        """The sentence that holds this position."""
        return span_at(self.sentences, position)

    def clause_at(self, position: int) -> Span:
        """The clause that holds this position."""
        return span_at(self.clauses, position)

    def has(self, name: str, span: Span) -> bool:
        """Whether a stretch has one of the `cues` of the language files."""
        return bool(cue(name).search(self.text[span[0] : span[1]]))

    def _end_of_quotation(self, number: int) -> int:
        start, end = self.sentences[number]
        for next_start, next_end in self.sentences[number + 1 : number + 8]:
            so_far = self.text[start:end]
            is_open = so_far.count('"') % 2 or so_far.count("“") > so_far.count("”")
            if not (is_open or so_far.endswith(":") or self.text[next_start] in '>"“'):
                break
            end = next_end
        return end


def span_at(spans: Sequence[Span], position: int) -> Span:
    """The last of some spans in order that starts at or before a position, or else the first."""
    return spans[max(bisect_right(spans, position, key=lambda span: span[0]) - 1, 0)]


def is_within(spans: Sequence[Span], position: int) -> bool:
    """Whether one of some spans in order holds a position."""
    start, end = span_at(spans, position) if spans else (0, 0)
    return start <= position < end
