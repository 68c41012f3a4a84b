"""Takes the quotations out of a report: its quoted passages and its block quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING

from engine_eval import _native
from engine_eval.documents.model import ReadDocument
from engine_eval.documents.quotable import without_margins
from engine_eval.prose.quotation_marks import find_quoted

if TYPE_CHECKING:
    from markdown_it.token import Token

# Anything shorter is mostly a term or a title.
MIN_WORDS = 4
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".txt")
_CALLOUT = re.compile(r"\[![A-Za-z]+\]")
# What follows a block quote to say whose it is.
_ATTRIBUTION = re.compile(
    r"""
    (?: \n\s*(?:[—–―]|--?\s|source:).{0,200}
      | (?<=[.!?])\s+(?:[—–―]|--)\s*\S{1,80}\.[a-z]{2,5}\b.{0,40}
      | \s*\([^()]{0,200}(?:\w\.[a-z]{2,5}\b|\bpp?\.\s*\d|\bpage\s\d)[^()]{0,80}\)\.?
      | \s*(?:\[\^?\d{1,3}\])+
    )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_ATTRIBUTION = 400


@dataclass
class Quotations:
    """What a report quotes, in its order."""

    texts: list[str] = field(default_factory=list)
    # What follows each quotation mark that is never closed.
    unclosed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Stretch:
    text: str
    is_block_quote: bool = False


def quotations_in(report: ReadDocument) -> Quotations:
    """Those of four words or more. Code is passed over."""
    is_markdown = PurePath(report.file).suffix.lower() in _MARKDOWN_SUFFIXES
    found = Quotations()
    for stretch in _markdown_stretches(report.text) if is_markdown else _stretches(report):
        text = _without_attribution(stretch.text) if stretch.is_block_quote else stretch.text
        quoted = find_quoted(text)
        passages = [text[start:end].strip() for start, end in quoted.spans]
        if stretch.is_block_quote and not _only_introduces(text, quoted.spans):
            found.texts += filter(_is_long_enough, [text])
        else:
            found.texts += filter(_is_long_enough, passages)
            found.unclosed += filter(
                _is_long_enough, (text[start:end] for start, end in quoted.unclosed)
            )
    return found


def _is_long_enough(text: str) -> bool:
    """A word is what stands between spaces, so "it's" is one.

    Scripts without spaces count by their own words.
    """
    count = 0
    for piece in text.split():
        words = len(_native.split_words(piece.encode(errors="replace").decode()))
        count += (
            min(words, 1)
            if re.fullmatch(r"[\0-\u0dff\u1e00-\u2e7f]+", piece)
            else max(words, len(piece) // 4)
        )
        if count >= MIN_WORDS:
            return True
    return False


def _without_attribution(text: str) -> str:
    text = text.strip()
    found = _ATTRIBUTION.search(text, max(len(text) - _LONGEST_ATTRIBUTION, 0))
    return text[: found.start()].strip() if found else text


def _only_introduces(block: str, spans: list[tuple[int, int]]) -> bool:
    """Whether the block is quoted passages with no more than a label or a credit, as in: Ada Vetch:
    "...".
    """
    outside = block
    for start, end in reversed(spans):
        outside = outside[: start - 1] + outside[end + 1 :]
    starts_with_one = bool(spans) and (
        spans[0][0] == 1 or block[: spans[0][0] - 1].rstrip().endswith(":")
    )
    return (
        starts_with_one and len(outside.split()) <= 2 * MIN_WORDS and 2 * len(outside) < len(block)
    )


def _stretches(report: ReadDocument) -> Iterator[_Stretch]:
    text = without_margins(report)
    if PurePath(report.file).suffix.lower() == ".pdf":
        # A gap in a PDF's text is the end of a page, which a quotation may cross.
        text = re.sub(r"\n\s+", "\n", text)
    position = 0
    for start, end in sorted(report.block_quotes):
        if start >= position:
            yield _Stretch(text[position:start])
            yield _Stretch(text[start:end], is_block_quote=True)
            position = end
    yield _Stretch(text[position:])


def _markdown_stretches(markdown: str) -> Iterator[_Stretch]:
    from markdown_it import MarkdownIt

    # An indented paragraph in a report is prose, and <ada@example.org> keeps its brackets.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "autolink"])
    paragraphs: list[str] = []
    depth = 0
    for token in parser.parse(markdown):
        if token.type == "inline":
            paragraphs.append("".join(map(_shown, token.children or ())))
        elif token.tag == "blockquote":
            depth += token.nesting
            if (depth, token.nesting) in ((1, 1), (0, -1)):
                text, paragraphs = "\n\n".join(paragraphs), []
                yield _Stretch(text, is_block_quote=depth == 0 and not _CALLOUT.match(text))
    yield _Stretch("\n\n".join(paragraphs))


def _shown(token: "Token") -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "code_inline":
        return token.content.replace('"', "")
    return token.content if token.type == "text" else ""
