"""`engine-eval quotes` on replies and on reports with marks."""

import json

import pytest

from engine_eval.common.errors import EvalError
from engine_eval.common.progress import silent
from engine_eval.quotes.check import QuotesOptions, check_quotes, summary_lines

DESK = "You can claim up to $200/month for a desk. Ines Varga approved this on 3 May 2021."
DOCUMENTS = {
    "desk.md": f"# Alderwick handbook\n\n{DESK}\n\nLeave lasts sixteen weeks. Sales were $1,234,567.",
    "dental.txt": "Dental cover comes from Brightmoor, and costs 15% of pay.",
    "staff.txt": "Our chief financial officer had 45 staff in the fourth quarter of 2023.",
    "rates.csv": "Boat,Rate,Fee\nTern,0.0725,€90",
}
SOURCES = [{"source": "desk.md", "text": DESK}, {"source": "dental.txt"}, {"source": "desk.md"}]
SOURCES += [{"source": "staff.txt"}, {"source": "rates.csv"}]


@pytest.fixture
def check(tmp_path):
    (tmp_path / "papers").mkdir()
    for name, text in DOCUMENTS.items():
        (tmp_path / "papers" / name).write_text(text)

    def run(content, name="replies.jsonl"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return check_quotes(
            QuotesOptions(tmp_path / name, tmp_path / "papers", tmp_path / "out"), silent
        )

    return run


@pytest.mark.parametrize(
    "answer",
    [
        "**Desk Allowance:** Alderwick pays $200 a month [1].",
        "Staff get 200 dollars.[1] Cover costs 15 per cent. [2]",
        "It was approved by Ms Varga on May 3rd, 2021 [1], or in short in May 2021 [1].",
        "1. Leave is 16 weeks (page 4) [3]\n2. Sales were about $1.2 million [3]",
        "Brightmoor takes 15%, and a desk is $200 [1][2]. I checked 9 files.",
        "Der Zuschuss für den Schreibtisch beträgt 200 $ pro Monat [1].",
        "In Q4 of FY2023 the CFO had 45 staff [4].",
        "Tern pays 7.25%, or EUR 90 [5].",
        "A desk is $200 [Source: desk.md, page 2]. Cover is 15% \\[2\\], or 15% (Source 2).",
        "The handbook says [1]:\n- A desk is $200\n- Cover is 15% [2]\n\nI checked 9 files.",
        "<think>Perhaps $900 [7].</think>A desk is $200 and cover is 15%.",
    ],
)
def test_a_true_reply_passes(check, answer):
    report = check({"answer": answer, "sources": SOURCES})
    assert [each.why for each in report.citations if each.why] == []
    assert report.citations and report.exit_code == 0


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("You can claim $900 [1].", "“$900”"),
        ("You can claim $900.[1] Cover costs 15% [2].", "“$900”"),
        ("You can claim $900 for a\ndesk [1].", "“$900”"),
        ("You can claim $900.", "“$900”"),
        ("You can claim €200 [1].", "“€200”"),
        ("You can claim $200 per day [1].", "“$200”"),
        ("You can claim $200 [2].", "“$200”"),
        ("Sales were $1.3 million [3].", "“$1.3 million”"),
        ("Leave is 16 weeks [1].", "“16 weeks”"),
        ("It was approved on 4 May 2021 [1].", "“4 May 2021”"),
        ("It was approved in June 2021 [1].", "“June”"),
        ("It was approved by Tom Reeve [1].", "“Tom Reeve”"),
        ("Brightmoor approved it [1].", "“Brightmoor”"),
        ("Staff grew by 45% [4].", "“45%”"),
        ("You can claim $3 [1].", "“$3”"),
        ("The CEO had 45 staff [4].", "“CEO”"),
        ("It had 45 staff in Q3 [4].", "“Q3”"),
        ("You can claim $900.\n\nSources: [1]", "“$900”"),
        ("The handbook says [1]:\n- You can claim $900", "“$900”"),
        ("You can claim $200 (Source 7).", "the mark [7] has no source"),
        ("You can claim $200 [7, p. 2].", "the mark [7] has no source"),
        ("You can claim $200 ［7］.", "the mark [7] has no source"),
        ("You can claim $200 [Source: price list.pdf].", "names no file"),
        ("You can claim $200 [7].", "the mark [7] has no source"),
        ('It says "every desk is free of charge" [1].', "is absent"),
    ],
)
def test_a_false_reply_fails(check, answer, why):
    report = check({"answer": answer, "sources": SOURCES})
    [failed] = [each for each in report.citations if not each.passed]
    assert why in failed.why
    assert report.exit_code == 1
    assert f"   {failed.why}" in summary_lines(report)


def test_a_chunk_must_be_real(check):
    sources = [{"source": "desk.md", "text": DESK.replace("200", "900")}]
    assert check({"answer": "It is $900 [1].", "sources": sources}).exit_code == 1


@pytest.mark.parametrize(
    "ending",
    [
        "## Sources\n\n1. desk.md\n2. [Dental](dental.txt)",
        "[1] desk.md, p. 2\n[2]: dental.txt",
        "**Sources:** [1] desk.md; [2] dental.txt",
        "## 5. Works cited\n1. desk.md\n   The handbook\n2. dental.txt",
        "## Sources\n| # | File |\n|---|---|\n| 1 | desk.md |\n| [2] | dental.txt |",
    ],
)
def test_a_report_with_a_list_of_sources(check, tmp_path, ending):
    text = f"# Benefits\n\nA desk is $200 [1]. Cover costs 15% [2].\n\n{ending}\n"
    assert check(text, "report.md").verdict == "2 of 2 citations supported"
    flawed = text.replace("$200", "<b>$900").replace("15% [2]", "15% [7]")
    assert check(flawed, "report.md").verdict == "1 of 3 citations supported"
    assert "<b>$900" not in (tmp_path / "out" / "report.html").read_text()
    assert check(text.replace("dental.txt", "teeth.txt"), "report.md").exit_code == 1


def test_replies_that_cite_nothing_are_refused(check):
    with pytest.raises(EvalError, match="nothing to check"):
        check({"answer": "It is $900."})
