import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from engine_eval.documents.reading import read_bytes_as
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
from tests.documents.office_quotes import SAVED, misjudged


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
        ((2500000, '0.0,,"m"'), "2.5m"),
        ((4900000, '0,,"m"'), "5m"),
        ((0.285, "0%"), "29%"),
        ((12345678, "000-00-0000"), "012-34-5678"),
        ((1.25, "# ?/?"), "1 1/4"),
        ((12345, "0.0E+00"), "1.2E+04"),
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
        "15%\t89\t89\t2024-03-01\ta bc\nAside",
        "sheet Fees, row 1000001",
    )


def saved(name):
    """As LibreOffice 7.4 saved a document of benches/office."""
    with tarfile.open(Path(__file__).with_name("saved.tar.xz")) as archive:
        return read_bytes_as(name, archive.extractfile(name).read())


@pytest.mark.parametrize(
    ("source", "suffix", "features", "lost"),
    [each for each in SAVED if each[:2] != ("talk.fodp", "pdf")],
)
def test_one_document_reads_alike_in_each_format(source, suffix, features, lost):
    assert misjudged(saved(f"{Path(source).stem}.{suffix}").documents, features, lost) == []


@pytest.mark.parametrize("name", ["fees.xlsx", "fees.xls", "fees.ods"])
def test_a_place_says_that_a_row_or_sheet_is_hidden(name):
    [document] = saved(name).documents
    assert [place_of(document, words) for words in ("Turnover", "Old duty", "Our margin")] == [
        "sheet Fees, row 2",
        "sheet Fees, row 5 (hidden)",
        "sheet Working (hidden), row 1",
    ]


def test_pictures_and_objects_are_named():
    assert [each.part for each in saved("terms.doc").unread] == ["1 picture", "1 embedded object"]
    with zipfile.ZipFile(data := io.BytesIO(docx(paragraph("Body"))), "a") as archive:
        archive.writestr("word/media/image1.png", "x")
        archive.writestr("word/embeddings/oleObject1.bin", "x")
        archive.writestr("word/embeddings/chart.xlsx", xlsx(Fees={"A1": "Rent"}))
    reading = read_bytes_as("a.docx", data.getvalue())
    assert [each.text for each in reading.documents] == ["Body", "Rent"]
    assert [each.part for each in reading.unread] == ["1 picture", "1 embedded object"]


def form_field(control):
    begin = f'<w:fldChar w:fldCharType="begin"><w:ffData>{control}</w:ffData></w:fldChar>'
    return f'<w:r>{begin}<w:fldChar w:fldCharType="end"/></w:r>'


def styled(properties, text):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (styled('<w:rFonts w:ascii="Symbol"/>', "m") + run("g"), "μg"),
        (
            '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Symbol" w:char="00B3"/></w:r>',
            "☑≥",
        ),
        (run("10") + styled('<w:rStyle w:val="Up"/>', "-3"), "10⁻³"),
        (
            run("10")
            + styled('<w:position w:val="6"/>', "5")
            + styled('<w:position w:val="1"/>', " 7"),
            "10⁵ 7",
        ),
        (styled("<w:strike/>", "1") + styled("<w:dstrike/>", "5") + run("7"), "~~15~~7"),
        (form_field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☒"),
        (form_field('<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (
            form_field(
                '<w:ddList><w:result w:val="1"/><w:listEntry w:val="is"/>'
                '<w:listEntry w:val="is not"/></w:ddList>'
            ),
            "is not",
        ),
        (run("1") + styled('<w:vertAlign w:val="superscript"/>', "st"), "1st"),
        (
            run("a")
            + styled('<w:rStyle w:val="Mine"/>', "b")
            + styled('<w:rStyle w:val="Mine"/><w:vanish w:val="0"/>', "c"),
            "ac",
        ),
        (
            '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>SYMBOL 177 \\f "Symbol"</w:instrText><w:fldChar w:fldCharType="end"/></w:r>',
            "±",
        ),
        (
            f"{run('2')}<w:oMath><w:f><w:num>{run('a+b')}</w:num><w:den>{run('4')}</w:den></w:f></w:oMath>",
            "2 (a+b)/4",
        ),
        (
            f"<w:oMath><w:rad><w:deg/><w:e><w:sSup><w:e>{run('x')}</w:e><w:sup>{run('2')}</w:sup></w:sSup></w:e></w:rad></w:oMath>",
            "√x²",
        ),
        (
            f"<w:oMath><w:d><w:dPr><w:begChr w:val='['/></w:dPr><w:e>{run('0,1')}</w:e></w:d></w:oMath>",
            "[0,1)",
        ),
    ],
)
def test_a_run_reads_as_it_is_set(runs, text):
    styles = (
        '<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
        '<w:style w:styleId="Gone"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="Gone"/></w:style>'
    )
    assert only("a.docx", docx(f"<w:p>{runs}</w:p>", styles=styles)).text == text


def test_lists_count_on_and_start_again():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{pattern}"/>{more}</w:lvl>'
        for depth, (style, pattern, more) in enumerate(
            [
                ("upperRoman", "Article %1", ""),
                ("decimal", "%1.%2", "<w:isLgl/>"),
                ("bullet", "o", ""),
            ]
        )
    )
    use = '<w:abstractNumId w:val="0"/>'
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum><w:num w:numId="1">{use}</w:num><w:num w:numId="2">{use}{again}</w:num>'
    styles = (
        '<w:style w:styleId="H"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    )

    def item(key, depth):
        return f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr></w:pPr>{run("x")}</w:p>'

    body = (
        paragraph("x", "H")
        + item(1, 1)
        + item(1, 2)
        + item(1, 1)
        + paragraph("x", "H")
        + item(1, 1)
        + item(2, 0)
    )
    lines = only("a.docx", docx(body, styles=styles, numbering=numbering)).text.splitlines()
    assert lines == ["Article I x", "1.1 x", "x", "1.2 x", "Article II x", "2.1 x", "Article IX x"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            r"50 {\f1 m}g at {\field{\*\fldinst SYMBOL 45 \\f \"Symbol\" \\s 12}{\fldrslt}}20".replace(
                '\\"', '"'
            ),
            "50 μg at −20",
        ),
        (r"caf\'e9 {\f2 \'90\'c2} \u-10179?\u-8704? \{a\}", "café 青 😀 {a}"),
        (r"a{\v b}\v c\v0 d{\*\unknown e}{\upr{f}{\*\ud{g}}}", "adg"),
        (
            r"{\field{\*\fldinst HYPERLINK x}{\fldrslt link}}\par\intbl a\par b\cell c\cell\row",
            "link\na b\tc",
        ),
    ],
)
def test_rtf_as_word_writes_it(body, text):
    fonts = r"{\fonttbl{\f0 Times;}{\f1\fcharset2{\*\panose 05}Symbol;}{\f2\fcharset128 Gothic;}}"
    assert only("a.rtf", rf"{{\rtf1\ansi\deff0{fonts}{body}}}").text == text
    assert only("a.doc", rf"{{\rtf1\ansi\deff0{fonts}{body}}}").text == text


def test_a_cell_with_raised_text():
    rich = '</t><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>5</t></r><t>'
    with zipfile.ZipFile(io.BytesIO(xlsx(Fees={"A1": rich}))) as archive:
        parts = {name: archive.read(name).replace(b"<t></t>", b"") for name in archive.namelist()}
    assert only("a.xlsx", files.zipped(parts)).text == "10⁵"
