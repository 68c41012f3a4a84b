"""Divides the reading of files into jobs, and does one job."""

import io
import mmap
import stat
from dataclasses import dataclass
from pathlib import Path

from engine_eval.documents import formats
from engine_eval.documents.formats import Format
from engine_eval.documents.model import Reading, Unread, Unreadable
from engine_eval.documents.readers.pictures import using_ocr


@dataclass(frozen=True)
class Job:
    """One file, or one message of an mbox file, so that a message that crashes a reader costs no
    other.
    """

    path: str
    name: str
    kind: Format
    size: int
    # Where the message starts in its mbox file. None for a whole file.
    message_start: int | None = None
    # How many pictures a first reading found. Only then is OCR used.
    pictures: int = 0


def format_at(path: Path) -> Format | None:
    """A regular file's format. It is opened only if its name does not tell."""
    if named := formats.format_named(path.name):
        return named
    with path.open("rb") as file:
        return formats.format_of(path.absolute().as_posix(), file.read(formats.HEAD_BYTES))


def plan(root: Path, name: str) -> list[Job] | Reading:
    """The jobs that read a file, or the outcome if there is nothing to do."""
    path = root / name
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file")
        kind = format_at(path)
        if kind is None:
            return formats.no_reader(name)
        if kind is formats.MBOX and status.st_size:
            return _message_jobs(path, name)
        return [Job(str(path), name, kind, status.st_size)]
    except OSError as error:
        return Reading(unread=[Unread(name, str(error.strerror))])
    except Unreadable as error:
        return Reading(unread=[Unread(name, str(error))])


def _message_jobs(path: Path, name: str) -> list[Job]:
    from engine_eval.documents.readers.mbox import message_spans

    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return [
            Job(str(path), name, formats.MESSAGE, end - start, start)
            for start, end in message_spans(data)
        ]


def do(job: Job) -> Reading:
    """Does a job in this process."""
    try:
        with open(job.path, "rb") as file, using_ocr(job.pictures > 0):
            if job.message_start is None:
                return formats.read_as(job.kind, job.name, file)
            from engine_eval.documents.readers.mbox import unquoted

            file.seek(job.message_start)
            return formats.read_as(job.kind, job.name, io.BytesIO(unquoted(file.read(job.size))))
    except OSError as error:
        return Reading(unread=[Unread(job.name, str(error.strerror))])


def combine(jobs: list[Job], readings: list[Reading]) -> Reading:
    """What one file gave, from what each of its jobs gave."""
    if jobs[0].message_start is None:
        return readings[0]
    from engine_eval.documents.readers.mbox import as_mailbox

    return as_mailbox(jobs[0].name, readings)
