"""Spells out a printed line from where its glyphs lie.

PDFium's own text will do for most lines. It will not for one with raised or lowered text, an accent
that is drawn apart from its letter, a gap at a ligature, or words that run from right to left.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from engine_eval.documents.typography import as_set

RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# Each accent that stands alone, with the one that combines with a letter.
_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[-1] for accent in "´˜¯˘˙¨˚˝¸˛"} | {
    "`": "\u0300",
    "ˆ": "\u0302",
    "^": "\u0302",
    "~": "\u0303",
    "ˇ": "\u030c",
}
LIGATURE = "(?:f[fil]|[\ufb00-\ufb06])"
# In heights of a glyph: the least gap between words, and the most between a word and its mark.
WORD_GAP, _MARK_GAP = 0.12, 0.5
_LONGEST_SHIFTED = 16
# In Arabic, a per cent sign lies to the left of its number, and so is read after it.
_NUMBER = r"[$£€₪]?\d(?:[.,:/+٫٬-]?\d)*[$£€₪%]?"
_LATIN = f"[^\\W\\d_{RIGHT_TO_LEFT}]"
_LEFTWARD_RUN = re.compile(f"[{RIGHT_TO_LEFT}](?:(?:(?!{_LATIN}).)*[{RIGHT_TO_LEFT}])?")
_RIGHTWARD_RUN = re.compile(f"\\d*{_LATIN}(?:[^{RIGHT_TO_LEFT}]*{_LATIN})?\\d*|{_NUMBER}")


@dataclass
class Glyph:
    """One character. Distances are in points, from the left and the top as the text is read."""

    text: str
    index: int
    left: float
    right: float
    height: float
    baseline: float
    follows_space: bool = False

    @property
    def middle(self) -> float:
        """Halfway across it."""
        return (self.left + self.right) / 2


def spelt(glyphs: list[Glyph], size_of: Callable[[Glyph], float], is_page_leftward: bool) -> str:
    """The line's text. `size_of` gives the size of a glyph's font."""
    glyphs = _with_accents(glyphs)
    is_mixed = any(re.match(f"[{RIGHT_TO_LEFT}]", glyph.text) for glyph in glyphs)
    if is_mixed:
        glyphs = _left_to_right(glyphs)
    else:
        _mend_ligature_gaps(glyphs)
    _shift(glyphs, size_of)
    units = [unit for glyph in glyphs for unit in (" " * glyph.follows_space, glyph.text) if unit]
    return (_in_logical_order(units, is_page_leftward) if is_mixed else "".join(units)).strip()


def _with_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """TeX draws an accent by itself, and then the letter under it."""
    kept: list[Glyph] = []
    for at, glyph in enumerate(glyphs):
        near = glyphs[max(at - 2, 0) : at + 3] if glyph.text in _ACCENTS else []
        under = [
            each
            for each in near
            if each.text[0].isalpha()
            and each.text not in _ACCENTS
            and each.left < glyph.middle < each.right
        ]
        if not under:
            kept.append(glyph)
            continue
        letter = min(under, key=lambda each: abs(each.middle - glyph.middle))
        letter.text = unicodedata.normalize(
            "NFC", letter.text.replace("ı", "i") + _ACCENTS[glyph.text]
        )
        if following := glyphs[at + 1 : at + 2]:
            gap = following[0].left - kept[-1].right if kept else 0
            following[0].follows_space = gap > WORD_GAP * following[0].height
    return kept


def _mend_ligature_gaps(glyphs: list[Glyph]) -> None:
    for at in range(1, len(glyphs)):
        before, glyph = glyphs[max(at - 2, 0) : at], glyphs[at]
        if glyph.text.isalpha() and re.search(
            f"{LIGATURE}$", "".join(each.text for each in before)
        ):
            gap = glyph.left - max(each.right for each in before)
            # The box of an f overhangs, so a gap that is a little short keeps its space.
            if gap > WORD_GAP * glyph.height or (
                gap < 0.02 * glyph.height and before[-1].text not in "fﬀ"
            ):
                glyph.follows_space = gap > WORD_GAP * glyph.height


def _shift(glyphs: list[Glyph], size_of: Callable[[Glyph], float]) -> None:
    """Raises and lowers each short run that lies beside larger text, off its baseline."""
    runs: list[list[Glyph]] = []
    for glyph in glyphs:
        if runs and _is_of_run(glyph, runs[-1][0]):
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    if len(runs) < 2:
        return
    base, last_shift = runs[1], 0
    for at, run in enumerate(runs):
        if at and _is_under(run, runs[at - 1]):
            for glyph in runs[at - 1]:
                glyph.text = unicodedata.normalize("NFKC", glyph.text)
            run[0].text, run[0].follows_space = f"/{run[0].text}", False
            continue
        beside = runs[at - 1][-1] if at else base[0]
        gap = max(run[0].left - beside.right, beside.left - run[-1].right)
        may_shift = run is not base and not (last_shift and run[0].follows_space)
        shift = _shift_from(base[0], run, gap, size_of) if may_shift else 0
        if shift:
            shown = as_set("".join(glyph.text for glyph in run), shift)
            for glyph in run:
                glyph.text, shown = shown[: len(glyph.text)], shown[len(glyph.text) :]
            run[0].follows_space &= gap > WORD_GAP * beside.height
        elif (
            at == 0
            or not last_shift
            or len(run) > _LONGEST_SHIFTED
            or size_of(run[0]) > size_of(runs[at - 1][0])
        ):
            base = run
        last_shift = shift


def _is_of_run(glyph: Glyph, first: Glyph) -> bool:
    slack = 0.04 * glyph.height
    is_other_word = glyph.follows_space and abs(glyph.height - first.height) > slack
    return abs(glyph.baseline - first.baseline) < slack and not is_other_word


def _shift_from(
    base: Glyph, run: list[Glyph], gap: float, size_of: Callable[[Glyph], float]
) -> int:
    """1 if the run is raised above the base, -1 if it is lowered, and 0 if it is other text."""
    if len(run) > _LONGEST_SHIFTED or gap > _MARK_GAP * base.height or not (size := size_of(base)):
        return 0
    rise = (base.baseline - run[0].baseline) / size
    is_smaller = size_of(run[0]) < 0.92 * size
    is_figure = run[0].index > base.index and all(glyph.text.isdigit() for glyph in run)
    # Small text in the next cell of a table may be centred, and so lie a little higher.
    least = 0.25 if gap > WORD_GAP * size else 0.12
    if least < rise < 0.8 and (
        is_smaller or (is_figure and gap < WORD_GAP * size and size_of(run[0]) <= size)
    ):
        return 1
    return -1 if is_smaller and -0.5 < rise < -0.06 else 0


def _is_under(lower: list[Glyph], upper: list[Glyph]) -> bool:
    """Whether the two are the figures of a fraction."""
    offset = (lower[0].left + lower[-1].right - upper[0].left - upper[-1].right) / 2
    return (
        upper[0].follows_space
        and lower[0].baseline - upper[0].baseline > 0.6 * upper[0].height
        and abs(offset) < 0.1 * upper[0].height
        and all(glyph.text.isdigit() for glyph in (*upper, *lower))
    )


def _left_to_right(glyphs: list[Glyph]) -> list[Glyph]:
    """The glyphs as they lie, each with the letters and marks that it stands for."""
    words = dict(
        zip(
            (each.index for each in glyphs),
            accumulate(each.follows_space for each in glyphs),
            strict=True,
        )
    )
    # Marks that are drawn as one with their letter leave control characters at its place.
    lefts = {glyph.left for glyph in glyphs if glyph.text >= " "}
    glyphs = [glyph for glyph in glyphs if glyph.text >= " " or glyph.left not in lefts]
    glyphs = _with_own_marks(glyphs)
    letters = [glyph for glyph in glyphs if not unicodedata.combining(glyph.text[0])] or glyphs
    joined = []
    for _, same in groupby(letters, lambda glyph: (glyph.left, glyph.right)):
        first, *others = same
        # PDFium reverses the letters of a ligature with the rest of its word.
        texts = [first.text, *(glyph.text for glyph in others)]
        is_leftward = re.match(f"[{RIGHT_TO_LEFT}]", first.text)
        first.text = re.sub(
            "^([اأإآ])ل$", r"ل\1", "".join(reversed(texts) if is_leftward else texts)
        )
        joined.append(first)
    for mark in glyphs if letters is not glyphs else ():
        if unicodedata.combining(mark.text[0]):
            min(joined, key=lambda glyph: abs(glyph.middle - mark.middle)).text += mark.text
    joined.sort(key=lambda glyph: glyph.middle)
    joined[0].follows_space = False
    for left, right in pairwise(joined):
        # Some letters stand apart within a word, so PDFium's own spaces count too.
        least = WORD_GAP / 2 if words[left.index] != words[right.index] else _MARK_GAP
        right.follows_space = right.left - left.right > least * max(left.height, right.height)
    return joined


def _with_own_marks(glyphs: list[Glyph]) -> list[Glyph]:
    """Where a PDF spells out a letter with its marks, PDFium shares one box out among them."""
    kept: list[Glyph] = []
    for glyph in glyphs:
        if (
            kept
            and unicodedata.combining(glyph.text[0])
            and abs(kept[-1].left - glyph.right) < 0.01
        ):
            kept[-1].text += glyph.text
            kept[-1].left = glyph.left
        else:
            kept.append(glyph)
    return kept


def _in_logical_order(units: list[str], is_page_leftward: bool) -> str:
    """From the order in which they lie to that in which they are read. Numbers run rightwards."""
    firsts = "".join(unit[0] for unit in units)
    letters = re.findall(f"([{RIGHT_TO_LEFT}])|{_LATIN}", firsts)
    # A line with both ends in one script runs that way.
    ends = {bool(letters[0]), bool(letters[-1])}
    is_mostly = 2 * sum(map(bool, letters)) >= len(letters)
    is_leftward = ends == {True} or is_mostly or (len(ends) == 2 and is_page_leftward)
    runs = [run.span() for run in _LEFTWARD_RUN.finditer(firsts)]
    for start, end in [(0, len(units))] if is_leftward else runs:
        for run in _RIGHTWARD_RUN.finditer(firsts, start, end):
            units[run.start() : run.end()] = reversed(units[run.start() : run.end()])
        units[start:end] = reversed(units[start:end])
    return _with_brackets("()", _with_brackets("[]", "".join(units)))


def _with_brackets(pair: str, text: str) -> str:
    """Programs differ in whether a mirrored bracket is stored as it looks, so its place decides."""
    first, *rest = re.split(f"[{re.escape(pair)}]", text)
    # Of an odd number, the first closes one from the line before if a word runs up to it.
    is_closing = len(rest) % 2 and first[-1:].strip() != ""
    return first + "".join(pair[(at + is_closing) % 2] + piece for at, piece in enumerate(rest))
