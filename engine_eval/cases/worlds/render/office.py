"""The smallest valid DOCX and XLSX files.

An office library would put the time and its own version into the bytes.
"""

import io
import zipfile
from collections.abc import Mapping, Sequence
from html import escape
from string import ascii_uppercase

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_OFFICE = "application/vnd.openxmlformats-officedocument"
MEDIA_TYPES = {
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
}


def docx(title: str, paragraphs: Sequence[str]) -> bytes:
    """A title in bold, and then the paragraphs."""
    body = "".join(
        f"<w:p><w:r>{'' if number else '<w:rPr><w:b/></w:rPr>'}<w:t>{escape(text)}</w:t></w:r></w:p>"
        for number, text in enumerate([title, *paragraphs])
    )
    document = (
        "<w:document "
        f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    )
    return _package({"word/document.xml": (f"{MEDIA_TYPES['docx']}.main+xml", document)}, {})


def xlsx(sheet: str, rows: Sequence[Sequence[str]]) -> bytes:
    """One sheet, whose cells are all text."""
    space, data = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"', ""
    for number, row in enumerate(rows, 1):
        cells = (
            f'<c r="{column}{number}" t="inlineStr"><is><t>{escape(text)}</t></is></c>'
            for column, text in zip(ascii_uppercase, row, strict=False)
        )
        data += f'<row r="{number}">{"".join(cells)}</row>'
    sheets = f'<sheets><sheet name="{escape(sheet)}" sheetId="1" r:id="rId1"/></sheets>'
    parts = {
        "xl/workbook.xml": (
            f"{MEDIA_TYPES['xlsx']}.main+xml",
            f'<workbook {space} xmlns:r="{_RELATIONS}">{sheets}</workbook>',
        ),
        "xl/worksheets/sheet1.xml": (
            f"{_OFFICE}.spreadsheetml.worksheet+xml",
            f"<worksheet {space}><sheetData>{data}</sheetData></worksheet>",
        ),
    }
    return _package(
        parts, {"xl/_rels/workbook.xml.rels": _relation("worksheet", "worksheets/sheet1.xml")}
    )


def _package(parts: Mapping[str, tuple[str, str]], relations: Mapping[str, str]) -> bytes:
    """`parts` has each part's media type and XML, the main part first."""
    types = (
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    )
    types += "".join(
        f'<Override PartName="/{name}" ContentType="{kind}"/>' for name, (kind, _) in parts.items()
    )
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>',
        "_rels/.rels": _relation("officeDocument", next(iter(parts))),
        **relations,
        **{name: xml for name, (_, xml) in parts.items()},
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, xml in files.items():
            archive.writestr(
                zipfile.ZipInfo(name), f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}'
            )
    return data.getvalue()


def _relation(kind: str, target: str) -> str:
    one = f'<Relationship Id="rId1" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{one}</Relationships>'
