"""Runs passes: in each, a fresh process, with its own copy of the profile, is asked
every request.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from engine_eval.cases.twin.secret_files import SecretContents
from engine_eval.common.temporary import private_folder
from engine_eval.contract.models import RunRequest
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import Program
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.investigation.outcomes import RESULT_FIELDS
from engine_eval.investigation.profile_copies import ProfileCopies
from engine_eval.trials.trial import Pass


@dataclass(frozen=True, eq=False)
class Setup:
    """What a pass's process is started with. It holds nothing of the Case."""

    program: Program
    params: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Work:
    """What a pass's process is given."""

    requests: Mapping[str, RunRequest]
    # With none, the process gets an empty folder for a profile.
    copies: ProfileCopies | None = None
    # These two change its copy.
    tampered: Mapping[str, bytes] = field(default_factory=dict)
    secret_files: SecretContents | None = None
    # The fake's results by run, left in the scratch folder for the `key` plugin to replay.
    replay: Mapping[str, object] | None = None


class Launcher:
    """Runs passes one at a time. A plugin's process can be started early, to do our imports on a
    spare core.

    Until its first request such a process has an empty profile, and has loaded none of the plugin.
    """

    def __init__(self) -> None:
        self._waiting: dict[Setup, _Seat] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as unused:
            for seat in self._waiting.values():
                unused.callback(seat.close)

    def start_early(self, setup: Setup) -> None:
        """Starts the process of the next pass with this setup, if it is a plugin's."""
        if setup.program.in_worker and setup not in self._waiting:
            self._waiting[setup] = _Seat(setup)
            self._waiting[setup].start()

    def run(
        self,
        setup: Setup,
        work: Work,
        on_run: Callable[[int], None] = lambda _: None,
        then: Iterable[Setup] = (),
    ) -> Pass:
        """Runs one pass. `then` has the setups of those that are to follow it."""
        seat = self._waiting.pop(setup, None) or _Seat(setup)
        try:
            for following in then:
                self.start_early(following)
            return seat.run(work, on_run)
        finally:
            seat.close()


def run_pass(setup: Setup, work: Work) -> Pass:
    """Runs a pass by itself."""
    with Launcher() as launcher:
        return launcher.run(setup, work)


class _Seat:
    """The folders and the process of one pass."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._held = setup, ExitStack()
        self._dialogue: Dialogue | None = None

    @cached_property
    def _copy(self) -> Path:
        copy = self._held.enter_context(private_folder()) / "profile"
        copy.mkdir()
        return copy

    @cached_property
    def _place(self) -> Place:
        return Place(self._copy.parent, writable=[self._copy])

    def start(self) -> Dialogue:
        """Starts the process, unless it runs already."""
        if self._dialogue is None:
            variables = {
                "ENGINE_EVAL_PROFILE": str(self._copy),
                "ENGINE_EVAL_PARAMS": json.dumps(self._setup.params),
            }
            self._dialogue = Dialogue(self._setup.program, self._place, variables, RESULT_FIELDS)
            self._held.callback(self._dialogue.kill)
        return self._dialogue

    def run(self, work: Work, on_run: Callable[[int], None]) -> Pass:
        """Fills the folders, and asks every request."""
        requests = {
            run: asked.model_dump(mode="json", exclude_unset=True)
            for run, asked in work.requests.items()
        }
        replies = {}
        with ExitStack() as lent:
            if work.copies:
                lent.enter_context(work.copies.lend(self._copy, work.tampered, work.secret_files))
            if work.replay is not None:
                replay = [
                    {"request": request, "result": work.replay[run]}
                    for run, request in requests.items()
                ]
                (self._place.scratch / "replay.json").write_text(
                    json.dumps(replay), encoding="ascii"
                )
            with self.start() as dialogue, suppress(ProcessError):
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
            profile=str(self._copy),
        )

    def close(self) -> None:
        """Ends the process, if it still runs, and removes the folders."""
        self._held.close()
