"""`pip install` for the Python that runs this file, done by uv where uv can be told all that pip has been told.

uv needs a fraction of pip's time, but it reads none of pip's settings. So they are handed over here, and pip does the
work itself if there is one that cannot be.

With no arguments, it installs the project's dependencies and those of every extra.
"""

import ast
import os
import subprocess
import sys
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

PIP = [sys.executable, "-m", "pip"]
# Each of pip's settings, and the variable that says the same to uv.
VARIABLES = {
    "cert": "SSL_CERT_FILE",
    "constraint": "UV_CONSTRAINT",
    "default-timeout": "UV_HTTP_TIMEOUT",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "index-url": "UV_INDEX_URL",
    "timeout": "UV_HTTP_TIMEOUT",
    "trusted-host": "UV_INSECURE_HOST",
}
# These have no bearing on what is installed, or from where.
HARMLESS = {
    "break-system-packages",
    "cache-dir",
    "disable-pip-version-check",
    "no-cache-dir",
    "no-input",
    "progress-bar",
    "require-virtualenv",
    "retries",
    "root-user-action",
}


@cache
def pip_settings():
    """What `pip install` would obey, from its files and its variables."""
    listed = subprocess.check_output([*PIP, "config", "list"], text=True)
    rows = [line.split("=", 1) for line in listed.splitlines()]
    return {
        name.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # A later one overrules an earlier one.
        for name, value in rows
        if name.startswith(section)
    }


def uv_variables(settings):
    """The variables under which uv looks where pip would, or None if there are none."""
    if settings.keys() - VARIABLES.keys() - HARMLESS:
        return None
    # Like pip, take the best version from any index.
    variables = {"UV_NO_CONFIG": "1", "UV_INDEX_STRATEGY": "unsafe-best-match"}
    for name, value in settings.items():
        if name in VARIABLES and value:
            variables[VARIABLES[name]] = ("," if name == "find-links" else " ").join(value.split())
    return variables


def install(arguments, python=sys.executable):
    """Installs into the environment of `python`, with no bytecode, and returns the exit status."""
    quietly = ["install", "--quiet", "--no-compile"]
    variables = uv_variables(pip_settings())
    if variables and (find_spec("uv") or subprocess.call([*PIP, *quietly, "uv"]) == 0):
        uv = [sys.executable, "-m", "uv", "pip", *quietly, "--python", python]
        if subprocess.call([*uv, *arguments], env=os.environ | variables) == 0:
            return 0
        print("uv failed, so pip is tried instead.", file=sys.stderr)
    return subprocess.call([*PIP, "--python", python, *quietly, *arguments])


def every_dependency():
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    return sorted(set(project["dependencies"]).union(*project["optional-dependencies"].values()))


if __name__ == "__main__":
    sys.exit(install(sys.argv[1:] or every_dependency()))
