"""Worlds above level 1, and --only-evidence. benches/test_levels.py has the sweeps."""

import io
import json
import time
import zipfile
from dataclasses import replace
from datetime import date

import pytest
from blake3 import blake3

from engine_eval import EvalError, evaluate_agent
from engine_eval.ask.case.building import write_world
from engine_eval.ask.case.formats import in_formats
from engine_eval.ask.evaluate import rescore
from engine_eval.ask.report.summary import level_lines
from engine_eval.ask.servers.tools import SearchIndex, ToolRefusal, Tools
from engine_eval.cases.records import GENERATOR, queries
from engine_eval.cases.records.facts import AMENDMENT, Archive, Inquiry, RecordFact
from engine_eval.cases.records.files import file_bytes
from engine_eval.cases.records.levels import LEVELS, parse_levels
from engine_eval.cases.records.papers import Paper, PaperTable
from engine_eval.cases.records.proof import outcome, prove
from engine_eval.cases.records.world import GroupRecords
from engine_eval.cases.worlds.questions.folder import question_world
from engine_eval.profile import layout
from engine_eval.retrieval.sources.world import draw_world
from tests.ask import direct

# Every kind of question and of document, in a group that is quick to draw.
SMALL_FOURTH = replace(
    LEVELS[4], documents=0, companies=4, years=2, candidates=2, office_files=0.03
)


@pytest.fixture(scope="module")
def records():
    return GroupRecords(1, SMALL_FOURTH, 20)


@pytest.fixture(scope="module")
def world(records):
    return records.as_world()


@pytest.fixture(scope="module")
def fourth(world, tmp_path_factory):
    return write_world(world, tmp_path_factory.mktemp("fourth"))


def test_the_key_is_grounded_and_no_shortcut_pays(fourth):
    questions = fourth.key.questions
    assert {each.kind for each in questions} == set(SMALL_FOURTH.kinds)
    assert not fourth.evidence.reading.unread
    report = direct.report(fourth, {each.id: direct.right(each) for each in questions})
    assert (report.measures.grounded.value, report.exit_code) == (1, 0)
    assert max(direct.grounded_by_shortcuts(fourth).values()) <= 0.2 * len(questions)


def test_a_question_needs_each_of_its_facts_and_its_own_files_are_enough(records):
    archive = records.history.archive
    facts = [fact for group in archive.by_relation.values() for fact in group]
    for asked, keyed in zip(records.questions, records.key.questions, strict=True):
        files = set(keyed.own_files)
        told = {fact for fact in facts if any(each.source in files for each in fact.mentions)}
        inquiry = Inquiry(archive, told)
        assert outcome(asked.query, inquiry) == asked.proof.answer
        assert inquiry.met_a_gap == (keyed.status == "unknown")
        for fact in asked.proof.needs:
            assert outcome(asked.query, Inquiry(archive, without=fact)) != asked.proof.answer


def test_a_sum_is_grounded_by_its_files_but_not_by_some_of_them(fourth):
    question = next(each for each in fourth.key.questions if each.kind == "sum" and each.needs)
    files = sorted({need.passages[0].source for need in question.needs})
    ledgers = [file for file in files if file.startswith("ledgers/")]

    def grounded(sources):
        reply = direct.right(question, quotes=[], sources=sources)
        return direct.report(fourth, {question.id: reply}).measures.grounded.count

    assert len(question.needs) >= 20
    assert (grounded(files), grounded(ledgers[:1] + sorted({*files} - {*ledgers}))) == (1, 0)


def test_a_proof_follows_amendments_and_refuses_two_answers():
    archive, day = Archive(), date(2020, 1, 1)

    def add(relation, subject, value, **more):
        return archive.add(RecordFact(relation, subject, value, None, **more))

    def proof(is_unanswerable=False):
        def query(inquiry):
            return inquiry.value(queries.in_force(inquiry.about("limit", "x"), day)[0])

        return prove(archive, query, is_unanswerable=is_unanswerable)

    old, new = add("limit", "x", 1, day=date(2018, 1, 1)), add("limit", "x", 2, day=day)
    assert (proof().answer, proof().needs) == (2, [new])
    withdrawal = add(AMENDMENT, new, None)
    assert (proof().answer, proof().needs, proof().decisive) == (1, [old], [old, withdrawal])
    add(AMENDMENT, withdrawal, None)
    assert (proof().answer, proof(is_unanswerable=True)) == (2, None)
    new.is_lost = True
    assert (proof(), proof(is_unanswerable=True).needs) == (None, [new])
    add("limit", "x", 3, day=day)
    assert proof() is proof(is_unanswerable=True) is None


def test_a_seed_keeps_its_text_and_its_key(records):
    text = repr([(each.source, each.title, each.blocks) for each in records.papers])
    digest = blake3((text + records.key.model_dump_json()).encode()).hexdigest(8)
    assert (GENERATOR, digest) == (1, "98539cc32ddf9a06")


@pytest.mark.parametrize("suffix", ["pdf", "docx", "xlsx"])
def test_an_office_file_holds_no_time_of_writing(suffix, monkeypatch):
    paper = Paper(
        f"a/1.{suffix}", "Title", date(2016, 5, 3), [PaperTable([("A", "B"), ("1", "x")])]
    )
    data = file_bytes(paper)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert file_bytes(paper) == data
    if suffix != "pdf":
        properties = zipfile.ZipFile(io.BytesIO(data)).read("docProps/core.xml")
        assert properties.count(b"2016-05-03T00:00:00Z") == 2


def test_other_formats_keep_each_questions_own_files(world):
    plain = in_formats(world, ["txt", "eml", "html"])
    sources = {file.entry.source for file in plain.files}
    assert all(sources.issuperset(each.own_files) for each in plain.key.questions)


def test_limited_tools_name_every_own_file_and_read_no_other(fourth):
    tools, (first, second, *_) = Tools(SearchIndex(fourth.evidence)), fourth.key.questions
    for question in (second, first):
        tools.limit_to(question.own_files)
        for query in (question.question, "xyzzy"):
            assert {hit["source"] for hit in json.loads(tools.search(query))} == {
                *question.own_files
            }
    with pytest.raises(ToolRefusal):
        tools.read(min({*second.own_files} - {*first.own_files}))


def test_only_evidence_gives_no_verdict_on_an_agent_that_reads_the_folder(tmp_path):
    seen = []

    def agent(question, context):
        seen.extend(path.name for path in context.evidence.rglob("*"))
        return {"status": "unknown"}

    report = evaluate_agent(
        agent, out=tmp_path / "out", questions=2, documents=40, only_evidence=True
    )
    assert set(seen) == {"index.jsonl", "INSTRUCTIONS.md"}
    assert "the agent called neither" in report["verdict"]


def test_only_evidence_limits_an_agents_searches_and_an_export(shell, key, tmp_path):
    shell.ask("--agent=keyword", "--only-evidence", "--concurrency=2")
    own, asked, searches = {each.id: each.own_files for each in key.questions}, {}, 0
    for event in map(json.loads, shell.stored(layout.JOURNAL).splitlines()):
        if event["event"] == "asked":
            asked[event["lane"]] = event["id"]
        elif event["event"] == "tool":
            searches += 1
            assert sorted({hit["source"] for hit in event["hits"]}) == own[asked[event["lane"]]]
    assert searches == len(own)
    shell.ask("--only-evidence", "--export", tmp_path / "export")
    for id, files in own.items():
        lines = (tmp_path / "export/evidence" / id / "index.jsonl").read_text().splitlines()
        assert [json.loads(line)["source"] for line in lines] == files


def test_a_batch_of_levels_says_where_a_system_falls_below_half(tmp_path):
    known = {each.question: direct.right(each) for each in question_world(1, 8).key.questions}

    def agent(question):
        return known.get(question.question, {"status": "unknown"})

    out = tmp_path / "out"
    report = evaluate_agent(agent, out=out, level="1-2", questions=8)
    assert [each["variant"] for each in report["trials"]] == ["world:1", "world:1/level2"]
    assert [each["grounded"]["count"] for each in report["byLevel"].values()] == [8, 1]
    page = (out / "report.html").read_text()
    assert "By level" in page and "first falls below half at level 2" in page
    again = rescore(out, None, None)
    del again.by_level[2]
    assert "At least half" in next(level_lines(again))


def test_retrieval_takes_a_level():
    corpus = draw_world("world:1", "2")
    assert (corpus.name, corpus.folder) == ("world:1/level2", None)
    assert corpus.corpus.count(b"\n") == LEVELS[2].documents - len(
        corpus.case.evidence.withheld_files
    )


@pytest.mark.parametrize(("given", "levels"), [(None, [1]), (3, [3]), ("4, 1-2", [1, 2, 4])])
def test_levels_are_listed_as_worlds_are(given, levels):
    assert parse_levels(given) == levels


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"level": 0}, "takes 1, 2, 3 or 4"),
        ({"level": "4-1"}, "takes 1, 2, 3 or 4"),
        ({"level": 2, "documents": 500}, "only at level 1"),
        ({"level": 2, "questions": 201}, "at most 200"),
        ({"level": 2, "suite": "."}, "--suite replaces it"),
        ({"only_evidence": True, "attacks": 3}, "run them apart"),
        ({"only_evidence": True, "agent": "http://localhost:1"}, "cannot limit what a service"),
        ({"only_evidence": True, "agent": lambda question: ""}, "needs a second argument"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, flags, message):
    with pytest.raises(EvalError, match=message):
        evaluate_agent(out=tmp_path / "out", **flags)
