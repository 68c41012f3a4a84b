import pytest

from tests.documents import files
from tests.documents.files import (
    docx,
    ods,
    only,
    paragraph,
    place_of,
    pptx,
    run,
    shape,
    stretches,
    xlsx,
)


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>IF</w:instrText></w:r>{code}{separate}{result}{end}"


def table(*rows):
    cells = ("".join(f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


BOX = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
STORED_TWICE = f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            paragraph("A")
            + table([paragraph("b") + paragraph("c"), paragraph("d")])
            + paragraph("E"),
            "A\nb c\td\nE",
        ),
        (
            table([table([paragraph("a"), paragraph("b")]), f"<w:sdt>{paragraph('c')}</w:sdt>"]),
            "a b\tc",
        ),
        (f"<w:p>{run('Pay ')}<w:del>{run('40')}</w:del><w:ins>{run('50')}</w:ins></w:p>", "Pay 50"),
        (
            f"<w:p><w:moveFrom>{run('x')}</w:moveFrom>{run('a ')}<w:moveTo>{run('x')}</w:moveTo></w:p>",
            "a x",
        ),
        (
            f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('to')}</w:p>{paragraph('gether')}",
            "together",
        ),
        (
            f"<w:p>{run('See ')}{field(field('', run('code')), run('page 4'))}{run('.')}</w:p>",
            "See page 4.",
        ),
        (
            f"<w:p>{run('One ')}<w:r>{STORED_TWICE}</w:r>{run('sentence')}</w:p>",
            "One sentence\nBoxed",
        ),
        (
            "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:noBreakHyphen/>"
            "<w:t>c</w:t><w:softHyphen/><w:t>d</w:t><w:br/><w:t>e</w:t></w:r></w:p>",
            "a\tb-cd\ne",
        ),
        (
            f"<w:p>{run('Shown')}<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r></w:p>",
            "Shown",
        ),
    ],
)
def test_a_word_document_reads_as_it_looks(body, text):
    assert only("a.docx", docx(body)).text == text
    strict = files.NAMESPACES.replace(
        f"{files.OFFICE}/wordprocessingml/2006", "http://purl.oclc.org/ooxml/wordprocessingml"
    )
    assert only("A.DOCX", docx(body, namespaces=strict)).text == text


def test_notes_headers_and_footers_have_places():
    marks = [f'<w:r><w:footnoteReference w:id="{key}"/></w:r>' for key in "789"]
    notes = "".join(
        f'<w:footnote w:id="{key}">{paragraph(f"Note {key}")}</w:footnote>' for key in "789"
    )
    body = f"<w:p>{run('Body')}{marks[2]}<w:del>{marks[1]}</w:del>{marks[0]}</w:p>"
    endnote = f'<w:endnote w:id="1">{paragraph("Last")}</w:endnote>'
    document = only(
        "a.docx",
        docx(
            body,
            footnotes=notes,
            endnotes=endnote,
            header=paragraph("Top"),
            footer=paragraph("Foot"),
        ),
    )
    assert [(line, place_of(document, line)) for line in document.text.splitlines()] == [
        ("Body", None),
        ("Note 9", "footnote 1"),
        ("Note 7", "footnote 2"),
        ("Last", "endnote 1"),
        ("Top", "header"),
        ("Foot", "footer"),
    ]


def test_block_quotes_are_known_by_the_names_of_their_styles():
    styles = '<w:style w:styleId="Zitat"><w:name w:val="Intense Quote"/></w:style><w:style w:styleId="Mine"><w:basedOn w:val="Zitat"/></w:style>'
    body = "".join(
        paragraph(f"In {style}", style) for style in ("Normal", "Quote", "Zitat", "Mine", "Title")
    )
    document = only("a.docx", docx(body, styles=styles))
    assert stretches(document, document.block_quotes) == ["In Quote", "In Zitat", "In Mine"]


def test_slides_are_in_the_order_of_the_show():
    row = "".join(f"<a:tc><a:p><a:r><a:t>{cell}</a:t></a:r></a:p></a:tc>" for cell in "xy")
    first = f"<p:grpSp><p:grpSp>{shape('Grouped')}</p:grpSp></p:grpSp>{shape('Title', 'title')}"
    second = f"<p:graphicFrame><a:tbl><a:tr>{row}</a:tr></a:tbl></p:graphicFrame>"
    document = only(
        "a.pptx",
        pptx((first, shape("Say this", "body") + shape("1", "sldNum")), ("", ""), (second, "")),
    )
    assert [(line, place_of(document, line)) for line in document.text.splitlines()] == [
        ("Title", "slide 1"),
        ("Grouped", "slide 1"),
        ("Say this", "slide 1, notes"),
        ("x\ty", "slide 3"),
    ]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (89.0, "89"),
        (0.1 + 0.2, "0.3"),
        (1234567890123456, "1234567890123456"),
        (0.00001, "0.00001"),
        (1.5e300, "1.5E+300"),
        ((45352, "d/m/yyyy"), "2024-03-01"),
        ((45352.395833333, "d/m/yyyy h:mm"), "2024-03-01 09:30"),
        ((0.395833333333, "h:mm"), "09:30"),
        ((1.5, "[h]:mm:ss"), "36:00"),
        ((0.155, "0.0%"), "15.5%"),
        ((5, '0"%"'), "5%"),
        ((1234.5, '"$"#,##0.00'), "$1,234.50"),
        ((1234.5, "#,##0.00\\ [$€-407]"), "1,234.50 €"),
        ((-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'), "$(1,234.50)"),
        ((-2.675, "0.00;[Red]0.00"), "-2.68"),
        ((501, "00000"), "00501"),
        ((2500000, '0.0,,"m"'), "2500000"),
    ],
)
def test_a_cell_reads_as_a_person_reads_it(value, shown):
    assert only("a.xlsx", xlsx(Fees={"C3": value})).text == shown


def test_every_sheet_has_a_line_for_each_row():
    document = only(
        "a.xlsx",
        xlsx(
            Fees={"B2": "Rent", "D2": 48, "C12": "two\nlines"}, Empty={}, Far={"XFD1048576": "End"}
        ),
    )
    assert [(line, place_of(document, line)) for line in document.text.splitlines()] == [
        ("Rent\t\t48", "sheet Fees, row 2"),
        ("\ttwo lines", "sheet Fees, row 12"),
        ("End", "sheet Far, row 1048576"),
    ]


def test_an_opendocument_sheet():
    cells = (
        '<table:table-cell office:value="0.15"><text:p>15%</text:p></table:table-cell>'
        '<table:table-cell office:value="89.0" table:number-columns-repeated="2"/>'
        '<table:table-cell office:date-value="2024-03-01"><text:p>01/03/24</text:p></table:table-cell>'
        "<table:table-cell><office:annotation><text:p>Aside</text:p></office:annotation>"
        "<text:p>a<text:s/><text:span>b</text:span>c</text:p></table:table-cell>"
    )
    blank = '<table:table-cell table:number-columns-repeated="16384"/>'
    empty_rows = f'<table:table-row table:number-rows-repeated="1000000">{blank}</table:table-row>'
    document = only(
        "a.ods", ods(f"{empty_rows}<table:table-row>{cells}{blank}</table:table-row>{empty_rows}")
    )
    assert (document.text, document.place_at(0)) == (
        "15%\t89\t89\t2024-03-01\ta bc",
        "sheet Fees, row 1000001",
    )
