"""A PostgreSQL server of the tests' own, with pgvector, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def postgres():
    """The server's address. `initdb` must be on the PATH, as conda-forge's postgresql and pgvector put it."""
    if not (initdb := shutil.which("initdb")):
        pytest.skip("PostgreSQL is not installed")
    programs = Path(initdb).resolve().parent
    if not any(programs.parent.glob("share/**/vector.control")):
        pytest.skip("pgvector is not installed")
    # It refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            argv = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(argv, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call(
            "initdb",
            "--auth=trust",
            "--username=tests",
            "--no-sync",
            "--encoding=UTF8",
            "--locale=C",
        )
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        call("pg_ctl", "start", "--log=log", f"--options=-F -h 127.0.0.1 -p {port} -k ''")
        try:
            yield f"postgresql+psycopg://tests@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
