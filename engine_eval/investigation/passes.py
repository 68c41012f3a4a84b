"""Runs one pass: a fresh process, with its own copy of the profile, is asked every request."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from engine_eval.cases.twin.secret_files import Contents
from engine_eval.common.files import write_json
from engine_eval.common.temporary import private_folder
from engine_eval.contract.models import RunRequest
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import Program
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.investigation.outcomes import RESULT_FIELDS
from engine_eval.investigation.profile_copies import ProfileCopies
from engine_eval.trials.trial import Pass


@dataclass(frozen=True)
class Setup:
    """Everything that is the same from pass to pass."""

    program: Program
    requests: Mapping[str, RunRequest]
    params: Mapping[str, object] = field(default_factory=dict)
    # The fake's results by run, left in the scratch folder for the `key` plugin to replay.
    replay: Mapping[str, object] | None = None


def run_pass(
    setup: Setup,
    copies: ProfileCopies | None,
    tampered: Mapping[str, bytes] | None = None,
    secret_files: Contents | None = None,
    on_run: Callable[[int], None] = lambda _: None,
) -> Pass:
    """With no `copies`, the process gets an empty folder. `tampered` and `secret_files` change its copy."""
    requests = {run: request.model_dump(mode="json", exclude_unset=True) for run, request in setup.requests.items()}
    replies = {}
    with private_folder() as folder, ExitStack() as lent:
        copy = folder / "profile"
        if copies is None:
            copy.mkdir()
        else:
            lent.enter_context(copies.lend(copy, tampered or {}, secret_files))
        place = Place(folder, writable=[copy])
        if setup.replay is not None:
            replay = [{"request": request, "result": setup.replay[run]} for run, request in requests.items()]
            write_json(place.scratch / "replay.json", replay, indent=None)
        variables = {"ENGINE_EVAL_PROFILE": str(copy), "ENGINE_EVAL_PARAMS": json.dumps(setup.params)}
        with Dialogue(setup.program, place, variables, RESULT_FIELDS) as dialogue, suppress(ProcessError):
            for number, (run, request) in enumerate(requests.items()):
                on_run(number)
                replies[run] = dialogue.ask(request)
    return Pass(
        replies=replies,
        breakdown=dialogue.breakdown,
        timed_out=dialogue.timed_out,
        log=dialogue.log,
        progress=dialogue.progress,
        stray=dialogue.stray,
        watch=dialogue.watch,
        profile=str(copy),
    )
