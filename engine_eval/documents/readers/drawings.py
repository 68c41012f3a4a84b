"""The text of DrawingML, in which slides, charts and diagrams are written."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from engine_eval.documents.building import row_line, struck
from engine_eval.documents.readers.equations import equation_text
from engine_eval.documents.readers.numbering import Level, ListCounter, labelled
from engine_eval.documents.readers.package import Package, local
from engine_eval.documents.typography import as_set

_NUMBER_STYLES = {"arabic": "1", "alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_PATTERNS = {"Period": "{}.", "ParenR": "{})", "ParenBoth": "({})"}
_SCHEME = re.compile(f"({'|'.join(_NUMBER_STYLES)})(.*)")


def one_alternative(content: Element) -> Element:
    """Office stores a newer feature twice, as a Choice and a Fallback.

    This is the first of them that has text.
    """
    return next(
        (choice for choice in content if choice.find(".//{*}t") is not None), Element("none")
    )


def drawing_lines(element: Element) -> Iterator[str]:
    """A line for each paragraph and each table row, in and below the element."""
    name = local(element)
    if name == "p":
        yield "".join(_pieces(element))
    elif name == "txBody":
        yield from _paragraph_lines(element)
    elif name == "tr":
        yield row_line(" ".join(drawing_lines(cell)) for cell in element.iterfind("{*}tc"))
    else:
        for child in one_alternative(element) if name == "AlternateContent" else element:
            yield from drawing_lines(child)


def linked_drawing_lines(package: Package, part: str) -> Iterator[str]:
    """The text of a part's diagrams, and the titles of its charts.

    Both are stored in parts of their own.
    """
    for root in package.related(part, "diagramData", "chart"):
        yield from drawing_lines(root)


def _pieces(element: Element) -> Iterator[str]:
    name = local(element)
    if name in ("r", "fld"):
        yield _run_text(element)
    elif name in ("oMath", "oMathPara"):
        yield equation_text(element)
    elif name == "br":
        yield "\n"
    else:
        for child in one_alternative(element) if name == "AlternateContent" else element:
            yield from _pieces(child)


def _run_text(run: Element) -> str:
    text, look = run.findtext("{*}t") or "", run.find("{*}rPr")
    if look is None:
        return text
    fonts = {local(font): font.get("typeface") for font in look}
    # The font for symbols sets only the characters of the private use area.
    text = re.sub("[\uf020-\uf0ff]+", lambda found: as_set(found[0], font=fonts.get("sym")), text)
    text = as_set(text, int(float(look.get("baseline", "0").rstrip("%"))), fonts.get("latin"))
    return text if look.get("strike", "noStrike") == "noStrike" else struck(text)


def _paragraph_lines(body: Element) -> Iterator[str]:
    """The paragraphs of one shape, each with its number if it has one."""
    counter, levels = ListCounter(), {}
    for paragraph in body.iterfind("{*}p"):
        words, label = "".join(_pieces(paragraph)), ""
        look = paragraph.find("{*}pPr")
        depth = 0 if look is None else int(look.get("lvl", 0))
        scheme = paragraph.find("{*}pPr/{*}buAutoNum")
        if scheme is not None and words and (kind := _SCHEME.fullmatch(scheme.get("type", ""))):
            pattern = _PATTERNS.get(kind[2], "{}").format(f"%{depth + 1}")
            levels[depth] = Level(pattern, _NUMBER_STYLES[kind[1]], int(scheme.get("startAt", 1)))
            label = counter.next_label(levels, depth)
        elif words and depth == 0:
            counter = ListCounter()
        yield labelled(label, words)
