"""Reads OpenDocument texts and presentations."""

from typing import IO
from xml.etree.ElementTree import Element

from engine_eval.documents.building import TextBuilder
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.embedded import add_packaged
from engine_eval.documents.readers.opendocument_text import CONTENT, TextFlow, opened
from engine_eval.documents.readers.package import Package, attribute, local


def read_odt(name: str, file: IO[bytes]) -> Reading:
    """The body, and then diagrams, footnotes, endnotes, comments, headers and footers."""
    package, text = Package(file), TextBuilder(name)
    flow = opened(package)
    # The body has styles of its own under the same names, so these are read before it.
    margins = {
        (flow.text(each), local(each).partition("-")[0]): None
        for each in flow.shared.iterfind("{*}master-styles/{*}master-page/*")
        if local(each).startswith(("header", "footer")) and attribute(each, "display") != "false"
    }
    for line, is_quotation in flow.lines(_body(package, flow, "text")):
        (text.add_quotation if is_quotation else text.add)(line)
    for kind in ("diagram", "footnote", "endnote", "comment"):
        text.add_numbered(kind, flow.asides[kind])
    for words, kind in margins:
        text.add(words, kind)
    add_packaged(text, package)
    return text.reading()


def read_odp(name: str, file: IO[bytes]) -> Reading:
    """Each slide's shapes, and then its notes and comments."""
    package, text = Package(file), TextBuilder(name)
    flow = opened(package)
    for number, slide in enumerate(_body(package, flow, "presentation").iterfind("{*}page"), 1):
        is_hidden = flow.look("drawing-page", slide).get("visibility") == "hidden"
        place = f"slide {number} (hidden)" if is_hidden else f"slide {number}"
        text.add(flow.text(slide), place)
        for notes in slide.iterfind("{*}notes"):
            text.add(flow.text(notes), f"{place}, notes")
        for kind, asides in flow.asides.items():
            text.add("\n".join(asides), f"{place}, {kind}")
        flow.asides.clear()
    add_packaged(text, package)
    return text.reading()


def _body(package: Package, flow: TextFlow, kind: str) -> Element:
    root = package.xml(CONTENT)
    body = root.find(f"{{*}}body/{{*}}{kind}")
    if body is None:
        raise Unreadable(f"it has the wrong extension, or is damaged: the archive holds no {kind}")
    flow.learn_styles(root)
    return body
