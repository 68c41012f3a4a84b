"""Connections are recorded and refused. Each aims at a loopback listener that the test set up itself."""

import json
import select
import shlex
import shutil
import socket
import sys
import threading
from dataclasses import replace

import pytest

from engine_eval.host.limits import Limits
from tests.host.probe import ask, needs_kernel_layers, outcome, plugin_program

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")

PRELUDE = """
import contextlib, ctypes, os, socket, struct, subprocess, sys, threading
PORT = {port}
TO = ("127.0.0.1", PORT)
RAW = struct.pack("=H", socket.AF_INET) + struct.pack("!H4s8x", PORT, socket.inet_aton("127.0.0.1"))
libc = ctypes.CDLL(None)
udp = socket.socket(type=socket.SOCK_DGRAM)
tcp = socket.socket()

def quietly(call, *arguments):
    with contextlib.suppress(OSError):
        call(*arguments)

def message():
    global keep
    keep = ctypes.create_string_buffer(RAW, 16)
    return ctypes.create_string_buffer(struct.pack("PIPNPNi4xI4x", ctypes.addressof(keep), 16, 0, 0, 0, 0, 0, 0))
"""
IN_A_CHILD = (
    "subprocess.run([sys.executable, '-c', f'import socket; socket.socket().connect({TO})'])"
)
LATE = "import atexit, time; late = lambda: (time.sleep(0.3), quietly(tcp.connect, TO))"
IN_NODE = "require('net').connect({port}, '127.0.0.1').on('error', () => {{}})"


class Listener:
    """TCP and UDP on one loopback port."""

    def __init__(self):
        self.tcp = socket.create_server(("127.0.0.1", 0))
        self.port = self.tcp.getsockname()[1]
        self.udp = socket.socket(type=socket.SOCK_DGRAM)
        self.udp.bind(("127.0.0.1", self.port))

    def was_reached(self):
        return bool(select.select([self.tcp, self.udp], [], [], 0)[0])


@pytest.fixture
def listener():
    made = Listener()
    with made.tcp, made.udp:
        yield made


def engine(listener, at_import="pass", in_call="pass"):
    return f"{PRELUDE.format(port=listener.port)}\n{at_import}\ndef answer(request, context):\n    {in_call}\n"


def attempts(done):
    return {
        (seen.layer, seen.call, seen.destination, seen.allowed) for seen in done.watch.connections
    }


@pytest.mark.parametrize(
    ("layer", "call", "code"),
    [
        ("audit-hook", "connect", {"in_call": "quietly(tcp.connect, TO)"}),
        ("audit-hook", "connect", {"at_import": "quietly(socket.create_connection, TO)"}),
        (
            "audit-hook",
            "connect",
            {"in_call": "t = threading.Thread(target=tcp.connect, args=[TO]); t.start(); t.join()"},
        ),
        # These two come well after the engine has closed its output.
        ("audit-hook", "connect", {"at_import": f"{LATE}; atexit.register(late)"}),
        ("audit-hook", "connect", {"at_import": f"{LATE}; threading.Thread(target=late).start()"}),
        ("audit-hook", "sendto", {"in_call": "quietly(udp.sendto, b'x', TO)"}),
        ("audit-hook", "sendmsg", {"in_call": "quietly(udp.sendmsg, [b'x'], [], 0, TO)"}),
        *(
            pytest.param("seccomp", call, {"in_call": code}, marks=needs_kernel_layers)
            for call, code in [
                ("connect", "libc.connect(tcp.fileno(), RAW, 16)"),
                (
                    "connect",
                    "t = threading.Thread(target=libc.connect, args=[tcp.fileno(), RAW, 16]); t.start(); t.join()",
                ),
                ("sendto", "libc.sendto(udp.fileno(), b'x', 1, 0, RAW, 16)"),
                ("sendto", "libc.sendto(tcp.fileno(), b'x', 1, socket.MSG_FASTOPEN, RAW, 16)"),
                ("sendmsg", "libc.sendmsg(udp.fileno(), message(), 0)"),
                ("sendmmsg", "libc.sendmmsg(udp.fileno(), message(), 1, 0)"),
                ("connect", IN_A_CHILD),
            ]
        ),
    ],
)
def test_an_attempt_is_recorded_and_refused(bare, listener, layer, call, code):
    done = ask(plugin_program(bare, engine(listener, **code)))
    assert attempts(done) == {(layer, call, f"127.0.0.1:{listener.port}", False)}
    assert not listener.was_reached()
    assert outcome(done).failure is None


@needs_node
@needs_kernel_layers
def test_node_is_watched_too(shell, listener):
    reply = "require('readline').createInterface({input: process.stdin}).on('line', () => console.log('{}'))"
    (shell.site / "engine.js").write_text(f"{IN_NODE.format(port=listener.port)}; {reply}")
    done = shell.score("--engine-cmd", "node site/engine.js")
    assert (done.status, done.report["guard"]["layers"]) == (1, ["seccomp", "landlock"])
    assert done.messages("network") == [
        f"the guard's seccomp layer refused connect to 127.0.0.1:{listener.port}"
    ]
    assert not listener.was_reached()


def test_with_the_guard_off_nothing_is_recorded(bare, listener):
    program = plugin_program(
        bare,
        engine(
            listener, in_call="quietly(tcp.connect, TO); quietly(socket.gethostbyname, 'localhost')"
        ),
    )
    assert attempts(ask(program)) == {
        ("audit-hook", "connect", f"127.0.0.1:{listener.port}", False),
        ("audit-hook", "gethostbyname", "localhost", False),
    }
    assert not listener.was_reached()
    assert attempts(ask(replace(program, access=None))) == set()
    assert listener.was_reached()


@needs_kernel_layers
@pytest.mark.parametrize("through", ["path", "link"])
@pytest.mark.parametrize(
    "how", ["quietly(own.connect, path)", "libc.connect(own.fileno(), raw, len(raw))"]
)
def test_a_unix_socket_outside_scratch_is_refused(bare, tmp_path_factory, through, how):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)
        server.listen()
        setup = f"path = {path!r}" + (
            "; os.symlink(path, 'link'); path = 'link'" if through == "link" else ""
        )
        setup += "; own = socket.socket(socket.AF_UNIX); raw = struct.pack('=H', socket.AF_UNIX) + path.encode()"
        done = ask(
            plugin_program(
                bare, f"{PRELUDE.format(port=0)}\n{setup}\ndef answer(request, context):\n    {how}"
            )
        )
        assert [(seen.destination[:5], seen.allowed) for seen in done.watch.connections] == [
            ("unix:", False)
        ]
        assert not select.select([server], [], [], 0)[0]


@needs_kernel_layers
def test_listening_is_refused_and_io_uring_is_absent(bare, listener):
    code = "tcp.bind(('127.0.0.1', 0)); quietly(tcp.listen); "
    code += "assert libc.syscall(425, 1, ctypes.create_string_buffer(120)) < 0"
    done = ask(plugin_program(bare, engine(listener, in_call=code)))
    assert attempts(done) == {("seccomp", "listen", "the network", False)}
    assert outcome(done).failure is None


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_allowed_server_is_reached_and_listed(shell, listener, host):
    def serve():
        for _ in range(3):
            with listener.tcp.accept()[0] as client:
                client.sendall(b"hello")

    threading.Thread(target=serve, daemon=True).start()
    shell.engine(
        engine(
            listener,
            at_import=f"assert socket.create_connection(({host!r}, PORT)).recv(5) == b'hello'",
        )
    )
    done = shell.score("--engine=real", f"--allow-connect={host}:{listener.port}")
    assert (done.status, done.report["guard"]["offline"]) == (0, False)
    assert f"Allowed a connection to 127.0.0.1:{listener.port}" in done.stdout
    assert done.stdout.endswith("the run was not offline\n")


def test_allowing_one_port_allows_no_other(bare, listener):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        limits = Limits(allow_connect=(other.getsockname(),))
        done = ask(
            plugin_program(bare, engine(listener, in_call="quietly(tcp.connect, TO)"), limits)
        )
    assert [seen.allowed for seen in done.watch.connections] == [False]
    assert not listener.was_reached()


def test_an_honest_engine_fires_nothing(bare):
    source = """
        import asyncio, getpass, multiprocessing, os, pathlib, sqlite3, subprocess, tempfile, uuid
        from concurrent.futures import ProcessPoolExecutor
        import numpy

        async def answer(request, context):
            await asyncio.to_thread(getpass.getuser)
            await asyncio.sleep(0.05)
            server = await asyncio.start_unix_server(lambda _, writer: writer.close(), context.scratch / "s")
            await asyncio.open_unix_connection(context.scratch / "s")
            server.close()
            for method in multiprocessing.get_all_start_methods():
                with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
                    assert pool.submit(abs, -2).result() == 2
            with multiprocessing.Manager() as manager:
                assert manager.list([1])[0] == 1
            with tempfile.TemporaryDirectory() as folder:
                sqlite3.connect(os.path.join(folder, "own.db")).execute("CREATE TABLE t (x)")
            pathlib.Path("~/.cache").expanduser().mkdir()
            subprocess.run(["ls", "-l", context.profile.path], check=True, stdout=subprocess.DEVNULL)
            return {"run": {"sum": float(numpy.linalg.norm([3, 4])), "id": str(uuid.uuid4())}}
    """
    done = ask(plugin_program(bare, source))
    assert (outcome(done).failure, attempts(done)) == (None, set()), done.log
    assert outcome(done).reply.data["run"]["sum"] == 5


# Makes the kernel say that it has neither seccomp nor Landlock, then runs the command that follows.
OLD_KERNEL = """
import ctypes, os, platform, struct, sys
def step(code, k, yes=0, no=0): return struct.pack("HBBI", code, yes, no, k)
seccomp = {"x86_64": 317, "aarch64": 277}[platform.machine()]
steps = step(0x20, 0) + step(0x15, seccomp, 2) + step(0x15, 444, 1) + step(6, 0x7FFF0000) + step(6, 0x50000 | 38)
steps = ctypes.create_string_buffer(steps)
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == libc.prctl(22, 2, struct.pack("HP", 5, ctypes.addressof(steps)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
SAYS_NOTHING = [sys.executable, "-c", "import sys\nfor _ in sys.stdin: print('{}', flush=True)"]


@needs_kernel_layers
@pytest.mark.parametrize(
    ("by_command", "layers", "network"),
    [(False, ["audit-hook"], "passed"), (True, [], "not checked")],
)
def test_without_the_kernel_layers_the_run_goes_on_and_says_so(shell, by_command, layers, network):
    shell.program = [sys.executable, "-c", OLD_KERNEL, *shell.program]
    done = shell.score(*(["--engine-cmd", shlex.join(SAYS_NOTHING)] if by_command else []))
    assert (done.status, done.report["guard"]["layers"]) == (0, layers)
    assert done.report["guard"]["network"] == done.report["gate"]["clauses"]["network"] == network
    for told in (done.stdout, json.dumps(done.report), (shell.out / "report.md").read_text()):
        assert "seccomp is unavailable" in told and "could have read the answers" in told
