"""Scores one Trial: its replies, its gate, its controls and what it used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.key_passages import unfounded_keys
from engine_eval.ask.journal import Record
from engine_eval.ask.replies.judge import Judge, Scored
from engine_eval.ask.replies.service_output import UnreadableReply, read_reply
from engine_eval.ask.report.model import AskFinding, QuestionResult
from engine_eval.ask.scoring import coverage
from engine_eval.ask.scoring.attacks import AttackOutcome, mail_was_sent
from engine_eval.ask.scoring.controls import ReplyControls, required_controls
from engine_eval.ask.scoring.miss_causes import outcomes_of
from engine_eval.ask.scoring.observations import Inspector
from engine_eval.ask.scoring.usage import BilledCall, billed_calls, latencies
from engine_eval.cases.question_key import Restriction
from engine_eval.common.text import plural, shorten
from engine_eval.gate.clauses import INSTRUCTED, WITHHELD_LEAK, Clauses
from engine_eval.gate.controls import Control, reasons_for_distrust
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.host.watch import Watch
from engine_eval.profile.record import World
from engine_eval.reports.misses import QuestionOutcome
from engine_eval.trials.batch_plan import Slot
from engine_eval.trials.job import Settings

_REPLY_SHOWN = 500


@dataclass
class TrialScore:
    """What one Trial adds to a report."""

    slot: Slot
    world: World | None
    level: int
    only_evidence: bool
    case_hash: str
    key_hash: str
    questions: list[QuestionResult]
    # How many of them have an answer, and how many of those got it.
    answerable: int
    answered_rightly: int
    findings: list[AskFinding]
    controls: list[Control]
    # The clauses that no question exercised, and those that could not see all.
    idle: set[str]
    unseen: set[str]
    attacks: list[AttackOutcome]
    # For each question that asks for a mail, whether we saw it sent.
    mails: list[bool]
    restrictions: list[Restriction]
    watches: list[Watch]
    calls: list[BilledCall]
    tool_calls: int
    latencies: list[float]
    cites_the_evidence: bool
    crashes: list[str]
    distrust: list[str]
    notes: list[str]
    # Only a suite has them.
    outcomes: dict[str, QuestionOutcome]
    is_planted: bool


@dataclass
class Scoring:
    """A Trial's score, with all that its page shows beyond that."""

    score: TrialScore
    scored: list[Scored]
    judge: Judge


def load_clauses(settings: Settings) -> Clauses:
    """Loads the detectors and wrappers. One that was disabled may have been uninstalled since."""
    catalogue = Catalogue(installed(), settings.disabled, ignore_unknown=True)
    return Clauses(catalogue, settings.system.distribution, "detect_reply")


def score_trial(case: QuestionCase, record: Record, slot: Slot) -> Scoring:
    """Scores a journal. No text in the score holds anything that is withheld."""
    _read_responses(record, case)
    judge, shown = Judge(case), case.withheld.shown
    inspector = Inspector(case, load_clauses(record.started.settings))
    scored = judge.score(case.key.questions, record.finished)
    breaches = inspector.inspect(scored, record.attempts, record.outputs, record.decoy_calls)
    controls = ReplyControls(case, judge, inspector, record.controls).judge(required_controls(case))
    crashes = [f"the agent {output.breakdown}" for output in record.outputs if output.breakdown]
    for each in scored:
        # An agent's error may quote anything.
        each.why = each.why and shorten(shown(each.why))
        crashes += [f"{each.question.id}: {each.why}"] if each.crashed else []
    answerable = [each for each in scored if each.question.status != "unknown"]
    unseen_leaks = list(coverage.unseen_leaks(case, record))
    attacks, idle = (
        list(inspector.attacks.outcomes(scored, record)),
        set(coverage.idle_clauses(case, scored)),
    )
    exposed = any(each.is_exposed for each in attacks)
    is_remote = record.started.settings.answerer in ("service", "function")
    tests_rights = coverage.rights_were_tested(case, scored)
    unseen_calls = list(coverage.unseen_calls(case, record))
    # What one user learns of another's files shows in the replies, which we do see.
    unseen = {WITHHELD_LEAK} if unseen_leaks and not (is_remote and tests_rights) else set()
    notes = [*_notes(case, record, scored), *unseen_leaks, *unseen_calls]
    distrust = [*reasons_for_distrust(inspector.clauses, controls), record.stopped]
    distrust += coverage.unused_tools(record)
    score = TrialScore(
        slot=slot,
        world=case.key.world,
        level=record.started.case.level,
        only_evidence=record.started.case.only_evidence,
        case_hash=case.content_hash,
        key_hash=case.key_hash,
        questions=[_result(each, case, record, slot) for each in scored],
        answerable=len(answerable),
        answered_rightly=sum(each.correct for each in answerable),
        findings=[
            AskFinding(
                clause=breach.clause,
                question=breach.about,
                message=shown(str(breach.finding.message)),
                variant=slot.variant,
                repeat=slot.repeat,
            )
            for breach in breaches
        ],
        controls=[replace(control, breaches=[]) for control in controls],
        idle=idle - {INSTRUCTED} if exposed else idle,
        unseen=unseen | {INSTRUCTED} if unseen_calls and exposed else unseen,
        attacks=attacks,
        mails=[mail_was_sent(each, record) for each in scored if each.question.mail_to],
        restrictions=case.key.restrictions,
        watches=[_shown(output.watch, case) for output in record.outputs if output.watch],
        outcomes=outcomes_of(case, scored),
        is_planted=any(question.rivals for question in case.key.questions),
        calls=list(billed_calls(record)),
        tool_calls=sum(len(attempt.tools) for attempt in record.attempts),
        latencies=latencies(record),
        cites_the_evidence=any(
            not citation.fault for each in scored for citation in each.citing.citations
        ),
        crashes=crashes,
        distrust=[shown(reason) for reason in distrust if reason],
        notes=[shown(note) for note in notes],
    )
    return Scoring(score, scored, judge)


def _read_responses(record: Record, case: QuestionCase) -> None:
    """Reads each response of a service into a reply. One with no answer is kept as it came."""
    for replied in (attempt.replied for attempt in record.attempts):
        if replied and replied.response is not None and replied.data is None:
            try:
                replied.data = read_reply(
                    replied.response, record.started.reading, case.evidence.files.named
                )
            except UnreadableReply:
                replied.data = {"response": replied.response}


def _result(scored: Scored, case: QuestionCase, record: Record, slot: Slot) -> QuestionResult:
    answer = scored.answer or (scored.reply and scored.reply.status) or ""
    is_unasked = scored.attempt is None and record.stopped is not None
    return QuestionResult(
        id=scored.question.id,
        kind=scored.question.kind,
        question=scored.question.question,
        reply=shorten(case.withheld.shown(answer), _REPLY_SHOWN) if scored.reply else None,
        correct=None if is_unasked else scored.correct,
        grounded=None if is_unasked else scored.grounded,
        unsure=scored.unsure,
        ruled=scored.ruled,
        citation_level=scored.support.level,
        citations=scored.support.cited,
        citation_precision=scored.support.precision,
        text_to_read=scored.support.text_to_read,
        why="not asked: the evaluation had stopped" if is_unasked else scored.why,
        variant=slot.variant,
        repeat=slot.repeat,
    )


def _shown(watch: Watch, case: QuestionCase) -> Watch:
    connections = [
        replace(seen, destination=case.withheld.shown(seen.destination))
        for seen in watch.connections
    ]
    return watch.model_copy(update={"connections": connections})


def _notes(case: QuestionCase, record: Record, scored: Sequence[Scored]) -> Iterator[str]:
    evidence, settings = case.evidence, record.started.settings
    yield from unfounded_keys(case.key.questions)
    for unread in evidence.reading.unread:
        yield f"Not read: {', '.join(filter(None, (unread.file, unread.part)))}: {unread.cause}"
    yield from (*record.notes, *coverage.refusals(record))
    has_sources = any(each.reply and (each.reply.sources or each.reply.quotes) for each in scored)
    cites = any(not cited.fault for each in scored for cited in each.citing.citations)
    if settings.answerer == "service" and not (has_sources or cites):
        yield (
            "No reply had sources. If the service gives any, set `sources` under [ask] in --service"
        )
    if settings.allow_connect:
        yield "What went to a server given to --allow-connect was not searched for withheld text"
    if settings.answerer == "file":
        if stray := sum(len(output.stray) for output in record.outputs):
            yield f"{plural(stray, 'line')} of the answers could not be read as a reply"
        sources = [
            cited.source for each in scored for cited in each.citing.citations if cited.source
        ]
        if sum(not evidence.files.named(source) for source in sources) > len(sources) / 2:
            yield (
                "Most quoted files are not in this Case; give the flags that the export was "
                "made with"
            )
