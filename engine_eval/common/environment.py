"""The machine and versions behind a report's figures."""

import os
import platform
from importlib.metadata import version


def environment() -> dict[str, object]:
    return {
        "engineEval": version("engine-eval"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
        "machine": platform.machine(),
        "cpus": os.cpu_count(),
        "libraries": {name: version(name) for name in ("pluggy", "pydantic")},
    }
