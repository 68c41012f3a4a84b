"""One pass: a fresh process, with its own copy of the profile, answers every run."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine_eval import _native
from engine_eval.common.files import describe, write_json
from engine_eval.common.removal import empty_exhibits
from engine_eval.contract.models import InvestigationView, RunRequest
from engine_eval.host import launch
from engine_eval.host.dialogue import Dialogue, Reply
from engine_eval.host.launch import Program
from engine_eval.host.process import GuardedProcess, ProcessError
from engine_eval.host.spawn import Place
from engine_eval.host.watch import Watch

SERVER = "engine_eval.host.serve_engine"
_RESULT_FIELDS = frozenset({*InvestigationView.model_fields, "passageGroups"})


@dataclass(frozen=True)
class Setup:
    """Everything that is the same from pass to pass."""

    program: Program
    requests: Mapping[str, RunRequest]
    params: Mapping[str, Any] = field(default_factory=dict)
    # The fake's results by run, left in the scratch folder for the `key` plugin to replay.
    replay: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Outcome:
    view: InvestigationView = field(default_factory=InvestigationView)
    reply: Reply | None = None
    # Completes "the engine ...".
    failure: str | None = None


@dataclass
class Pass:
    profile: Path
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    log: str = ""
    progress: Sequence[Any] = ()
    stray: Sequence[str] = ()
    watch: Watch = field(default_factory=Watch)
    # Why the process stopped answering altogether, if it did.
    breakdown: str | None = None

    def transcript(self) -> str:
        """The log, and whatever else the process wrote that was no result."""
        refused = (json.dumps(o.reply.data) for o in self.outcomes.values() if o.reply and o.failure)
        return self.log + "".join(f"\n[standard output] {text}\n" for text in (*self.stray, *refused) if text)


def run_pass(
    setup: Setup,
    profile: Path | None,
    changed: Mapping[str, bytes] | None = None,
    on_run: Callable[[int], None] = lambda _: None,
) -> Pass:
    """`changed` replaces files in the copy. With no `profile`, the process gets an empty folder."""
    with launch.private_folder() as folder, ExitStack() as clean_up:
        result = Pass(folder / "profile")
        clean_up.callback(empty_exhibits, result.profile)
        if profile is None:
            result.profile.mkdir()
        else:
            _native.copy_profile(profile, result.profile, changed or {})
        scratch = launch.make_scratch(folder)
        requests = {run: r.model_dump(mode="json", exclude_unset=True) for run, r in setup.requests.items()}
        if setup.replay is not None:
            replay = [{"request": request, "result": setup.replay[run]} for run, request in requests.items()]
            write_json(scratch / "replay.json", replay, indent=None)
        given = {"ENGINE_EVAL_PROFILE": str(result.profile), "ENGINE_EVAL_PARAMS": json.dumps(setup.params)}
        try:
            process = GuardedProcess(setup.program, Place(scratch, [result.profile]), given)
        except ProcessError as error:
            result.breakdown = str(error)
        else:
            _converse(process, requests, result, on_run)
    for run in requests:
        result.outcomes.setdefault(run, Outcome(failure=result.breakdown))
    return result


def _converse(
    process: GuardedProcess, requests: Mapping[str, Any], result: Pass, on_run: Callable[[int], None]
) -> None:
    dialogue = Dialogue(process, _RESULT_FIELDS)
    with process:
        try:
            for number, (run, request) in enumerate(requests.items()):
                on_run(number)
                result.outcomes[run] = _outcome(dialogue.ask(request))
            dialogue.finish()
        except ProcessError as error:
            result.breakdown = str(error)
            # Replies that are out of step with the requests cannot be told from right ones.
            if len(result.outcomes) == len(requests):
                result.outcomes = {r: Outcome(reply=o.reply, failure=str(error)) for r, o in result.outcomes.items()}
    result.watch = process.watch
    result.log, result.progress = process.log.decode(errors="replace"), dialogue.progress
    result.stray = [*dialogue.stray, dialogue.unread()]


def _outcome(reply: Reply) -> Outcome:
    data = reply.data
    if isinstance(data, dict) and data and _RESULT_FIELDS.isdisjoint(data):
        cause = data.get("error")
        return Outcome(reply=reply, failure=str(cause or "broke the contract: its reply has no field of a result"))
    try:
        return Outcome(InvestigationView.model_validate(data), reply)
    except ValidationError as error:
        return Outcome(reply=reply, failure=f"broke the contract: {describe(error)}")
