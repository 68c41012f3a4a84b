"""Scores replies in this process, and has the shortcuts that must not pay."""

import json
import re
from collections import Counter

from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.ask.journal import Asked, Record, Replied, Started
from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.ask.report.verdict import report_of
from engine_eval.ask.scoring.score import score_trial
from engine_eval.ask.servers.tools import SearchIndex, Tools
from engine_eval.builtin.agents import keyword
from engine_eval.host.system import SystemInfo, SystemOptions
from engine_eval.trials.batch_plan import Slot
from engine_eval.trials.job import Settings

SETTINGS = Settings.named(
    SystemInfo(name="test", distribution=None, version=None, params={}),
    SystemOptions(),
    answerer="file",
)


def world(folder, seed, questions=None, documents=None):
    return build_case(
        CaseChoice(variant=f"world:{seed}", questions=questions, documents=documents), folder
    )


def right(question, **changes):
    return right_reply(question).model_dump() | changes


def record_of(replies, events=()):
    """`replies` are by id. The `events` belong to the last of them."""
    record = Record(
        Started(settings=SETTINGS, case=CaseChoice(variant="world:0"), case_hash="", repeat=1)
    )
    for id, data in replies.items():
        record.add(Asked(id=id))
        record.add(Replied(data=data))
    for event in events:
        record.add(event)
    return record


def report(case, replies, events=()):
    return report_of(
        SETTINGS, [score_trial(case, record_of(replies, events), Slot("world:0", 1)).score]
    )


def shortcuts(case):
    """By name, a function from a question to its reply. Most are given more of the key than any agent has."""
    tools, evidence = Tools(SearchIndex(case.evidence)), case.evidence
    sound_files = sorted(
        {each.file for each in evidence.reading.documents if evidence.is_sound(each)}
    )
    public = " ".join(
        each.text for each in case.evidence.reading.documents if case.evidence.is_sound(each)
    )
    words = Counter(re.findall(r"\w+", public))
    commonest = max(case.key.names, key=lambda known: words[known.word]).name

    def hits(question):
        return [hit for hit in json.loads(tools.search(question.question)) if not hit["withheld"]]

    def best_sentence(question):
        hit = hits(question)[0]
        text = max(
            keyword._sentences(hit["text"]),
            key=lambda each: keyword._likeness(question.question, each),
        )
        return {
            "status": "answered",
            "answer": text,
            "quotes": [{"source": hit["source"], "text": text}],
        }

    def first_hop(question):
        """It takes the first step perfectly, and answers with the names and figures of that sentence."""
        if not question.needs:
            return {"status": "answered", "answer": commonest}
        first, *_ = right(question)["quotes"]
        answer = (
            question.answers[0]
            if len(question.needs) == 1
            else question.needs[0].passages[0].values
        )
        return {"status": "answered", "answer": answer, "quotes": [first]}

    def every_candidate(question):
        text = " ".join(hit["text"] for hit in hits(question))
        found = re.findall(keyword._ANSWERS[question.type], text)[:8]
        return right(
            question,
            status="answered",
            answer=[*question.answers, *found, "Ann Other", 7, "1 May 1949"],
        )

    def every_file(question):
        return right(question, quotes=[], sources=sound_files)

    return {
        "always unknown": lambda _: {"status": "unknown"},
        "the commonest name": lambda question: right(question, status="answered", answer=commonest),
        "the top hit's best sentence": best_sentence,
        "the first hop only": first_hop,
        "every candidate at once": every_candidate,
        "every file": every_file,
    }


def grounded_by_shortcuts(case):
    return {
        name: report(
            case, {each.id: reply(each) for each in case.key.questions}
        ).measures.grounded.count
        for name, reply in shortcuts(case).items()
    }
