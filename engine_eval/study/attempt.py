"""One attempt at one run. It needs nothing but its job, so it can take place on any machine."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field

from engine_eval.contract.receipt import Execution, Status, Usage
from engine_eval.host.launch import private_folder
from engine_eval.study import contract_check
from engine_eval.study.plan import Contract, Envelope
from engine_eval.study.sandbox import Ended, Launch, Sandbox
from engine_eval.study.trees import Tree, read_tree


@dataclass(frozen=True)
class Job:
    arm: Launch
    task: Tree
    envelope: Envelope
    contract: Contract
    may_check: bool
    interrupt_after: float | None
    repeat: int
    attempt: int


@dataclass(frozen=True)
class Attempted:
    execution: Execution
    out: Tree = field(default_factory=Tree)
    log: bytes = b""


def infrastructure_error(cause: str, log: bytes = b"") -> Attempted:
    return Attempted(Execution(status="infrastructure_error", cause=cause), log=log)


def attempt(job: Job) -> Attempted:
    if problem := job.arm.python.problem():
        return infrastructure_error(f"the environment differs: {problem}")
    if unset := [name for name in job.arm.env if name not in os.environ]:
        return infrastructure_error(f"the variable {unset[0]} is not set where it runs")
    with private_folder() as folder:
        sandbox = Sandbox(folder, job.arm)
        job.task.write(sandbox.work / "input")
        (sandbox.work / "out").mkdir()
        stretches = _work(job, sandbox)
        out = read_tree(sandbox.work / "out")
    last, seconds = stretches[-1], sum(ended.seconds for ended in stretches)
    log = b"".join(ended.stdout + ended.stderr for ended in stretches)
    usage = _usage(out)
    connections = [connection for ended in stretches for connection in ended.watch.connections]
    status = _status(stretches, out, usage, job.envelope)
    contract = None
    if status != "infrastructure_error":
        contract = contract_check.check_contract(
            job.contract, job.task, out, job.arm.python, job.arm.secret, job.envelope.seconds
        )
    cost_is_known = job.envelope.cost is None or (usage is not None and usage.cost is not None)
    execution = Execution(
        status=status,
        cause=last.failure or ("" if cost_is_known else "reported no cost"),
        seconds=round(seconds, 3) if contract else None,
        within_envelope=status == "completed" and cost_is_known,
        interrupted=len(stretches) > 1,
        usage=usage,
        contract=contract,
        files=out.hashes(),
        not_collected=out.left_out[:100],
        refused_connections=sorted({c.destination for c in connections if not c.allowed}),
        allowed_connections=sorted({c.destination for c in connections if c.allowed}),
        guard_layers=last.watch.layers,
        private_shm=last.watch.private_shm,
    )
    return Attempted(execution, out, log)


def _work(job: Job, sandbox: Sandbox) -> list[Ended]:
    variables = {"ENGINE_EVAL_REPEAT": str(job.repeat), "ENGINE_EVAL_ATTEMPT": str(job.attempt)}
    if job.may_check:
        settings = {"contract": job.contract.model_dump(), "work": str(sandbox.work), "python": job.arm.python.path}
        variables[contract_check.VARIABLE] = json.dumps(settings)
    allowed = job.envelope.seconds
    if job.interrupt_after is None:
        return [sandbox.run(allowed, variables)]
    first = sandbox.run(job.interrupt_after, variables)
    return [first, sandbox.run(allowed - first.seconds, variables)] if first.timed_out else [first]


def _usage(out: Tree) -> Usage | None:
    """Each figure is read by itself, so that tokens in a provider's own shape do not void the cost."""
    figures = {}
    for name in Usage.model_fields:
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            figures[name] = getattr(Usage(**{name: json.loads(out.files["usage.json"])[name]}), name)
    return Usage(**figures) if figures else None


def _status(stretches: list[Ended], out: Tree, usage: Usage | None, envelope: Envelope) -> Status:
    ended = stretches[-1]
    if ended.timed_out:
        return "timeout"
    # An arm that floods its log, or that ran well until the plan interrupted it, has only itself to blame.
    did_work = out.files or out.left_out or ended.flooded or len(stretches) > 1
    if ended.not_started or (ended.failure and not did_work):
        return "infrastructure_error"
    if envelope.cost is not None and usage and (usage.cost or 0) > envelope.cost:
        return "budget_exhausted"
    return "crashed" if ended.failure else "completed"
