"""`engine_eval.evaluate_agent`"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from engine_eval.ask.evaluate import ask
from engine_eval.ask.options import AskOptions
from engine_eval.common.errors import EvalError
from engine_eval.host.limits import DEFAULT_TIMEOUT, Limits
from engine_eval.host.system import SystemOptions
from engine_eval.reports.junit import write_junit
from engine_eval.trials.executors import BatchOptions

_StrPath = str | os.PathLike[str]
_PATHS = ("suite", "service", "answers", "replay", "orders")


def evaluate_agent(
    agent: Callable[..., Any] | str | None = None,
    *,
    out: _StrPath = "out/ask",
    agent_cmd: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    disable_plugins: Iterable[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    max_memory: int | str | None = None,
    allow_read: Iterable[_StrPath] = (),
    allow_connect: Iterable[str] = (),
    env: Iterable[str] = (),
    repeats: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    junit: _StrPath | None = None,
    **flags: Any,
) -> dict[str, Any]:
    """Does what `engine-eval ask` does, and returns what `report.json` holds.

    `agent` is a URL, a plugin's name, or a plain or async function. A function is given a
    `Question` and, if it takes a second argument, an `AgentContext`. It returns a string, a dict or
    an `AgentReply`. Every other flag is a keyword, such as `suite`, `questions` or
    `require_grounded`.

    A failing system is a report whose `exitCode` is not 0. Bad input raises `EvalError`.
    """
    name = None
    if callable(agent):
        flags["function"] = agent
    elif agent and "://" in agent:
        flags["url"] = agent
    else:
        name = agent
    if unknown := sorted(flags.keys() - {each.name for each in fields(AskOptions)}):
        raise EvalError(
            f"evaluate_agent has no keyword '{unknown[0]}'; they follow the flags of ask, "
            "with `params` for --param and `disable_plugins` for --disable-plugin"
        )
    flags |= {each: Path(flags[each]) for each in _PATHS if flags.get(each) is not None}
    limits = Limits.parse(timeout, max_memory, allow_read, allow_connect, env)
    report = ask(
        AskOptions(
            out=Path(out),
            agent=SystemOptions(
                name, agent_cmd, dict(params or {}), limits, tuple(disable_plugins)
            ),
            batch=BatchOptions(repeats, jobs, scheduler, resume),
            **flags,
        )
    )
    if junit:
        write_junit(report.kind, report.junit_cases(), Path(junit))
    return report.as_json()
