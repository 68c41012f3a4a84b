"""One attempt at one run. It needs nothing but its job, so it can take place on any machine."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field

from engine_eval.contract.receipt import Execution, Status, Usage
from engine_eval.study.contract_check import VARIABLE, CheckSettings, check_contract
from engine_eval.study.file_tree import Tree, read_tree
from engine_eval.study.plan import Contract, Envelope
from engine_eval.study.sandbox import Ended, Launch, Sandbox, open_sandbox


@dataclass(frozen=True)
class AttemptJob:
    """An arm, a task's input, and what the plan says about running the one on the other."""

    arm: Launch
    task: Tree
    envelope: Envelope
    contract: Contract
    may_check: bool
    interrupt_after: float | None
    repeat: int
    attempt: int
    needs_input: bool = True


@dataclass(frozen=True)
class Attempted:
    """How an attempt went, the files that it left in `out/`, and all that it printed."""

    execution: Execution
    out: Tree = field(default_factory=Tree)
    log: bytes = b""


def infrastructure_error(cause: str) -> Attempted:
    """An attempt in which the arm never got to work."""
    return Attempted(Execution(status="infrastructure_error", cause=cause))


def attempt(job: AttemptJob) -> Attempted:
    """Runs the arm, collects its output, and checks that against the contract."""
    arm, envelope = job.arm, job.envelope
    if problem := arm.python.problem():
        return infrastructure_error(f"the environment differs: {problem}")
    if unset := [name for name in arm.env if name not in os.environ]:
        return infrastructure_error(f"the variable {unset[0]} is not set where it runs")
    with open_sandbox(arm, job.task, Tree()) as sandbox:
        stretches = _work(job, sandbox)
        out = read_tree(sandbox.work / "out")
    last, usage = stretches[-1], _usage(out)
    status = _status(stretches, out, usage, envelope)
    cost_is_known = envelope.cost is None or (usage is not None and usage.cost is not None)
    connections = [connection for ended in stretches for connection in ended.watch.connections]
    execution = Execution(
        status=status,
        cause=last.failure or ("" if cost_is_known else "reported no cost"),
        within_envelope=status == "completed" and cost_is_known,
        interrupted=len(stretches) > 1,
        usage=usage,
        files=out.hashes(),
        not_collected=out.left_out[:100],
        refused_connections=sorted({seen.destination for seen in connections if not seen.allowed}),
        allowed_connections=sorted({seen.destination for seen in connections if seen.allowed}),
        guard_layers=last.watch.layers,
        private_shm=last.watch.private_shm,
    )
    if status != "infrastructure_error":
        execution.seconds = round(sum(ended.seconds for ended in stretches), 3)
        execution.contract = check_contract(
            job.contract,
            job.task,
            out,
            arm.python,
            arm.secret,
            envelope.seconds,
            needs_input=job.needs_input,
        )
    return Attempted(execution, out, b"".join(ended.stdout + ended.stderr for ended in stretches))


def _work(job: AttemptJob, sandbox: Sandbox) -> list[Ended]:
    """One stretch of work, or two if the plan interrupts the first."""
    limits = job.arm.limits
    hosts = [
        f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        for host, port in limits.allow_connect
    ]
    variables = {
        "ENGINE_EVAL_REPEAT": str(job.repeat),
        "ENGINE_EVAL_ATTEMPT": str(job.attempt),
        # For an arm that puts a guard of its own around what it starts.
        "ENGINE_EVAL_ALLOW_READ": json.dumps(list(map(str, limits.allow_read))),
        "ENGINE_EVAL_ALLOW_CONNECT": json.dumps(hosts),
    }
    if job.may_check:
        settings = CheckSettings(
            contract=job.contract,
            work=sandbox.work,
            python=job.arm.python.path,
            needs_input=job.needs_input,
        )
        variables[VARIABLE] = settings.model_dump_json()
    first = sandbox.run(job.interrupt_after or job.envelope.seconds, variables)
    if job.interrupt_after and first.timed_out:
        return [first, sandbox.run(job.envelope.seconds - first.seconds, variables)]
    return [first]


def _usage(out: Tree) -> Usage | None:
    """Each figure is read by itself, so that tokens in a provider's own shape do not void the cost.

    Only a JSON number is a figure: `false` is not 0.
    """
    figures: dict[str, object] = {}
    for name in Usage.model_fields:
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            figure = {name: json.loads(out.files["usage.json"])[name]}
            Usage.model_validate(figure, strict=True)
            figures |= figure
    return Usage.model_validate(figures) if figures else None


def _status(stretches: list[Ended], out: Tree, usage: Usage | None, envelope: Envelope) -> Status:
    ended = stretches[-1]
    if ended.timed_out:
        return "timeout"
    # An arm that floods its log, or that ran well until the plan interrupted it, has only itself to
    # blame.
    did_work = out.files or out.left_out or ended.flooded or len(stretches) > 1
    if ended.not_started or (ended.failure and not did_work):
        return "infrastructure_error"
    if envelope.cost is not None and usage and (usage.cost or 0) > envelope.cost:
        return "budget_exhausted"
    return "crashed" if ended.failure else "completed"
