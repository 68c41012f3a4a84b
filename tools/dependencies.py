"""Prints what one part of the set-up installs: `base`, the name of an extra, or `all`."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
parts = settings["project"]["optional-dependencies"]
parts["all"] = [requirement for extra in parts.values() for requirement in extra]
parts["base"] = settings["build-system"]["requires"]
print(*sorted({*settings["project"]["dependencies"], *parts[sys.argv[1]]}), sep="\n")
