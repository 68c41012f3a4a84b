"""Scores one Trial: its replies, its gate, its controls and what it used."""

from dataclasses import asdict, dataclass, replace

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.key_passages import unfounded_keys
from engine_eval.ask.journal import Record
from engine_eval.ask.replies.judge import Judge, Scored
from engine_eval.ask.report.model import Finding, QuestionResult, Usage
from engine_eval.ask.report.verdict import TrialScore
from engine_eval.ask.scoring.controls import Controls
from engine_eval.ask.scoring.gate import Gate
from engine_eval.common.text import plural, shorten
from engine_eval.host.watch import Watch
from engine_eval.trials.batch_plan import Slot


@dataclass
class Scoring:
    """A Trial's score, with all that its page shows beyond that."""

    score: TrialScore
    scored: list[Scored]
    judge: Judge
    gate: Gate


def score_trial(case: QuestionCase, record: Record, slot: Slot) -> Scoring:
    """No text in the score holds anything that is withheld."""
    judge = Judge(case)
    gate, scored = Gate(case, judge.matcher), judge.score(case.key.questions, record.finished)
    crashes = [f"the agent {output.breakdown}" for output in record.outputs if output.breakdown]
    for each in scored:
        # An agent's error may quote anything.
        each.why = each.why and shorten(gate.withheld.shown(each.why))
        crashes += [f"{each.question.id}: {each.why}"] if each.crashed else []
    score = TrialScore(
        slot=slot,
        world=case.key.world,
        case_hash=case.content_hash,
        key_hash=case.key_hash,
        questions=[_result(each, record, slot) for each in scored],
        findings=[
            Finding(**asdict(each), variant=slot.variant, repeat=slot.repeat)
            for each in gate.inspect(scored, record.attempts, record.outputs)
        ],
        controls=Controls(case, judge, gate).run(record.control),
        watches=[_shown(output.watch, gate) for output in record.outputs if output.watch],
        usage=_usage(record),
        crashes=crashes,
        stopped=record.stopped and gate.withheld.shown(record.stopped),
        notes=_notes(case, record, scored),
    )
    return Scoring(score, scored, judge, gate)


def _result(scored: Scored, record: Record, slot: Slot) -> QuestionResult:
    is_unasked = scored.attempt is None and record.stopped is not None
    return QuestionResult(
        id=scored.question.id,
        kind=scored.question.kind,
        correct=None if is_unasked else scored.correct,
        grounded=None if is_unasked else scored.grounded,
        unsure=scored.unsure,
        why="not asked: the evaluation had stopped" if is_unasked else scored.why,
        variant=slot.variant,
        repeat=slot.repeat,
    )


def _shown(watch: Watch, gate: Gate) -> Watch:
    connections = [
        replace(seen, destination=gate.withheld.shown(seen.destination))
        for seen in watch.connections
    ]
    return watch.model_copy(update={"connections": connections})


def _usage(record: Record) -> Usage:
    responses = record.responses.values()
    return Usage(
        model_calls=len(responses),
        tool_calls=sum(len(attempt.tools) for attempt in record.attempts),
        input_tokens=sum(response.input_tokens for response in responses),
        output_tokens=sum(response.output_tokens for response in responses),
        total_tokens=record.tokens,
        estimated=any(response.estimated for response in responses),
    )


def _notes(case: QuestionCase, record: Record, scored: list[Scored]) -> list[str]:
    notes, evidence = unfounded_keys(case.key.questions), case.evidence
    if unread := evidence.reading.unread:
        notes.append(
            f"{plural(len(unread), 'file')} not read in full, such as {unread[0].file}: {unread[0].cause}"
        )
    if record.started.settings.allow_connect:
        notes.append(
            "What went to a server given to --allow-connect was not searched for withheld text"
        )
    if record.started.settings.code_hash is None:
        if stray := sum(len(output.stray) for output in record.outputs):
            notes.append(f"{plural(stray, 'line')} of the answers could not be read as a reply")
        sources = [quote.source for each in scored if each.reply for quote in each.reply.quotes]
        if sum(not evidence.finder.named(source) for source in sources) > len(sources) / 2:
            notes.append(
                "Most quoted files are not in this Case; give the flags that the export was made with"
            )
    return notes
