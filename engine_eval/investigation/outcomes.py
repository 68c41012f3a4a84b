"""Reads a stored pass's replies by the contract: each run has a result, or a cause of failure."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from engine_eval.common.files import describe
from engine_eval.contract.models import InvestigationView
from engine_eval.host.dialogue import Reply
from engine_eval.trials.trial import Pass

RESULT_FIELDS = frozenset({*InvestigationView.model_fields, "passageGroups"})


@dataclass(frozen=True)
class Outcome:
    """How one run ended in one pass. The view is empty if it failed."""

    view: InvestigationView = field(default_factory=InvestigationView)
    reply: Reply | None = None
    # Completes "the engine ...".
    failure: str | None = None


def read_outcomes(done: Pass, runs: Collection[str]) -> dict[str, Outcome]:
    """The outcome of every run, whether or not the engine replied to it."""
    # A breakdown after the last reply means that the replies were out of step with the requests.
    if done.breakdown and len(done.replies) == len(runs):
        return {run: Outcome(reply=done.replies.get(run), failure=done.breakdown) for run in runs}
    unanswered = Outcome(failure=done.breakdown or "gave no result")
    return {
        run: read_reply(done.replies[run]) if run in done.replies else unanswered for run in runs
    }


def read_reply(reply: Reply) -> Outcome:
    """The result that a reply holds, or the reason why it holds none."""
    data = reply.data
    if _is_no_result(data):
        cause = data.get("error") or "broke the contract: its reply has no field of a result"
        return Outcome(reply=reply, failure=str(cause))
    try:
        return Outcome(InvestigationView.model_validate(data), reply)
    except ValidationError as error:
        return Outcome(reply=reply, failure=f"broke the contract: {describe(error)}")


def refused_replies(outcomes: Mapping[str, Outcome]) -> list[object]:
    """The replies that were no result."""
    return [
        outcome.reply.data for outcome in outcomes.values() if outcome.reply and outcome.failure
    ]


def transcript(done: Pass, outcomes: Mapping[str, Outcome]) -> str:
    """The log, and whatever else the process wrote that was no result."""
    others = [*done.stray, *map(json.dumps, refused_replies(outcomes))]
    return done.log + "".join(f"\n[standard output] {text}\n" for text in others)


def failed_a_run(done: Pass) -> bool:
    """Whether the process broke down, or replied with an error."""
    return bool(done.breakdown) or any(_is_no_result(reply.data) for reply in done.replies.values())


def gave_nothing(done: Pass) -> bool:
    """Whether the process broke down, or failed every run.

    No further pass is made after such a one.
    """
    return bool(done.breakdown) or all(read_reply(reply).failure for reply in done.replies.values())


def _is_no_result(data: object) -> bool:
    return isinstance(data, dict) and bool(data) and RESULT_FIELDS.isdisjoint(data)
