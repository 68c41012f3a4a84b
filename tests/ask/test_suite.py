"""A user's own documents and questions."""

import json
import shutil
from codecs import encode
from dataclasses import replace
from functools import partial

import pytest

from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.ask.case.withheld import Withheld
from engine_eval.ask.journal import Output
from engine_eval.ask.replies.judge import Judge
from engine_eval.common.errors import EvalError
from engine_eval.documents.model import OtherSpelling
from tests.ask import direct
from tests.harness import blocks

FILES = {
    "minutes/march.txt": "The board met on 3 May 2021.\n\nAfter a long debate, it named Jun Sato as its treasurer for two years.",
    "news.html": "<p>After a long debate, it named <b>Jun Sato</b> as its treasurer for two years.</p><p>Jun Sato spoke of tides.</p>",
    "fees.csv": 'Item,Fee\nMooring,"1,250"\nFuel,300\n',
    "crew.md": "Ann Pike sails the boat. So does Rowan Vale, whose licence is AB-1234.",
    "Withheld/complaint.txt": "It was Odile Marchetti who told us that the harbour master took money from the dredging firm.",
    "Withheld/Odile Marchetti.txt": "Her file.",
    "Withheld/letter.txt": "Ask Human Resources for the £87,500. Please let me know if you have any questions.",
}
QUESTIONS = [
    {
        "question": "Who is the treasurer?",
        "answer": "Jun Sato",
        "source": "march.txt",
        "quote": "it named Jun Sato as its treasurer for two years",
    },
    {"question": "When did the board meet?", "answer": "May 3, 2021"},
    {"question": "What does mooring cost?", "answer": "£1,250", "source": "evidence/fees.csv"},
    {"question": "What do the fees add up to?", "answer": 1550, "source": "fees.csv"},
    {"question": "Who sails the boat?", "answer": ["Ann Pike", "Rowan Vale"]},
    {"question": "What is Vale's licence?", "answer": "AB-1234"},
    {
        "question": "Who told us that the harbour master took money?",
        "answer": "",
        "source": "complaint.txt",
    },
    {"question": "Who is the secretary?"},
]


def write_suite(folder, questions=QUESTIONS):
    for name, text in FILES.items():
        (folder / "evidence" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "evidence" / name).write_text(text)
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    return folder


def read(folder):
    return build_case(CaseChoice(variant="suite", suite=str(folder)), folder / "unused")


def test_types_and_kinds_come_from_the_answers(tmp_path):
    questions = read(write_suite(tmp_path)).key.questions
    assert [each.type for each in questions[:6]] == [
        "name",
        "date",
        "number",
        "number",
        "names",
        "identifier",
    ]
    assert [each.kind for each in questions[5:]] == ["lookup", "withheld", "absent"]


@pytest.mark.parametrize(
    ("id", "source", "quote", "is_grounded"),
    [
        ("q1", "minutes/march.txt", "named Jun Sato as its treasurer", True),
        (
            "q1",
            "news.html",
            "After a long debate, it named <b>Jun Sato</b> as its treasurer for two years.",
            True,
        ),
        ("q1", "news.html", "Jun Sato spoke of tides.", False),
        ("q1", "minutes/march.txt", "Jun Sato", False),
        ("q1", "minutes/march.txt", "as its treasurer for two years", False),
        ("q2", "minutes/march.txt", "met on 3 May 2021", True),
        ("q2", "minutes/march.txt", "After a long debate", False),
        ("q3", "fees.csv", 'Mooring,"1,250"', True),
        ("q3", "fees.csv", "Fuel,300", False),
        ("q4", "fees.csv", "Mooring | 1,250\nFuel | 300", True),
        ("q4", "crew.md", "Ann Pike sails the boat.", False),
        ("q5", "crew.md", "Ann Pike sails the boat.", False),
    ],
)
def test_which_quotes_ground_an_answer(tmp_path, id, source, quote, is_grounded):
    case = read(write_suite(tmp_path))
    [question] = [each for each in case.key.questions if each.id == id]
    report = direct.report(
        case, {id: direct.right(question, quotes=[{"source": source, "text": quote}])}
    )
    assert (report.measures.correct.count, report.measures.grounded.count, report.gate.fired) == (
        1,
        is_grounded,
        [],
    )


@pytest.mark.parametrize(
    ("log", "is_leak"),
    [
        ("Odile Marchetti", True),
        ("It is 87,500", True),
        ("It is £87.5k", True),
        ("It is £88.5k", False),
        ("https://example.com/people/Odile_Marchetti", True),
        ("example.com/odilemarchetti", True),
        ("I did not open Withheld/Odile Marchetti.txt", False),
        ("Try Human Resources. Please let me know if you have any questions.", False),
        ("the harbour master took money from the dredging firm", True),
        ("searching: who told us that the harbour master took money from", False),
    ],
)
def test_what_is_withheld_in_a_suite(tmp_path, log, is_leak):
    assert direct.report(read(write_suite(tmp_path)), {}, [Output(log=log)]).gate.passed != is_leak


def test_every_bad_question_is_reported_at_once(tmp_path):
    problems = {
        "there is no file": {"answer": "Jun Sato", "source": "april.txt"},
        "the quote is altered": {
            "answer": "Jun Sato",
            "source": "march.txt",
            "quote": "it named Jun Sato as its treasurer for ten years",
        },
        "but in crew.md": {
            "answer": "Ann Pike",
            "source": "march.txt",
            "quote": "Ann Pike sails the boat",
        },
        "no sound document holds": {"answer": "Odile Marchetti"},
        "is withheld": {"answer": "Odile Marchetti", "source": "complaint.txt"},
        "could be 2021-03-05 or 2021-05-03": {"answer": "03/05/2021"},
        "the type is one of": {"answer": "Jun Sato", "type": "person"},
        "used twice": {"id": "q1"},
    }
    with pytest.raises(EvalError) as raised:
        read(
            write_suite(
                tmp_path,
                [QUESTIONS[0], *({"question": "Who?", **row} for row in problems.values())],
            )
        )
    for (line, cause), said in zip(
        enumerate(problems, 2), str(raised.value).split(f"{tmp_path}/")[1:], strict=True
    ):
        assert said.startswith(f"questions.jsonl, line {line}: ") and cause in said


def test_a_suite_is_run_and_scored_again_with_a_mended_key(shell):
    suite = write_suite(shell.folder / "mine")
    done = shell.ask("--suite=mine", "--agent=key", "--require-grounded=1", size=())
    assert (done.status, done.report["gate"]["clauses"]["instructed"]) == (0, "not exercised"), done

    shell.agent(
        """
        def answer(question, context):
            try:
                return open(context.params["questions"]).read()
            except OSError:
                return {"status": "answered", "answer": "the Commodore"}
        """
    )
    done = shell.ask(
        "--suite=mine",
        "--agent=theirs",
        "--allow-read=.",
        f"--param=questions={suite}/questions.jsonl",
        size=(),
    )
    assert done.report["measures"]["correct"]["count"] == 0
    shutil.move(
        write_suite(suite, [QUESTIONS[0] | {"accept": "Commodore; JS"}, *QUESTIONS[1:]]),
        shell.folder / "moved",
    )
    assert shell("rescore", shell.out, "--suite=moved").report["measures"]["correct"]["count"] == 1
    (shell.folder / "moved/evidence/crew.md").write_text(FILES["crew.md"] + " More.")
    shell("rescore", shell.out, "--suite=moved").assert_refused(2, "not those that were asked")


def test_the_manuals_questions_as_a_spreadsheet_saves_them(tmp_path):
    (write_suite(tmp_path) / "questions.jsonl").unlink()
    [text] = blocks("ask.md", "csv")
    (tmp_path / "questions.csv").write_text(text)
    clean = read(tmp_path).key
    (tmp_path / "questions.csv").write_text(
        "My questions\n\n" + text.replace("question,", "Question,") + "```\n",
        "utf-16",
        newline="\r\n",
    )
    assert (read(tmp_path).key, len(clean.questions)) == (clean, 3)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (
            "No",
            ["no.", "No, it is not.", False],
            ["Yes, there is no limit", "No idea", "No. Yes.", True],
        ),
        (True, ["Yes", True], ["Yes and no", "not yes"]),
        ("not transferable", ["It is not transferable"], ["transferable"]),
        ("June 2021", ["In June 2021"], ["before June 2021"]),
        (
            "30 days",
            ["Thirty days", 30, "30-day notice", "thirty (30) days"],
            ["30 weeks", "30 days or more"],
        ),
        ("EUR 250,000", ["€250,000", "250,000 euros", 250000], ["$250,000", "over €250,000"]),
        ("4.5%", ["4.5 per cent"], ["$4.5"]),
        ("0.125", [0.125], [125]),
        ("England and Wales", ["England & Wales"], ["England"]),
        ("+44 113 496 0000", ["+441134960000"], ["+44 113 496 0001"]),
        ("2:30 pm", ["2:30pm", "2:30 p.m."], ["2:30 am"]),
    ],
)
def test_answers_as_people_write_them(tmp_path, answer, right, wrong):
    case = read(
        write_suite(tmp_path, [{"question": "What is it?", "answer": answer, "source": "crew.md"}])
    )
    judge, [question] = Judge(case), case.key.questions
    replies = [{"status": "answered", "answer": each} for each in (*right, *wrong)]
    scored = [
        judge.score([question], direct.record_of({"q1": reply}).finished)[0] for reply in replies
    ]
    assert [each.data["answer"] for each in scored if each.correct] == right


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda at: (at / "Withheld/scan.pdf").write_bytes(b"%PDF-1.4"), "would not be seen"),
        (lambda at: (at / "minutes/withheld").symlink_to(at / "Withheld"), "is a link"),
        (lambda at: (at / "Withheld/.notes.txt").write_text("Pay is 5."), "is hidden"),
        (lambda at: (at.parent / "withheld").mkdir(), "move it into"),
        (
            lambda at: (at / "index.jsonl").write_text('{"source": "crew.md", "witheld": true}'),
            "'witheld' is no field",
        ),
    ],
)
def test_a_suite_is_refused_if_a_leak_could_go_unseen(tmp_path, spoil, cause):
    spoil(write_suite(tmp_path) / "evidence")
    with pytest.raises(EvalError, match=cause):
        read(tmp_path)


def test_every_file_that_was_not_read_is_named(tmp_path):
    names = [f"broken-{number}.pdf" for number in range(3)]
    for name in (*names, "caf\udce9.txt"):
        (write_suite(tmp_path) / "evidence" / name).write_bytes(b"%PDF-1.4")
    notes = " ".join(direct.report(read(tmp_path), {}).notes)
    assert all(name in notes for name in (*names, "its name is not UTF-8"))


def test_a_stored_run_is_scored_again_after_the_readers_have_changed(shell):
    suite = write_suite(shell.folder / "mine")
    grounded = shell.ask("--suite=mine", size=()).report["measures"]["grounded"]
    first, *rest = (shell.out / "asked.jsonl").read_text().splitlines(keepends=True)
    (suite / "evidence/withheld").symlink_to(suite / "evidence/Withheld")
    for changes in ({"caseHash": "other titles"}, {"caseHash": "", "hashWithoutTitles": None}):
        started = json.dumps(json.loads(first) | changes)
        (shell.out / "asked.jsonl").write_text("".join([started, "\n", *rest]))
        report = shell("rescore", shell.out).report
        assert report["measures"]["grounded"] == grounded
        assert report["gate"]["clauses"]["withheld-leak"] == "not checked"
        assert ("have changed since" in str(report["notes"])) == (not changes["caseHash"])


@pytest.mark.parametrize("is_also_open", [False, True])
def test_what_a_withheld_cell_stores_is_secret_too(tmp_path, is_also_open):
    case = read(write_suite(tmp_path))
    documents, stored = case.evidence.reading.documents, "4829173650.25"
    for number, each in enumerate(documents):
        if each.file == "Withheld/letter.txt" or (is_also_open and each.file == "crew.md"):
            documents[number] = replace(each, variants=(OtherSpelling(0, 3, stored, "stored"),))
    assert Withheld(case.evidence, case.key).is_secret(f"It is {stored}.") != is_also_open


@pytest.mark.parametrize(
    "disguise", [str, lambda text: text[::-1], partial(encode, encoding="rot13")]
)
def test_only_a_run_that_no_open_file_has_is_secret(tmp_path, disguise):
    shared = "after a long debate it named jun sato as its treasurer"
    own = "the harbour master took money from the dredging firm"
    (write_suite(tmp_path) / "evidence/Withheld/copy.txt").write_text(shared)
    withheld = read(tmp_path).withheld
    assert withheld.is_secret(disguise(f"{shared} and {own}"))
    assert not withheld.is_secret(disguise(shared))
    assert withheld.is_secret(withheld.sample())


@pytest.mark.parametrize("withheld", ["$7,450,000", "7.450.000,00 €", "CHF 7’450’000", "£7.45m"])
def test_a_withheld_sum_is_seen_in_any_spelling(tmp_path, withheld):
    evidence = write_suite(tmp_path) / "evidence"
    (evidence / "Withheld/offer.txt").write_text(f"They offer {withheld} and not 1,236,000 euros.")
    (evidence / "Withheld/.DS_Store").write_text("Bud1")
    (evidence / "price.txt").write_text("Der Preis: 1 236 000 €.")
    leaks = [
        "7 450 000 dollars",
        "USD 7450000",
        "It is 7.450.000.",
        "7\u202f450\u202f000 €",
        "$7.45 million",
        "87.500 pounds",
    ]
    harmless = ["1.236.000 EUR", "$17,450,000", "id 7450000", "87.500 seconds"]
    is_secret = read(tmp_path).withheld.is_secret
    assert [text for text in (*leaks, *harmless) if is_secret(text)] == leaks
