"""The text of DrawingML, in which slides, charts and diagrams are written."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from engine_eval.documents.building import row_line
from engine_eval.documents.readers.package import Package, local


def one_alternative(content: Element) -> Element:
    """Office stores a newer feature twice, as a Choice and a Fallback. This is the first of them that has text."""
    return next(
        (choice for choice in content if choice.find(".//{*}t") is not None), Element("none")
    )


def drawing_lines(element: Element) -> Iterator[str]:
    """A line for each paragraph and each table row, in and below the element."""
    name = local(element)
    if name == "p":
        yield "".join(_pieces(element))
    elif name == "tr":
        yield row_line(" ".join(drawing_lines(cell)) for cell in element.iterfind("{*}tc"))
    else:
        for child in one_alternative(element) if name == "AlternateContent" else element:
            yield from drawing_lines(child)


def linked_drawing_lines(package: Package, part: str) -> Iterator[str]:
    """The text of a part's diagrams, and the titles of its charts. Both are stored in parts of their own."""
    for root in package.related(part, "diagramData", "chart"):
        yield from drawing_lines(root)


def _pieces(element: Element) -> Iterator[str]:
    name = local(element)
    if name == "t":
        yield element.text or ""
    elif name == "br":
        yield "\n"
    else:
        for child in one_alternative(element) if name == "AlternateContent" else element:
            yield from _pieces(child)
