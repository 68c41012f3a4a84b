"""Reads PowerPoint presentations."""

from typing import IO
from xml.etree.ElementTree import Element

from engine_eval.documents.building import TextBuilder
from engine_eval.documents.model import Reading
from engine_eval.documents.readers.drawings import drawing_lines, linked_drawing_lines
from engine_eval.documents.readers.embedded import add_packaged
from engine_eval.documents.readers.package import Package, attribute

# What a page of notes repeats from its master.
_NOT_NOTES = ("sldNum", "sldImg", "hdr", "ftr", "dt")


def read_pptx(name: str, file: IO[bytes]) -> Reading:
    """Each slide in the order of the show: its title, its other shapes, and then the speaker's
    notes.
    """
    package = Package(file)
    main, presentation = package.main_part("presentation", "ppt/presentation.xml")
    parts = {link.id: link.part for link in package.relationships(main)}
    text = TextBuilder(name)
    for number, slide in enumerate(presentation.iterfind("{*}sldIdLst/{*}sldId"), 1):
        part = parts[attribute(slide, "id") or ""]
        root = package.xml(part)
        place = f"slide {number}" + (" (hidden)" if root.get("show") in ("0", "false") else "")
        shapes = sorted(_shapes(root), key=lambda shape: _role(shape) not in ("title", "ctrTitle"))
        _add(text, shapes, place)
        for line in linked_drawing_lines(package, part):
            text.add(line, place)
        for notes in package.related(part, "notesSlide"):
            _add(
                text,
                [shape for shape in _shapes(notes) if _role(shape) not in _NOT_NOTES],
                f"{place}, notes",
            )
        for comments in package.related(part, "comments"):
            older = (each.text or "" for each in comments.iterfind("*/{*}text"))
            text.add("\n".join([*drawing_lines(comments), *older]), f"{place}, comment")
    add_packaged(text, package)
    return text.reading()


def _add(text: TextBuilder, shapes: list[Element], place: str) -> None:
    for shape in shapes:
        for line in drawing_lines(shape):
            text.add(line, place)


def _shapes(slide: Element) -> list[Element]:
    shapes = slide.findall("{*}cSld/{*}spTree/*")
    return [shape for shape in shapes if shape.find("*/{*}cNvPr[@hidden='1']") is None]


def _role(shape: Element) -> str | None:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type")
