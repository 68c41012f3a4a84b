"""The machine and versions behind a report's figures."""

import os
import platform
from importlib.metadata import version
from typing import Self

from pydantic import Field

from engine_eval.contract.base import Model


class Environment(Model):
    """A machine, and the versions on it."""

    engine_eval: str = Field(description="The version of engine-eval.")
    python: str = Field(description="The version of Python.")
    system: str = Field(description="The operating system and its release.")
    machine: str = Field(description="The processor's architecture.")
    cpus: int | None = Field(description="The number of processors.")
    libraries: dict[str, str] = Field(
        description="The versions of the libraries that plugins also depend on."
    )

    @classmethod
    def current(cls) -> Self:
        """This machine, now."""
        return cls(
            engine_eval=version("engine-eval"),
            python=platform.python_version(),
            system=f"{platform.system()} {platform.release()}",
            machine=platform.machine(),
            cpus=os.cpu_count(),
            libraries={name: version(name) for name in ("pluggy", "pydantic")},
        )
