"""Runs the command in a fork of a process that has its imports done, which halves the time of a short one.

The tests of the installed package, of interrupts and of start-up run it as a program of its own.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.warm_imports"])


def start(arguments, env, cwd, streams=()):
    """`streams` names the files for its standard output and error."""
    process = _SERVER.Process(target=_main, args=(list(map(str, arguments)), env, cwd, streams))
    process.start()
    return process


def run(arguments, env, cwd):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        process = start(arguments, env, cwd, streams)
        process.join(300)
        if process.is_alive():
            process.kill()
            raise TimeoutError(arguments)
        return subprocess.CompletedProcess(
            arguments, process.exitcode, *(path.read_text() for path in streams)
        )


def _main(arguments, env, cwd, streams):
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.path[:0] = map(os.path.abspath, env["PYTHONPATH"].split(os.pathsep))
    cli = import_module("engine_eval.cli")
    sys.argv = [cli.__file__, *arguments]
    cli.main()
