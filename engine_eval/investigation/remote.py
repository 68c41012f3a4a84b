"""Runs a Trial's passes on a cluster. The Case is built and the Trial scored here, so workers need no shared disk."""

import io
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.opening import opened_case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.key import KeyFile
from engine_eval.common.folder import claimed
from engine_eval.common.temporary import private_folder
from engine_eval.investigation.single import TrialJob
from engine_eval.profile import layout
from engine_eval.trials.trial import Trial


@dataclass(frozen=True)
class PackedJob:
    """A job with its Case, as a zip file, and its key."""

    job: TrialJob
    archive: bytes
    key: KeyFile
    case_inputs: str | None


def pack(job: TrialJob) -> PackedJob:
    """Makes the job's Case in its own folder, and packs a copy."""
    archive = io.BytesIO()
    with (
        opened_case(job.case) as (case, key),
        zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed,
    ):
        layout.clear_scores(case.out)
        for path in (case.out / layout.RECORD, *case.profile.rglob("*")):
            packed.write(path, path.relative_to(case.out))
    return PackedJob(job, archive.getvalue(), key.source, job.case.inputs_hash())


def run_packed(packed: PackedJob) -> Trial:
    """Runs on the worker, which must have the same engine."""
    job = packed.job
    with private_folder() as folder, claimed(folder):
        if not job.engine.cwd.is_dir():
            job = replace(job, engine=replace(job.engine, cwd=Path.cwd()))
        runner = job.runner(folder)
        with runner.launcher() as launcher:
            zipfile.ZipFile(io.BytesIO(packed.archive)).extractall(folder)
            case = Case(folder)
            return runner.trial(
                launcher,
                case,
                ResolvedKey(packed.key, case.record, case.stored),
                packed.case_inputs,
            )
