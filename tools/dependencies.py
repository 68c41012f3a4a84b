"""Prints the project's dependencies and those of every extra, one to a line. `make setup` installs them."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
print(
    *sorted(set(project["dependencies"]).union(*project["optional-dependencies"].values())),
    sep="\n",
)
