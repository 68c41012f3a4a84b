"""Finds a text's citation marks and its list of sources, and takes out a model's thinking."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from engine_eval.prose.language import pattern
from engine_eval.prose.words import unaccented

_THINKING_TAG = re.compile(
    r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>|\[(/?)THINK\]", re.IGNORECASE
)
_PREFIX = r"(?:\^|(?:doc(?:ument)?|source|ref|id|cite|citation|chunk|s)[ :_#-]{0,2})?"
_NUMBERS = rf"{_PREFIX}\d{{1,3}}(?:(?: ?[,;–-] ?){_PREFIX}\d{{1,3}}){{0,30}}"
_SUFFIXES = "pdf|docx?|xlsx?|xlsm|ods|pptx?|csv|tsv|eml|msg|mbox|m?html?|txt|md|jsonl?|rtf|odt"
FILE_NAME = rf"[^\s\[\]()<>\"'`*,;|†【】]{{1,200}}\.(?:{_SUFFIXES})\b"
_PAGE = r"(?:[,:]? (?:pp?\.|pages?) ?\d[\d–-]{0,10})?"
_MARK = re.compile(
    rf"(?:\\?\[\[?|［)(?P<numbers>{_NUMBERS}){_PAGE}\^?(?:\\?\]\]?|］)"
    r"(?:\((?P<link>[^()\s]{1,500})\))?"
    rf"|\((?:sources? |(?=doc ?\d))(?P<spelt_out>{_NUMBERS}){_PAGE}\)"
    r"|\[\^(?P<label>[\w-]{1,40})\]"
    r"|【(?P<index>\d{1,3})(?::(?P<result>\d{1,3}))?(?:†(?P<title>[^】\n]{0,300}))?】"
    # Only after "source:" is it plain that the words before a file's name are part of it.
    r"|\[(?P<source>source: ?)?(?P<file>(?(source)(?:[\w-]{1,40} ){0,8})"
    rf"{FILE_NAME}(?:#[\w=]{{1,40}})?){_PAGE}\](?!\()",
    re.IGNORECASE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_DEFINITION = re.compile(
    r"[ \t]*(?:[-*+] )?\[\^?(?P<label>[\w -]{1,40})\^?\](?P<colon>:)?[ \t]*(?P<entry>\S.*)"
)
_ITEM = re.compile(
    r"[ \t]*(?:(?:\| *\[?)?(?P<label>\d{1,3})(?:[.)]|\]? *\|)|[-*+•])[ \t]+(?P<entry>\S.*)"
)
_ENTRY_IN_A_LINE = re.compile(r"(?<=[\s*])(?=\[\d{1,3}\]:? +[^\s\[])")
_NAMES_A_FILE = re.compile(
    rf"https?://[^\s<>)\]]+|(?<![^\s\[(<\"'`*,;|]){FILE_NAME}(?:#[\w=.-]+)?", re.IGNORECASE
)
_LONGEST_RANGE = 50


@dataclass(frozen=True)
class CitationMark:
    """One reference to a source. [1, 2] gives two, which have the same span."""

    # Such as "1" for [doc1], or "note" for [^note].
    label: str
    start: int
    end: int
    # The file or address that the mark itself names, as 【1†minutes.pdf】 does.
    file: str | None = None


def without_thinking(text: str) -> str:
    """What a model shows of its output.

    Thinking may lack its opening tag, or be cut off before its closing one.
    """
    shown: list[str] = []
    position, is_thinking = 0, False
    for tag in _THINKING_TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        if not is_thinking:
            shown.append(text[position : tag.start()])
        if closes and not is_thinking:
            shown.clear()
        position, is_thinking = tag.end(), not closes
    return "".join(shown) + ("" if is_thinking else text[position:])


def marks_in(text: str) -> Iterator[CitationMark]:
    """Finds each citation mark, but for what looks like one in code, such as `rows[1]`."""
    for found in _MARK.finditer(_CODE.sub(lambda code: " " * len(code[0]), text)):
        file = (
            found["link"] or found["file"] or next(iter(files_named_in(found["title"] or "")), None)
        )
        if file and found["title"]:
            file = found["title"].strip()
        if numbers := found["numbers"] or found["spelt_out"]:
            labels = _labels(numbers)
        elif found["result"]:
            # 【4:0†source】 is the first result for message 4.
            labels = [str(int(found["result"]) + 1)]
        else:
            labels = [found["label"] or found["index"] or found["file"]]
        yield from (CitationMark(label, *found.span(), file) for label in labels)


def without_marks(text: str) -> str:
    """The text less its citation marks."""
    kept, position = [], 0
    for mark in marks_in(text):
        if mark.start >= position:
            kept.append(text[position : mark.start].rstrip(" "))
            position = mark.end
            kept.append(" " if text[position : position + 1].isalnum() else "")
    return "".join(kept) + text[position:]


def files_named_in(text: str) -> list[str]:
    """Each address, and each name that ends as a document's does."""
    return [name.rstrip(".,;") for name in _NAMES_A_FILE.findall(text)]


def without_file_names(text: str) -> str:
    """The text less its addresses and names of files."""
    return _NAMES_A_FILE.sub("", text)


def split_off_sources(text: str) -> tuple[str, dict[str, str]]:
    """The text less its footnotes and its list of sources, and the entries of those by their
    labels.
    """
    body, entries, is_in_list = [], dict[str, str](), False
    for line in _lines(text):
        definition = _DEFINITION.match(line)
        item = definition or _ITEM.match(line)
        if is_a_sources_heading(line):
            is_in_list = True
        elif (
            _heading(":.*").match(unaccented(line))
            and files_named_in(line)
            and not any(marks_in(line))
        ):
            entries |= {name: name for name in files_named_in(line)}
        elif item and (is_in_list or (definition and _defines_a_source(definition))):
            label = re.sub(rf"(?i)^{_PREFIX}(?=\d+$)", "", item["label"] or str(len(entries) + 1))
            entries.setdefault(label, item["entry"].strip())
        else:
            # An entry may go on in an indented line, and a table of them has a heading.
            is_in_list = is_in_list and (not line.strip() or line[0] in " \t|")
            body.append(line)
    return "\n".join(body), entries


def _lines(text: str) -> Iterator[str]:
    """Cuts "Sources: [1] a.pdf, [2] b.pdf" into a heading and its entries too."""
    for line in text.split("\n"):
        is_a_list = _heading(":.*").match(unaccented(line)) and files_named_in(line)
        yield from _ENTRY_IN_A_LINE.split(line) if is_a_list else [line]


def is_a_sources_heading(text: str) -> bool:
    """Whether the text is only a word such as "Sources:"."""
    return bool(_heading("[ :,.*_\r]*").fullmatch(unaccented(text)))


def _defines_a_source(line: re.Match[str]) -> bool:
    """With no heading above it, a line that starts with a mark may be a sentence that cites."""
    is_a_mark = line[0].lstrip(" \t-*+").startswith("[^") or re.fullmatch(
        _NUMBERS, line["label"], re.IGNORECASE
    )
    return bool(is_a_mark and (line["colon"] or files_named_in(line["entry"][:300])))


@cache
def _heading(rest: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:#+ [\d.]+)?[ #*_]*{pattern('sources_heading')}[ *_]*{rest}", re.IGNORECASE
    )


def _labels(numbers: str) -> list[str]:
    labels: list[int] = []
    for part in re.split("[,;]", numbers):
        ends = [int(each) for each in re.findall(r"\d+", part)]
        is_a_range = len(ends) == 2 and 0 < ends[1] - ends[0] <= _LONGEST_RANGE
        labels += range(ends[0], ends[1] + 1) if is_a_range else ends
    # [ID:0] is the first source. With no such prefix, [0, 1] is no citation.
    if numbers.lower().startswith("id"):
        return [str(label + 1) for label in labels]
    return [] if 0 in labels else list(map(str, labels))
