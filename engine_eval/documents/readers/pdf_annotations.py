"""Reads what lies over a PDF's page: the values of its form, comments, and attached files."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from engine_eval.documents.limits import count_expanded
from engine_eval.documents.readers.pdf_lines import PrintedLine, PrintedPage, turned
from engine_eval.documents.readers.text import with_plain_line_ends

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
# A link has no text of its own, and a pop-up repeats its comment's.
_SILENT = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)


def add_annotations(page: PrintedPage, handle: Any, form: Any) -> list[tuple[str, bytes]]:
    """Adds the values and comments to the page, and returns the name and bytes of each file."""
    files = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(handle)):
        annotation = pdfium.FPDFPage_GetAnnot(handle, index)
        try:
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind in _SILENT or pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                continue
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                _insert(page, annotation, _value(annotation, form))
            else:
                page.comments.append(
                    _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
                )
            if kind == pdfium.FPDF_ANNOT_FILEATTACHMENT:
                files.append(attached_file(pdfium.FPDFAnnot_GetFileAttachment(annotation)))
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
    return files


def attached_file(handle: Any) -> tuple[str, bytes]:
    """An attachment's name and bytes. One that cannot be taken out has no bytes."""
    name = _string(pdfium.FPDFAttachment_GetName, handle).replace("\\", "/").rpartition("/")[2]
    try:
        data = bytes(pypdfium2.PdfAttachment(handle, None).get_data())
    except pypdfium2.PdfiumError:
        data = b""
    count_expanded(len(data))
    return name or "attachment", data


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size + 2)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return with_plain_line_ends(buffer.raw.decode("utf-16-le", "replace").rstrip("\0"))


def _value(widget: Any, form: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:
        # A program that merges files may keep the fields and drop the form that lists them.
        return _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V")
    if kind in _BOXES:
        return "☒" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget) if kind in _CHOICES else 0)
    chosen = (at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, at))
    labels = ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    return labels or _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _insert(page: PrintedPage, widget: Any, value: str) -> None:
    """Puts a value after the label at its left, or before the one at its right, or under one."""
    box = pdfium.FS_RECTF()
    if not value.strip() or not pdfium.FPDFAnnot_GetRect(widget, box):
        return
    top, bottom = sorted((-box.top, -box.bottom))
    field = turned(PrintedLine(value.strip(), box.left, box.right, top, bottom), page.turns)
    lines = list(enumerate(page.lines))
    level = [
        (line.left, at)
        for at, line in lines
        if field.top < (line.top + line.bottom) / 2 < field.bottom
    ]
    above = [
        (line.top, at) for at, line in lines if line.top < field.top and line.left < field.right
    ]
    if left := [each for each in level if each[0] < field.left]:
        position = max(left)[1] + 1
    else:
        position = min(level)[1] if level else max(above, default=(0, -1))[1] + 1
    page.lines.insert(position, field)
