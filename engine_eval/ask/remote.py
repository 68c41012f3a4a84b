"""Asks a Trial's questions on a cluster. The Case is made and the Trial scored here, so workers need no shared disk."""

import io
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.ask import journal
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.trial import TrialJob, ask_here
from engine_eval.common.disk import replace_file
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress
from engine_eval.common.temporary import private_folder
from engine_eval.trials.executors import Workers

_RECORDING = "recording.jsonl"


@dataclass(frozen=True)
class _Packed:
    """A job with its Case. The archive has the evidence, the journal so far and any recording."""

    job: TrialJob
    case: QuestionCase
    archive: bytes


def ask_on(cluster: Workers, job: TrialJob, case: QuestionCase, _: Progress) -> None:
    """The worker needs the same agent, and takes the API key from its own environment."""
    archive, evidence = io.BytesIO(), case.evidence
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
        packed.write(job.journal_path, journal.NAME)
        if job.recording:
            packed.write(job.recording, _RECORDING)
        for source in evidence.index:
            packed.write(evidence.folder / source, f"evidence/{source}")
    written = cluster.submit(
        _ask_packed, _Packed(replace(job, suite=None), case, archive.getvalue())
    ).result()
    replace_file(job.journal_path, written)


def _ask_packed(packed: _Packed) -> bytes:
    job, evidence = packed.job, packed.case.evidence
    with private_folder() as folder, claimed(folder):
        zipfile.ZipFile(io.BytesIO(packed.archive)).extractall(folder)
        if job.agent and not job.agent.cwd.is_dir():
            job = replace(job, agent=replace(job.agent, cwd=Path.cwd()))
        job = replace(job, out=folder, recording=job.recording and folder / _RECORDING)
        ask_here(
            job,
            QuestionCase(
                Evidence(folder / "evidence", evidence.index, evidence.reading), packed.case.key
            ),
        )
        return job.journal_path.read_bytes()
