"""One guarded process of an agent. Whatever it puts out beside its replies goes to the journal as it comes."""

import codecs
from collections.abc import Collection, Mapping
from typing import Self

from engine_eval.ask.journal import Journal, Output, Replied
from engine_eval.contract.ask import Question
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import Program
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.host.watch import Watch

REPLY_FIELDS = frozenset({"status", "answer", "quotes", "error"})


class AgentProcess:
    """`own_servers` are the runner's, as HOST:PORT. Connections to them are left out of the guard's account."""

    def __init__(
        self,
        program: Program,
        place: Place,
        variables: Mapping[str, str],
        journal: Journal,
        own_servers: Collection[str],
    ) -> None:
        self._dialogue = Dialogue(program, place, variables, REPLY_FIELDS)
        self._journal, self._own_servers = journal, own_servers
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._log_bytes = self._progress_lines = self._stray_lines = 0
        self._watch: Watch | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        was_sound = not self._dialogue.breakdown
        self._dialogue.__exit__(error_type)
        self._record_output(self._dialogue.breakdown if was_sound else None)

    @property
    def timed_out(self) -> bool:
        """Whether it broke down because its time ran out."""
        return self._dialogue.timed_out

    def ask(self, question: Question) -> Replied:
        """After a breakdown, the process is of no more use."""
        try:
            replied = Replied(data=self._dialogue.ask(question.model_dump()).data)
        except ProcessError as error:
            log = self._dialogue.log_bytes(self._log_bytes).decode(errors="replace").strip()
            replied = Replied(
                breakdown=f"{error}; its log ends: {log.splitlines()[-1]}" if log else str(error)
            )
        self._record_output()
        return replied

    def _record_output(self, breakdown: str | None = None) -> None:
        dialogue = self._dialogue
        log = dialogue.log_bytes(self._log_bytes)
        others = [
            seen for seen in dialogue.watch.connections if seen.destination not in self._own_servers
        ]
        watch = dialogue.watch.model_copy(
            update={"connections": others, "layers": list(dialogue.watch.layers)}
        )
        output = Output(
            log=self._decoder.decode(log),
            progress=dialogue.progress[self._progress_lines :],
            stray=dialogue.stray[self._stray_lines :],
            watch=None if watch == self._watch else watch,
            breakdown=breakdown,
        )
        if output != Output():
            self._journal.write(output)
        self._log_bytes, self._watch = self._log_bytes + len(log), watch
        self._progress_lines, self._stray_lines = len(dialogue.progress), len(dialogue.stray)
