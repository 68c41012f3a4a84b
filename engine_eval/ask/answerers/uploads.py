"""Uploads the evidence to a service, and removes it again, even if this process is killed.

Each step is written to a ledger in the output folder before the next is taken. A second process
waits for the ledger's lock, and removes whatever is still listed when it gets it. If that one is
killed too, the next run in the folder does so.
"""

import base64
import fcntl
import json
import os
import re
import secrets
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.replies.service_output import AS_TEXT, UPLOAD_PREFIX
from engine_eval.ask.servers.bodies import values_in
from engine_eval.common.background import in_background
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural, shorten, without_controls, without_credentials
from engine_eval.host.http_client import ServerFailure
from engine_eval.services.client import ServiceClient, evaluate_on
from engine_eval.services.description import Description, StepTemplate

_LEDGERS = "uploads-*.jsonl"
_LEDGER_VERSION = 1
_LONGEST_PAUSE = 2.0
# The seconds for which we wait for an upload's id after an interrupt, and for its status to exist.
_GRACE = 10.0
# How a service says that it had a file with the same contents already.
_WAS_THERE = re.compile(
    r'(?i)(?:duplicated?|exist(?:s|ed|ing))": true|"(?:created|is_?new)": false'
    r'|": "(?:duplicated?|exists|unchanged)"|"(?:message|detail|status)": "[^"]*already'
)
_LEFT_ON_PURPOSE = (
    "The service keeps equal files as one, so removing our copy of a document could remove yours. "
    "The suite's own documents were left in it"
)
_HOW_TO_LIMIT_FORMATS = (
    ". If it takes only some kinds of file, give --formats, as in --formats=pdf,docx,txt"
)
_GONE = object()
# What a step may fill in for one document: its `name`, its `source` and, once known, its `id`.
# One that is marked `removed` is not ours to delete, or has been deleted.
_Entry = dict[str, Any]


class _Refusal(Exception):
    """The service would not take a step. The message completes "the service ..."."""


@contextmanager
def uploaded(
    service: Description,
    timeout: float,
    evidence: Evidence,
    out: Path,
    note: Callable[[str], None],
    progress: Progress,
    users_own: Collection[str] = (),
) -> Iterator[None]:
    """The service has every file that is not withheld while the block runs.

    `users_own` has the sources that we did not invent, of which the service may hold a copy.
    """
    tag = secrets.token_hex(3)
    with closing(_Uploader(service, timeout)) as uploader:
        for earlier in out.glob(_LEDGERS):
            if left := uploader.remove_listed(earlier, progress):
                note(left)
        path, has_finished = out / _LEDGERS.replace("*", tag), False
        try:
            with path.open("a") as ledger:
                fcntl.flock(ledger, fcntl.LOCK_EX)
                _write(ledger, {"formatVersion": _LEDGER_VERSION, "url": uploader.address})
                remover = _start_remover(service, timeout, path)
                try:
                    prefix = UPLOAD_PREFIX.format(tag=tag)
                    merges = bool(users_own) and uploader.merges_equal_files(prefix, ledger)
                    if merges:
                        note(_LEFT_ON_PURPOSE)
                    staying = users_own if merges else ()
                    for failure in uploader.add_all(evidence, prefix, ledger, progress, staying):
                        note(failure)
                    yield
                    has_finished = True
                finally:
                    remover.kill()
                    remover.wait()
        finally:
            if left := uploader.remove_listed(path, progress, is_fresh=True):
                note(left)
                if not has_finished:
                    # No report will say so.
                    print(f"engine-eval: {without_controls(left)}", file=sys.stderr)


class _Uploader:
    """Takes the steps that a description gives."""

    def __init__(self, service: Description, timeout: float) -> None:
        self._service, self._timeout = service, timeout
        self._client = ServiceClient(service, timeout)
        self.address = without_credentials(service.url)

    def close(self) -> None:
        self._client.close()

    def merges_equal_files(self, prefix: str, ledger: IO[str]) -> bool:
        """Whether the service gives one id to two files that are equal, without saying so.

        It finds out with a line of text, and removes that at once, so that no reply cites it.
        """
        assert self._service.upload
        assert self._service.delete
        if not self._service.upload.id:
            return False
        names = [f"{prefix}check-{number}.txt" for number in (1, 2)]
        entries: list[_Entry] = [{"name": name, "source": name} for name in names]
        text = f"This test upload is marked {prefix}check."
        try:
            # A service may well refuse a file that it has.
            with suppress(_Refusal):
                for entry in entries:
                    self._upload(entry, text.encode(), {"text": text, "title": "Test"}, ledger)
                    self._await_index(entry)
                    _write(ledger, entry)
            by_id = {str(entry["id"]): entry for entry in entries if entry.get("id") is not None}
            for id_, entry in by_id.items():
                with suppress(_Refusal):
                    self._remove(self._service.delete, entry)
                    for same in (each for each in entries if str(each.get("id")) == id_):
                        _write(ledger, {"name": same["name"], "removed": True})
        except ServerFailure as failure:
            raise UntrustedError(f"the service {failure}, as a file was uploaded") from None
        first, second = (entry.get("id") for entry in entries)
        return first is not None and first == second

    def add_all(
        self,
        evidence: Evidence,
        prefix: str,
        ledger: IO[str],
        progress: Progress,
        staying: Collection[str],
    ) -> Iterator[str]:
        """Uploads the files and waits for them. Yields a note on each that was not indexed.

        The sources in `staying` will not be removed.
        """
        entries = list(_entries(evidence, prefix, self._service.formats))
        try:
            for number, (source, entry) in enumerate(entries):
                progress("Uploading", number, len(entries))
                entry["removed"] = source in staying
                text = "\n\n".join(each.text for each in evidence.documents_in.get(source, ()))
                if entry["name"].endswith(AS_TEXT):
                    data = text.encode(errors="replace")
                else:
                    data = evidence.path_of(source).read_bytes()
                details = {**evidence.index[source].model_dump(), "text": text}
                self._upload(entry, data, details, ledger)
                if entry.get("repeated"):
                    yield f"{entry['name']} was sent again after a failure; a copy may be left"
            for number, (source, entry) in enumerate(entries):
                progress("Waiting for the index", number, len(entries))
                if failure := self._await_index(entry):
                    yield f"The service did not index {source}: {shorten(failure)}"
                _write(ledger, entry)
        except _Refusal as refusal:
            advice = "" if "id" in entry else _HOW_TO_LIMIT_FORMATS
            raise EvalError(f"the service {refusal} for {source}{advice}") from None
        except ServerFailure as failure:
            raise UntrustedError(f"the service {failure}, as {source} was uploaded") from None

    def remove_listed(
        self, path: Path, progress: Progress = silent, *, is_fresh: bool = False
    ) -> str | None:
        """Deletes what a ledger lists, and then the ledger. Returns a note if anything is left."""
        assert self._service.delete
        with suppress(FileNotFoundError), path.open("r+") as ledger:
            fcntl.flock(ledger, fcntl.LOCK_EX)
            # A kill may have torn the last line.
            lines = [json.loads(line) for line in ledger if line.endswith("\n")]
            if lines and lines[0]["url"] != self.address:
                return f"{path.name} lists files that an earlier run left at {lines[0]['url']}"
            latest = {entry["name"]: entry for entry in lines[1:]}
            entries = [entry for entry in latest.values() if not entry.get("removed")]
            left, missing = [], 0
            for number, entry in enumerate(entries):
                progress("Removing the uploads", number, len(entries))
                try:
                    was_there = self._remove(self._service.delete, entry)
                except _Refusal as refusal:
                    left.append(str(refusal))
                except ServerFailure as failure:
                    left += [str(failure)] * (len(entries) - number)
                    break
                else:
                    missing += not was_there
                    if was_there:
                        _write(ledger, {"name": entry["name"], "removed": True})
            # A wrong address gives the same status as a file that has gone.
            if is_fresh and missing == len(entries):
                left = ["found none of them at the address under [delete]"] * missing
            if left:
                count = plural(len(left), "uploaded file")
                return f"{count} may be left in the service, which {left[0]}. {path} lists them"
            path.unlink(missing_ok=True)
        return None

    def _upload(
        self, entry: _Entry, data: bytes, details: Mapping[str, Any], ledger: IO[str]
    ) -> None:
        """Lists the file before it is sent, and again with what the service said.

        It is sent from another thread, so that an interrupt does not lose the id to delete it by.
        """
        outcome: Future[None] = Future()
        _write(ledger, entry)
        try:
            in_background(lambda: self._send(entry, data, details), outcome).result()
        finally:
            wait([outcome], _GRACE)
            _write(ledger, entry)

    def _send(self, entry: _Entry, data: bytes, details: Mapping[str, Any]) -> None:
        step = self._service.upload
        assert step
        values = {"readers": None, **details, "base64": base64.b64encode(data).decode(), **entry}
        try:
            files = {step.file: (entry["name"], data)} if step.file else None
            reply = self._take(step, values, files, on_repeat=lambda: entry.update(repeated=True))
        except _Refusal:
            entry["removed"] = True
            raise
        if _WAS_THERE.search(json.dumps(reply).replace(entry["name"], "")[:2000]):
            # The id is then that of the user's own document, which must never be deleted.
            entry |= {"removed": True, "indexed": True}
            return
        found = evaluate_on(step.id, reply) if step.id else entry["name"]
        # With an empty id, the request to delete one document may delete them all.
        entry["id"] = None if found in ("", [], {}) else found
        if entry["id"] is None:
            shown = shorten(self._client.http.without_keys(json.dumps(reply)))
            raise _Refusal(f"gave a reply in which `id` under [upload] finds nothing ({shown})")

    def _await_index(self, entry: _Entry) -> str | None:
        """Returns the cause if the service could not index the file."""
        step = self._service.wait
        if step is None or entry.get("indexed"):
            return None
        reply = self._take(step, entry)
        entry["id"] = (step.id and evaluate_on(step.id, reply)) or entry["id"]
        entry["indexed"] = True
        failure = step.failed and evaluate_on(step.failed, reply)
        return self._client.http.without_keys(str(failure)) if failure else None

    def _remove(self, step: StepTemplate, entry: _Entry) -> bool:
        """Returns False if the service has no such file."""
        assert self._service.upload
        if entry.get("id") is None:
            if self._service.upload.id and "{id}" in step.model_dump_json():
                raise _Refusal(f"gave no id for {entry['name']} before the run ended")
            entry["id"] = entry["name"]
        elif self._service.wait and self._service.wait.id:
            self._await_index(entry)
        reply = self._take(step, entry, may_be_gone=True)
        if reply is not _GONE and step.failed and (cause := evaluate_on(step.failed, reply)):
            raise _Refusal(f"said: {shorten(str(cause))}")
        return reply is not _GONE

    def _take(
        self,
        step: StepTemplate,
        values: Mapping[str, Any],
        files: Mapping[str, tuple[str, bytes]] | None = None,
        *,
        may_be_gone: bool = False,
        on_repeat: Callable[[], None] = lambda: None,
    ) -> Any:
        """Sends the request until the step is done or has failed. Returns the last reply."""
        began, pause = time.monotonic(), 0.05
        while True:
            response = self._client.call(step, values, files)
            reply = values_in(response.text)[-1]
            waited = time.monotonic() - began
            if response.may_be_a_repeat:
                on_repeat()
            if may_be_gone and response.status in (404, 410):
                return _GONE
            # A service may not know of a file until its queue has come to it.
            is_early = step is self._service.wait and response.status == 404 and waited < _GRACE
            if response.status >= 300 and not is_early:
                raise _Refusal(self._client.http.describe(response))
            ends = [each for each in (step.done, step.failed) if each and not is_early]
            if not step.done or any(evaluate_on(each, reply) for each in ends):
                return reply
            if waited > self._timeout:
                last = self._client.http.describe(response)
                raise ServerFailure(
                    f"was not `done` within {self._timeout:g} s (--timeout); it {last}"
                )
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def _entries(
    evidence: Evidence, prefix: str, formats: Sequence[str]
) -> Iterator[tuple[str, _Entry]]:
    """Yields each open file's source, with the names that it is uploaded under."""
    sources = [source for source, entry in evidence.index.items() if not entry.withheld]
    bare_names = Counter(PurePosixPath(source).name for source in evidence.index)
    for source in sources:
        path = PurePosixPath(source)
        ending = AS_TEXT if formats and path.suffix[1:].lower() not in formats else ""
        if not ending or source in evidence.documents_in:
            name = path.name if bare_names[path.name] == 1 else source.replace("/", "_")
            yield source, {"name": prefix + name + ending, "source": prefix + source + ending}


def _write(ledger: IO[str], entry: _Entry) -> None:
    ledger.write(json.dumps(entry) + "\n")
    ledger.flush()
    os.fsync(ledger.fileno())


def _start_remover(service: Description, timeout: float, ledger: Path) -> "subprocess.Popen[bytes]":
    """Starts this module as a program, in a session of its own so that it outlives ours."""
    argv = [sys.executable, "-P", "-m", __name__, str(ledger), str(timeout)]
    quiet = subprocess.DEVNULL
    remover = subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    assert remover.stdin
    with remover.stdin:
        remover.stdin.write(service.model_dump_json().encode())
    return remover


if __name__ == "__main__":
    _described = Description.model_validate_json(sys.stdin.buffer.read())
    _Uploader(_described, float(sys.argv[2])).remove_listed(Path(sys.argv[1]))
