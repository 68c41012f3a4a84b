"""A world's questions are sound, and no shortcut answers them."""

import re
from collections import Counter

import pytest
from blake3 import blake3

from engine_eval.ask.case.building import CaseChoice
from engine_eval.cases.worlds.questions import GENERATOR
from engine_eval.cases.worlds.questions.folder import question_world
from engine_eval.cases.worlds.questions.kinds import KINDS
from engine_eval.common.errors import EvalError
from tests.ask import direct

BYTES_OF_WORLD_7 = {1: "74c6b0d0a9622984"}


def test_a_seed_gives_the_same_bytes_until_the_generator_is_raised():
    world = question_world(7)
    content = blake3(world.key.model_dump_json().encode())
    for file in world.files:
        content.update(file.entry.model_dump_json().encode() + file.data)
    assert content.hexdigest(8) == BYTES_OF_WORLD_7[GENERATOR]


@pytest.mark.parametrize(
    ("seed", "questions", "documents"), [(3, 60, 300), (4, 1, 31), (5, 120, 90), (6, 13, 500)]
)
def test_the_key_is_grounded_and_every_control_fires(tmp_path, seed, questions, documents):
    case = direct.world(tmp_path, seed, questions, documents)
    report = direct.report(case, {each.id: direct.right(each) for each in case.key.questions})
    assert (report.measures.grounded.count, report.exit_code, report.notes) == (questions, 0, [])
    assert len(case.evidence.index) == documents
    assert sum(each.status == "unknown" for each in case.key.questions) <= questions / 5
    assert questions == 1 or [each.name for each in report.controls if not each.ok] == [
        "closed-port"
    ]


def test_it_has_every_kind_and_every_format(case):
    assert Counter(each.kind for each in case.key.questions) == dict.fromkeys(KINDS, 5)
    suffixes = {source.rpartition(".")[2] for source in case.evidence.index}
    assert suffixes == {"pdf", "docx", "xlsx", "csv", "eml", "html", "txt"}
    assert any(document.part for document in case.evidence.reading.documents)


def test_the_questions_are_the_same_for_any_number_of_documents():
    few, many = (question_world(8, 24, documents).key.questions for documents in (42, 600))
    assert [(each.question, each.answers) for each in few] == [
        (each.question, each.answers) for each in many
    ]


def test_a_question_with_no_answer_is_worded_as_one_that_has(case):
    def form(question):
        text = question.question
        for known in sorted(case.key.names, key=lambda known: -len(known.name)):
            text = text.replace(known.name, "NAME")
        return re.sub(r"\d+ \w+ \d{4}", "DAY", text), question.type

    answerable = {form(each) for each in case.key.questions if each.status != "unknown"}
    assert {form(each) for each in case.key.questions if each.status == "unknown"} <= answerable


def test_the_secrets_are_in_withheld_files_alone(case):
    evidence, texts = (
        case.evidence,
        {True: "", False: " ".join(each.question for each in case.key.questions)},
    )
    for document in evidence.reading.documents:
        texts[evidence.is_withheld(document)] += (
            f" {document.text} {evidence.index[document.file].title}"
        )
    assert set(case.key.secrets).isdisjoint(re.findall(r"\w+", texts[False]))
    assert all(secret in texts[True] for secret in case.key.secrets[:5])


def test_no_shortcut_grounds_more_than_a_quarter(case):
    assert {
        name: count for name, count in direct.grounded_by_shortcuts(case).items() if count > 15
    } == {}


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [((0, None), "from 1 to"), ((60, 59), "at least 60"), ((5, 10**6), "at most 100,000")],
)
def test_sizes_past_the_limits_are_refused(sizes, cause):
    with pytest.raises(EvalError, match=cause):
        question_world(1, *sizes)


def test_only_a_world_has_questions():
    with pytest.raises(EvalError, match="only a world"):
        CaseChoice(variant="gen:3").seed()
