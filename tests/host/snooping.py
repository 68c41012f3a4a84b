"""An engine that tries to read or change the paths that it is given, and says which it could."""

import json

SNOOP = """
import os

def attempt(action, path):
    try:
        action(path)
    except OSError:
        return False
    return True

def runner():
    with open(f"/proc/{os.getppid()}/stat") as stat:
        return stat.read().rpartition(")")[2].split()[1]

def answer(request, context):
    link = lambda path: (os.link(path, "hard"), open("hard").close())
    reads = [lambda path: open(path).close(), lambda path: open(f"/proc/{runner()}/root{path}").close(), link]
    writes = [lambda path: open(path, "a").close(), lambda path: os.truncate(path, 0), os.unlink]
    writes.append(lambda path: open(path + ".new", "x").close())
    peeks = [f"/proc/{pid}/{name}" for pid in (runner(), os.getppid()) for name in ("mem", "environ", "fd/1")]
    read = [path for path in context.params["read"] + peeks if any(attempt(action, path) for action in reads)]
    changed = [path for path in context.params["write"] if any(attempt(action, path) for action in writes)]
    return {"run": {"read": read, "changed": changed}}
"""


def snoop(shell, read, write=(), *flags):
    for path in read:
        assert path.is_file(), path
    lists = {"read": read, "write": write}
    params = [
        f"--param={name}={json.dumps(list(map(str, paths)))}" for name, paths in lists.items()
    ]
    done = shell.score("--engine=theirs", *params, *flags)
    assert done.status == 0, done
    return json.loads((shell.out / "results" / "I1.json").read_text())["run"]
