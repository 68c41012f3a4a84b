"""Makes small files of each format."""

import base64
import io
import struct
import zipfile

from engine_eval.documents.finder import Finder
from engine_eval.documents.reading import read_bytes_as

OFFICE = "http://schemas.openxmlformats.org"
LINKS = f"{OFFICE}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:r="{LINKS}" xmlns:a="{OFFICE}/drawingml/2006/main" '
    f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:mc="{OFFICE}/markup-compatibility/2006"'
)


def only(name, data):
    """The one document that a file gives, with nothing unread."""
    reading = read_bytes_as(name, data if isinstance(data, bytes) else data.encode())
    assert reading.unread == []
    [document] = reading.documents
    return document


def supports(document, quote):
    return Finder([document]).find([(quote, None)])[0].supported


def stretches(document, spans):
    return [document.text[start:end] for start, end in spans]


def place_of(document, words):
    return document.place_at(document.text.index(words))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def links(*pairs):
    """Each is a kind and a target, and its id is its target."""
    each = "".join(
        f'<Relationship Id="{target}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for kind, target in pairs
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{each}</Relationships>'


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text, style=None):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{run(text)}</w:p>"


def docx(body, prolog="", namespaces=NAMESPACES, **others):
    parts = {
        f"word/{kind}.xml": f"<w:{kind} {namespaces}>{xml}</w:{kind}>"
        for kind, xml in others.items()
    }
    parts["word/document.xml"] = (
        f"{prolog}<w:document {namespaces}><w:body>{body}</w:body></w:document>"
    )
    parts["word/_rels/document.xml.rels"] = links(*((kind, f"{kind}.xml") for kind in others))
    return zipped(parts | {"_rels/.rels": links(("officeDocument", "word/document.xml"))})


def shape(text, role=None):
    placeholder = f'<p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>' if role else ""
    return f"<p:sp>{placeholder}<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"


def pptx(*slides):
    """Each slide is its shapes and those of its notes. The parts are numbered against the order of the show."""

    def page(shapes):
        return f"<p:sld {NAMESPACES}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>"

    numbers, parts = range(len(slides), 0, -1), {}
    for number, (shapes, notes) in zip(numbers, slides, strict=True):
        parts[f"ppt/slides/slide{number}.xml"] = page(shapes)
        parts[f"ppt/notes/{number}.xml"] = page(notes)
        parts[f"ppt/slides/_rels/slide{number}.xml.rels"] = links(
            ("notesSlide", f"../notes/{number}.xml")
        )
    order = "".join(
        f'<p:sldId id="{number}" r:id="slides/slide{number}.xml"/>' for number in numbers
    )
    parts["ppt/presentation.xml"] = (
        f"<p:presentation {NAMESPACES}><p:sldIdLst>{order}</p:sldIdLst></p:presentation>"
    )
    parts["ppt/_rels/presentation.xml.rels"] = links(
        *(("slide", f"slides/slide{n}.xml") for n in sorted(numbers))
    )
    return zipped(parts)


def xlsx(**sheets):
    """Each sheet maps a cell's name to text, a number, or a number with its format."""
    main, codes, parts = f'xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{LINKS}"', [], {}
    for name, cells in sheets.items():
        rows = {}
        for cell, value in cells.items():
            if isinstance(value, str):
                xml = f'<c r="{cell}" t="inlineStr"><is><t>{value}</t></is></c>'
            elif isinstance(value, tuple):
                codes.append(value[1].replace('"', "&quot;"))
                xml = f'<c r="{cell}" s="{len(codes)}"><v>{value[0]}</v></c>'
            else:
                xml = f'<c r="{cell}"><v>{value}</v></c>'
            rows.setdefault("".join(filter(str.isdigit, cell)), []).append(xml)
        data = "".join(f'<row r="{number}">{"".join(row)}</row>' for number, row in rows.items())
        parts[f"xl/worksheets/{name}.xml"] = (
            f"<worksheet {main}><sheetData>{data}</sheetData></worksheet>"
        )
    defined = "".join(
        f'<numFmt numFmtId="{number}" formatCode="{code}"/>'
        for number, code in enumerate(codes, 164)
    )
    styles = "".join(f'<xf numFmtId="{number}"/>' for number in [0, *range(164, 164 + len(codes))])
    listed = "".join(
        f'<sheet name="{name}" sheetId="1" r:id="worksheets/{name}.xml"/>' for name in sheets
    )
    targets = [("worksheet", f"worksheets/{name}.xml") for name in sheets]
    parts["xl/styles.xml"] = (
        f"<styleSheet {main}><numFmts>{defined}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>"
    )
    parts["xl/workbook.xml"] = f"<workbook {main}><sheets>{listed}</sheets></workbook>"
    parts["xl/_rels/workbook.xml.rels"] = links(("styles", "styles.xml"), *targets)
    return zipped(parts | {"_rels/.rels": links(("officeDocument", "xl/workbook.xml"))})


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = f'<office:spreadsheet><table:table table:name="Fees">{rows}</table:table></office:spreadsheet>'
    return zipped(
        {"content.xml": f"<office:document-content {spaces}>{sheet}</office:document-content>"}
    )


PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def lines_at(top, *lines, left=72):
    """Draws lines 14 points apart, from `top` points above the bottom of an A4 page."""
    return "".join(
        f"BT /F 11 Tf {left} {top - 14 * number} Td ({line}) Tj ET\n"
        for number, line in enumerate(lines)
    )


def pdf(*pages):
    """Each page is given as its content stream."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    # S names its symbols as Latin letters. In A, a to c are Arabic letters.
    font = "/Type /Font /Subtype /Type1 /BaseFont"
    fonts = (
        f"<< /F 3 0 R /S << {font} /Symbol /ToUnicode {4 + 2 * len(pages)} 0 R >> "
        f"/A << {font} /Helvetica /ToUnicode {4 + 2 * len(pages)} 0 R >> >>"
    )
    for content in pages:
        page = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font {fonts} >>"
        objects.append(f"<< {page} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    codes = "4 beginbfchar <61> <0627> <62> <0628> <63> <062F> <6D> <006D> endbfchar"
    objects.append(f"<< /Length {len(codes)} >>\nstream\n{codes}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + end).encode("cp1252")


def multipart(kind, *parts, boundary="b"):
    each = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={boundary}\n\n{each}--{boundary}--\n"


def attachment(name, data):
    headers = f'Content-Type: application/octet-stream\nContent-Disposition: attachment; filename="{name}"\n'
    return f"{headers}Content-Transfer-Encoding: base64\n\n{base64.encodebytes(data).decode()}"


def mbox(*messages):
    return "".join(
        f"From ada@example.org Mon Jan  8 09:00:00 2024\n{message}\n" for message in messages
    )


def response(url, body, *headers, status="200 OK", kind="text/html"):
    """One record of a WARC file."""
    http = (
        "\r\n".join([f"HTTP/1.1 {status}", f"Content-Type: {kind}", *headers, "", ""]).encode()
        + body
    )
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(http)}\r\n\r\n"
    return head.encode() + http + b"\r\n\r\n"


def compound(tree):
    """A small file of Office 97, from nested dicts of streams. Each is padded to 4,096 bytes."""
    none, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, chain, body = [], [0xFFFFFFFD], b""

    def store(data):
        nonlocal body
        first, count = len(chain), -(-len(data) // 4096)
        chain.extend([*range(first + 1, first + count), end])
        body += data.ljust(4096 * count, b"\0")
        return first

    def add(name, content, kind, sibling):
        index, child, first, size = len(entries), none, end, 0
        entries.append(None)
        if isinstance(content, dict):
            for key, inner in content.items():
                child = add(key, inner, 1 if isinstance(inner, dict) else 2, child)
        else:
            first, size = store(content.ljust(4096, b"\0")), max(len(content), 4096)
        fields = (
            name.encode("utf-16-le"),
            2 * len(name) + 2,
            kind,
            1,
            none,
            sibling,
            child,
            first,
            size,
        )
        entries[index] = struct.pack("<64sHBB3I36xIQ", *fields)
        return index

    add("Root Entry", tree, 5, none)
    directory = store(b"".join(entries))
    head = struct.pack(
        "<8s16x5H6x10I",
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        62,
        4,
        0xFFFE,
        12,
        6,
        1,
        1,
        directory,
        0,
        4096,
        end,
        0,
        end,
        0,
        0,
    )
    table = struct.pack(f"<{len(chain)}I", *chain).ljust(4096, b"\xff")
    return head.ljust(512, b"\xff").ljust(4096, b"\0") + table + body
