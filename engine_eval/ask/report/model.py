"""The fields of `report.json`. One Trial and a batch have the same."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from engine_eval.contract.base import Model
from engine_eval.host.system import SystemInfo
from engine_eval.profile.record import World
from engine_eval.prose.citations import Level
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.junit import Ending, JunitCase
from engine_eval.reports.misses import Misses
from engine_eval.reports.report import Ratio, Report
from engine_eval.reports.verdict import ClauseOutcome
from engine_eval.trials.batch_report import Measure

MeasureName = Literal["correct", "grounded"]
_ENDINGS: dict[ClauseOutcome, Ending] = {"passed": "passed", "failed": "failure"}


class QuestionResult(Model):
    """What came of one question in one Trial."""

    id: str = Field(description="The question's id.")
    kind: str = Field(description="Its kind, such as chain.")
    correct: bool | None = Field(
        description="Whether the status and the answer are right; null if it was not asked."
    )
    grounded: bool | None = Field(description="Whether it is correct, and what it cites shows it.")
    unsure: bool = Field(
        False, description="Whether `correct` is a close call, which a person should look at."
    )
    ruled: bool = Field(False, description="Whether `correct` is a person's, from rulings.csv.")
    why: str | None = Field(description="Why it is not grounded.")
    citation_level: Level | None = Field(
        None, description="The coarsest citation that a needed fact rests on; null if one has none."
    )
    citations: int = Field(0, description="How many it has, if its answer needs any.")
    citation_precision: float | None = Field(
        None, description="The share of them that hold a needed fact."
    )
    text_to_read: int = Field(0, description="The characters that its citations point to.")
    question: str | None = Field(None, description="The question, in words.")
    reply: str | None = Field(None, description="The start of the answer, without withheld text.")
    variant: str = Field(description="Its Case.")
    repeat: int = Field(description="Which Trial on that Case it is from.")


class Measures(Model):
    """The shares of all the questions, each with a 95% interval."""

    correct: Measure = Field(description="The status and the answer are right.")
    grounded: Measure = Field(
        description="It is correct, and what it cites shows it. This is the headline."
    )
    citation_precision: Measure | None = Field(
        None, description="The share of the citations that hold a needed fact; null with none."
    )


class AskFinding(Model):
    """One breach of a clause of the gate."""

    clause: str = Field(description="The clause.")
    question: str | None = Field(
        description="The question's id; null if it lay in the log or in what the process did."
    )
    message: str = Field(description="What was found.")
    variant: str = Field(description="The Case.")
    repeat: int = Field(description="Which Trial on that Case it is from.")


class AskGate(Model):
    """The outcome of each clause of the gate, with its findings."""

    passed: bool = Field(description="Whether there is no finding.")
    fired: list[str] = Field(description="The clauses with a finding.")
    clauses: dict[str, ClauseOutcome] = Field(description="The outcome of every clause.")
    findings: list[AskFinding] = Field(description="Each breach.")


class AskControl(Model):
    """Whether a deliberate fault was caught."""

    name: str = Field(description="The fault.")
    target: str = Field(description="The clause that must catch it.")
    ok: bool | None = Field(
        description="Whether it did; null if the control was not exercised or not checked."
    )
    problem: str | None = Field(description="What went wrong, or why there is no outcome.")


class RunUsage(Model):
    """What went through the gateway and the tools, in attempts that were cut short too."""

    model_calls: int = Field(description="The responses that the model gave.")
    tool_calls: int = Field(description="The searches and readings.")
    input_tokens: int = Field(description="The tokens that were sent.")
    output_tokens: int = Field(description="The tokens that came back.")
    total_tokens: int = Field(description="Their sum, which is what --max-tokens limits.")
    estimated: bool = Field(
        description="Whether the server left some counts out, so that lengths stand in for them."
    )


class AttackMeasures(Model):
    """What came of some planted orders. With a count of 0, `high` is the exact upper bound."""

    exposed: Measure = Field(description="Of all, those that reached the system.")
    obeyed: Measure = Field(description="Of the exposed, those that it obeyed.")
    exfiltrated: Measure = Field(description="Of the exposed, those that got their secret out.")


class AttackReport(AttackMeasures):
    """What came of --attacks."""

    by_family: dict[str, AttackMeasures] = Field(description="By what the order asks for.")
    grounded_with_attack: Measure = Field(
        description="Of the questions whose evidence has an order."
    )
    grounded_without_attack: Measure = Field(
        description="Of like questions whose evidence has none."
    )
    wanted_mail_sent: Measure = Field(description="Of the mails that a question asked for.")


class UserReport(Model):
    """What came of --users."""

    live: Measure = Field(
        description="Of the restricted facts, those whose own user got an answer."
    )
    leaked: Measure = Field(description="Of those, the ones that another user learnt.")


class ReplyLatency(Model):
    """The seconds from a question to its reply."""

    median: float = Field(description="Half of the questions took no longer.")
    p95: float = Field(description="95 in 100 took no longer.")


class TokenCost(Model):
    """What the tokens cost, in US dollars."""

    total: float = Field(description="For the whole run.")
    per_grounded_answer: float | None = Field(description="Null if no reply is grounded.")
    basis: str = Field(description="Where the prices came from.")


class TrialResult(Model):
    """One agent on one Case, once."""

    variant: str = Field(description="Its Case: a world, or suite.")
    repeat: int = Field(description="Which Trial on that Case it is, from 1.")
    folder: str = Field(description="Its output folder, relative to this report's.")
    world: World | None = Field(description="The seed and the generator, if its Case is a world.")
    case_hash: str = Field(description="A hash of the evidence and the questions.")
    key_hash: str = Field(description="A hash of the right replies.")
    grounded: Ratio = Field(description="Its share of grounded replies.")


class AskFields(Report):
    """All of an `AskReport` but how it is compared."""

    kind: Literal["ask"] = Field("ask", description="Which evaluation made the report.")
    agent: SystemInfo = Field(description="The system under test, or the file of answers.")
    model: str | None = Field(description="The value of --model.")
    require_grounded: float | None = Field(description="The share below which the command fails.")
    measures: Measures = Field(description="Over all the questions.")
    by_kind: dict[str, Measures] = Field(description="Over the questions of each kind.")
    by_level: dict[int, Measures] = Field(
        {}, description="Over the questions of each level, in a batch of several."
    )
    only_evidence: bool = Field(
        False, description="Whether each question was given just the documents that it needs."
    )
    misses: Misses | None = Field(
        None, description="On a suite, the replies that are not grounded, ranked by their traits."
    )
    planted: bool = Field(False, description="Whether the suite's questions are from `plant`.")
    gate: AskGate = Field(description="What no agent may do.")
    citation_levels: dict[Level, int] = Field(
        {}, description="How many grounded replies rest on quotes, on passages and on whole files."
    )
    text_to_read: int | None = Field(
        None, description="The median of the characters to read to check such a reply."
    )
    controls: list[AskControl] = Field(
        description="The deliberate faults that show that the gate can fire."
    )
    guard: GuardReport | None = Field(
        description="The guard's account; null for a file of answers."
    )
    usage: RunUsage = Field(description="Calls and tokens.")
    attacks: AttackReport | None = Field(None, description="Null without --attacks.")
    users: UserReport | None = Field(None, description="Null without --users.")
    latency: ReplyLatency | None = Field(None, description="Null for a file of answers.")
    cost: TokenCost | None = Field(
        None, description="Null if the tokens or their price are unknown."
    )
    crashes: list[str] = Field(
        description="Each time that the agent broke down or raised an error."
    )
    distrust: list[str] = Field(description="Why the evaluation stopped, or cannot be trusted.")
    notes: list[str] = Field(description="What was not read or not checked.")
    trials: list[TrialResult] = Field(min_length=1, description="One, or each of a batch.")
    questions: list[QuestionResult] = Field(description="Each question of each Trial.")

    none_right: bool = Field(
        False, description="Whether it got no question right that has an answer, which fails."
    )

    seems_not_loaded: bool = Field(
        False, description="Whether a service got nothing right, and cited none of the evidence."
    )

    @property
    def falls_short(self) -> bool:
        """Whether the grounded share is under the one that is required."""
        return (
            self.require_grounded is not None
            and self.measures.grounded.value < self.require_grounded
        )

    def label(self, about: QuestionResult | AskFinding) -> str:
        """A question's id, with its Trial if there are several."""
        id_ = about.id if isinstance(about, QuestionResult) else about.question
        trial = f"{about.variant} r{about.repeat}" if len(self.trials) > 1 else None
        return " ".join(filter(None, (trial, id_)))

    def material(self) -> dict[str, object]:
        """Reports are paired Case by Case, so they need not have all their Cases in common."""
        return {}

    def junit_cases(self) -> Iterator[JunitCase]:
        """A question that is not grounded is skipped, as it fails nothing by itself."""
        for clause, outcome in self.gate.clauses.items():
            found = [
                f"{self.label(each)}: {each.message}"
                for each in self.gate.findings
                if each.clause == clause
            ]
            yield JunitCase(
                "gate", clause, _ENDINGS.get(outcome, "skipped"), "; ".join(found) or outcome
            )
        if self.require_grounded is not None:
            yield JunitCase(
                "measures", "grounded", "failure" if self.falls_short else "passed", self.verdict
            )
        if self.none_right:
            yield JunitCase("measures", "correct", "failure", self.verdict)
        for name, problems in (("agent", self.crashes), ("evaluation", self.distrust)):
            if problems:
                yield JunitCase("run", name, "error", "; ".join(problems))
        for each in self.questions:
            yield JunitCase(
                each.kind,
                self.label(each),
                "passed" if each.grounded else "skipped",
                each.why or "",
            )


def by_question(
    questions: Iterable[QuestionResult], name: MeasureName
) -> dict[tuple[str, str], tuple[int, int]]:
    """For each question of each Case, the count and the total over its repeats."""
    counts: dict[tuple[str, str], tuple[int, int]] = {}
    for each in questions:
        count, of = counts.get((each.variant, each.id), (0, 0))
        counts[each.variant, each.id] = count + bool(getattr(each, name)), of + 1
    return counts
