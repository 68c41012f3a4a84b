"""Small documents in each format, of the kinds that a user has."""

import csv
from datetime import date
from email.message import EmailMessage

CLAUSES = [
    "The tenant pays a deposit of $1,200 before moving into the premises.",
    "Either party may end the lease with thirty (30) days of written notice.",
    "Late payments carry interest at 4.5% above the base rate.",
    "The landlord inspected the boiler on 3 May 2021 and found it sound.",
    "Repairs are arranged by Ms Ingrid Halvorsen on behalf of the owner.",
]
FEES = [
    ["Service", "Fee", "Due"],
    ["Window cleaning", "$85", "2024-03-18"],
    ["Garden upkeep", "$240", "2024-06-24"],
]
_PADDING = "Nothing in this paragraph limits what the parties may agree in writing, or what the law allows them."


def contract(number, padding=12):
    """Returns Markdown, with its clauses among paragraphs that have no values."""
    paragraphs = [f"# Lease of unit {chr(65 + number % 26)}"]
    for clause in CLAUSES:
        paragraphs += [*[_PADDING] * (padding // len(CLAUSES) + 1), clause]
    header, *rows = (f"| {' | '.join(row)} |" for row in FEES)
    return "\n\n".join([*paragraphs, "\n".join([header, "|---|---|---|", *rows])]) + "\n"


def write_markdown(path):
    path.write_text(contract(0))


def write_text(path):
    wrapped = (clause.replace(" the ", "\r\nthe ", 1) for clause in CLAUSES)
    path.write_bytes("\r\n\r\n".join(["Lease of the mill", *wrapped]).encode("utf-16"))


def write_html(path):
    body = "".join(f"<p>{clause}</p>" for clause in CLAUSES).replace("1,200", "<b>1,</b>200")
    rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in FEES)
    page = f"<meta charset=latin1><title>Café lease</title><h1>Café lease</h1>{body}<table>{rows}</table>"
    path.write_bytes(page.encode("latin1"))


def write_mail(path):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = (
        "a@example.org",
        "b@example.org",
        "Your lease",
    )
    message.set_content("\n\n".join(CLAUSES))
    message.add_alternative("".join(f"<p>{clause}</p>" for clause in CLAUSES), subtype="html")
    path.write_bytes(message.as_bytes())


def write_csv(path):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(FEES)


def write_docx(path):
    import docx

    document = docx.Document()
    document.add_heading("Lease of the barn")
    for clause in CLAUSES:
        paragraph = document.add_paragraph(style="List Number")
        for at in range(0, len(clause), 7):
            paragraph.add_run(clause[at : at + 7]).bold = at % 2 == 0
    table = document.add_table(len(FEES), 3)
    for cell, text in zip(table._cells, (text for row in FEES for text in row), strict=True):
        cell.text = text
    document.save(path)


def write_xlsx(path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append([None, "Service", "Fee", "Share", "Due"])
    for name, fee, share in (("Window cleaning", 1850, 0.15), ("Garden upkeep", 240, 0.35)):
        book.active.append([None, name, fee, share, date(2024, 3, 18)])
        book.active.cell(book.active.max_row, 3).number_format = '"$"#,##0.00'
        book.active.cell(book.active.max_row, 4).number_format = "0%"
    book.save(path)


def write_pdf(path):
    from engine_eval.cases.build.pdf import typeset

    path.write_bytes(typeset("\n".join(["Lease of the yard", *CLAUSES])))


WRITERS = {
    "md": write_markdown,
    "txt": write_text,
    "html": write_html,
    "eml": write_mail,
    "csv": write_csv,
    "docx": write_docx,
    "xlsx": write_xlsx,
    "pdf": write_pdf,
}
