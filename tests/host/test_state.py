"""A pass leaves nothing in the kernel for the next, and changes no process but its own."""

import ctypes
import math
import os
import platform
import random
import resource
import subprocess
import sys
from contextlib import suppress

from engine_eval.common.temporary import private_folder
from engine_eval.host.process import GuardedProcess
from engine_eval.host.spawn import Place
from engine_eval.host.system import System, SystemOptions
from engine_eval.host.watch import Watch
from tests.host.probe import ask, needs_kernel_layers, outcome, python_command

pytestmark = needs_kernel_layers

# By name: the call's number on x86-64, and on other machines.
_NUMBERS = {
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "ioprio_set": (251, 30),
    "sched_setattr": (314, 274),
    "setxattrat": (463, 463),
}
PRELUDE = f"""
import ctypes, errno, json, os, resource, shutil, struct, subprocess, sys, threading
libc = ctypes.CDLL(None, use_errno=True)
NUMBERS = { {name: numbers[platform.machine() != "x86_64"] for name, numbers in _NUMBERS.items()} }

def call(name, *arguments):
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if libc.syscall(NUMBERS[name], *wide) < 0:
        raise OSError(ctypes.get_errno(), name)

def tried(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        return error.errno
    return 0

input()
"""
CHANGES = """
def changes(pid):
    return [
        tried(resource.prlimit, pid, resource.RLIMIT_NOFILE, (77, 77)),
        tried(os.setpriority, os.PRIO_PROCESS, pid, 19),
        tried(os.sched_setaffinity, pid, [min(os.sched_getaffinity(0))]),
        tried(os.sched_setscheduler, pid, os.SCHED_BATCH, os.sched_param(0)),
        tried(os.sched_setparam, pid, os.sched_param(0)),
        tried(call, "sched_setattr", pid, struct.pack("IIQiI24x", 48, os.SCHED_BATCH, 0, 19, 0), 0),
        tried(call, "ioprio_set", 1, pid, 3 << 13),
    ]

def group_changes(group):
    return [tried(os.setpriority, os.PRIO_PGRP, group, 19), tried(call, "ioprio_set", 2, group, 3 << 13)]
"""
EPERM, ENOSYS, ENOTSUP = 1, 38, 95


def run(code):
    """One pass of a command. Returns what it left in `found`, and the guard's watch."""
    source = f"{PRELUDE}{code}\nprint(json.dumps({{'run': {{'found': found}}}}))"
    done = ask(python_command(source))
    assert outcome(done).failure is None, done.log
    return outcome(done).reply.data["run"]["found"], done.watch


def test_no_extended_attribute_can_be_set_or_removed(tmp_path):
    (outside := tmp_path / "outside").write_text("")
    found, _ = run(f"""
own = os.open(os.environ["TMPDIR"] + "/own", os.O_CREAT | os.O_RDWR)
found, value = [], ctypes.create_string_buffer(1)
for target in ({str(outside)!r}, os.environ["ENGINE_EVAL_PROFILE"], own):
    for follow in {{True, target is own}}:
        found.append(tried(lambda: os.setxattr(target, "user.note", b"1", follow_symlinks=follow)))
        found.append(tried(lambda: os.removexattr(target, "user.note", follow_symlinks=follow)))
arguments = struct.pack("QII", ctypes.addressof(value), 1, 0)
found.append(tried(call, "setxattrat", -100, {bytes(outside)!r}, 0, b"user.note", arguments, 16))
""")
    assert found == [ENOTSUP] * 11
    assert "user.note" not in os.listxattr(outside)


def test_a_file_with_attributes_can_still_be_copied(tmp_path):
    (source := tmp_path / "model.bin").write_text("weights")
    source.chmod(0o640)
    with suppress(OSError):
        os.setxattr(source, "user.origin", b"1")
    code = f"""
import os, shutil, subprocess
input()
os.chdir(os.environ["TMPDIR"])
os.mkdir("one")
shutil.copy2({str(source)!r}, "one/python")
subprocess.run(["cp", "-a", {str(source)!r}, "one/cp"], check=True)
subprocess.run(["cp", "-a", "one", "two"], check=True)
shutil.copytree("two", "three")
assert [os.stat(f"three/{{name}}").st_mode & 0o777 for name in ("python", "cp")] == [0o640] * 2
print("{{}}")
"""
    system = System("engine", SystemOptions(command=[sys.executable, "-c", code]), default="")
    done = ask(system.program([], also_read=[source]))
    assert (outcome(done).failure, done.log) == (None, "")


def test_there_are_no_keyrings():
    found, _ = run("""
own = -2
found = [
    tried(call, "add_key", b"user", b"note", b"1", 1, own),
    tried(call, "request_key", b"user", b"note", 0, 0),
    tried(call, "keyctl", 0, own, 1),
]""")
    assert found == [ENOSYS] * 3


def test_ipc_objects_work_within_a_pass_and_are_gone_in_the_next():
    key, libc = random.randint(2**20, 2**30), ctypes.CDLL(None)
    code = f"""
get = lambda flags: [libc.shmget({key}, 8, flags), libc.semget({key}, 1, flags), libc.msgget({key}, flags)]
found = {{"old": [each >= 0 for each in get(0)], "new": [each >= 0 for each in get(0o1600)]}}
libc.mq_open(b"/{key}", os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600, None)
found["old"].append(ctypes.get_errno() == errno.EEXIST)
"""
    try:
        (_, watch), (second, _) = run(code), run(code)
    finally:
        libc.shmctl(libc.shmget(key, 8, 0), 0, None)
        libc.semctl(libc.semget(key, 1, 0), 0, 0)
        libc.msgctl(libc.msgget(key, 0), 0, None)
        libc.mq_unlink(f"/{key}".encode())
    assert second["new"] == [True] * 3
    if subprocess.run(
        ["env", "unshare", *["--map-root-user"] * (os.geteuid() != 0), "--ipc", "true"]
    ).returncode:
        assert "System V" in list(watch.not_seen())[-1]
    else:
        assert (second["old"], watch.private_ipc) == ([False] * 4, True)


def test_shared_ipc_is_admitted():
    watch = Watch(
        layers=["seccomp", "landlock"], landlock_abi=6, private_shm=True, private_ipc=False
    )
    assert "System V" in list(watch.not_seen())[-1]


def test_another_process_cannot_be_changed():
    def settings(pid):
        limit, priority = (
            resource.prlimit(pid, resource.RLIMIT_NOFILE),
            os.getpriority(os.PRIO_PROCESS, pid),
        )
        return limit, priority, os.sched_getaffinity(pid), os.sched_getscheduler(pid)

    # It is guarded as the next pass's worker is, so it has no more rights than the engine.
    waiting = python_command("input()")
    with private_folder() as folder, GuardedProcess(waiting, Place(folder), {}) as other:
        while other.watch.pid is None:
            other.pump(math.inf)
        pid = other.watch.pid
        before = settings(pid)
        found, _ = run(
            f"{CHANGES}found = changes({pid}) + group_changes({pid}) + changes(os.getppid())"
        )
        assert found == [EPERM] * 16
        assert settings(pid) == before


def test_its_own_threads_and_children_can_be_changed():
    found, _ = run(f"""{CHANGES}
child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0)
found = changes(child.pid) + group_changes(child.pid)
thread = threading.Thread(target=lambda: found.extend(changes(threading.get_native_id())))
thread.start()
thread.join()
found += changes(os.getpid()) + changes(0) + group_changes(0)
""")
    assert found == [0] * 32
