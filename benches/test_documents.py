import random

import pypdfium2

from engine_eval.common.data import DATA
from engine_eval.documents.reading import read_folder
from tests.documents.files import pdf

FILES, PAGES, LINES, WORDS = 200, 12, 48, 13


def page(words, number, chance):
    """A full page between a header and its number.

    Each word is placed by itself, as in justified text.
    """
    lines = [
        ["Harbour", "Board"],
        *(chance.choices(words, k=WORDS) for _ in range(LINES)),
        ["Page", str(number)],
    ]
    heights = [805, *range(760, 760 - 14 * LINES, -14), 36]
    shown = (" -280 ".join(f"({word})" for word in line) for line in lines)
    return "".join(
        f"BT /F 10 Tf 56 {height} Td [{line}] TJ ET\n"
        for line, height in zip(shown, heights, strict=True)
    )


def test_a_folder_of_pdfs(compare, tmp_path):
    prose = " ".join(
        path.read_text() for path in sorted((DATA / "fixtures/retrieval/home").rglob("*.md"))
    )
    words, chance = [word for word in prose.split() if word.isalpha()], random.Random(0)
    for file in range(FILES):
        (tmp_path / f"{file:03}.pdf").write_bytes(
            pdf(*(page(words, n, chance) for n in range(1, PAGES + 1)))
        )

    def plain_loop():
        texts = []
        for path in sorted(tmp_path.iterdir()):
            with pypdfium2.PdfDocument(path) as document:
                texts.append("\n".join(each.get_textpage().get_text_range() for each in document))
        return texts

    assert [each.text.split() for each in read_folder(tmp_path).documents] == [
        text.split() for text in plain_loop()
    ]
    work = f"Reading {FILES} PDFs of {PAGES} pages"
    compare(
        work,
        "a plain loop over pypdfium2",
        lambda: read_folder(tmp_path),
        plain_loop,
        faster=1.6,
        rounds=5,
    )
