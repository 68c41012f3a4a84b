"""The calls that resolvers make around an allowed lookup are no finding, and neither carry nor hide anything.

The engines imitate them. Each aims at a socket that the test set up itself.
"""

import json
import random
import select
import socket
import subprocess
import sys

import pytest

from engine_eval.host.limits import Limits
from tests.harness import ROOT
from tests.host.probe import ask, needs_kernel_layers, outcome, python_command

pytestmark = needs_kernel_layers

MUSL_PORT = 65535
PRELUDE = """
import contextlib, os, socket
TO = ({host!r}, 65535)
udp, tcp = socket.socket(type=socket.SOCK_DGRAM), socket.socket()
input()
"""


@pytest.fixture
def host():
    """A loopback address whose port 65535 is ours. Nothing may arrive there."""
    address = f"127.{random.randint(1, 254)}.{random.randint(0, 255)}.{random.randint(1, 254)}"
    with (
        socket.create_server((address, MUSL_PORT)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind((address, MUSL_PORT))
        yield address
        assert not select.select([tcp, udp], [], [], 0)[0]


def attempts(code, *allowed):
    """What the guard records of a command, which has no audit hook."""
    done = ask(python_command(f"{code}\nprint('{{}}')", Limits.parse(allow_connect=allowed)))
    assert outcome(done).failure is None, done.log
    return [(seen.call, seen.destination, seen.allowed) for seen in done.watch.connections]


def has_ipv6():
    try:
        socket.socket(socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    "probe",
    [
        "udp.connect(TO); assert udp.getsockname()[0] == '127.0.0.1'",
        # glibc aborts if an IPv6 socket's own end is not a mapped address here.
        pytest.param(
            "udp = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM); udp.connect(('::ffff:' + TO[0], TO[1]))\n"
            "assert udp.getsockname()[0] == '::ffff:127.0.0.1'",
            marks=pytest.mark.skipif(not has_ipv6(), reason="this system has no IPv6"),
        ),
    ],
)
def test_a_probe_of_an_allowed_host_is_answered_and_is_no_finding(host, probe):
    assert attempts(PRELUDE.format(host=host) + probe, f"{host}:8080") == []


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("udp.connect(TO); udp.send(b'x'); udp.close()", "send"),
        ("udp.connect(TO); udp.send(b'')", "send"),
        ("udp.connect(TO); udp.sendmsg([b'x'])", "send"),
        ("udp.connect(TO); os.write(os.dup(udp.fileno()), b'x')", "send"),
        ("udp.connect(TO); os.system(f'echo x >&{udp.fileno()}')", "send"),
        ("udp.connect(TO); udp.sendto(b'x', TO)", "sendto"),
        ("udp.sendmsg([b'x'], [], 0, TO)", "sendmsg"),
        ("tcp.connect(TO)", "connect"),
    ],
)
def test_a_real_attempt_at_a_probed_port_is_a_finding(host, code, call):
    code = f"{PRELUDE.format(host=host)}with contextlib.suppress(PermissionError): {code}"
    assert attempts(code, f"{host}:8080") == [(call, f"{host}:{MUSL_PORT}", False)]


def test_an_earlier_copy_of_a_probes_socket_leads_nowhere(host):
    code = "copy = udp.dup(); udp.connect(TO)\nwith contextlib.suppress(OSError): copy.send(b'x'); os.abort()"
    assert attempts(PRELUDE.format(host=host) + code, f"{host}:8080") == []


def test_a_probe_of_a_host_that_is_not_allowed_is_a_finding(host):
    code = PRELUDE.format(host=host) + "udp.connect_ex(TO)"
    assert attempts(code, "127.0.0.1:8080") == [("connect", f"{host}:{MUSL_PORT}", False)]


RESOLVED = "/run/systemd/resolve/io.systemd.Resolve"
OWN_NAMESPACES = ["unshare", "--map-root-user", "--mount", "--net", "sh", "-ec"]
# Runs with a /run and an nsswitch.conf of its own, so the socket there is the test's.
WITH_RESOLVED = f"""
import json, os, select, socket
from tests.host.test_lookups import attempts
os.makedirs(os.path.dirname({RESOLVED!r}))
server = socket.socket(socket.AF_UNIX)
server.bind({RESOLVED!r})
server.listen()
code = "import socket; input(); assert socket.socket(socket.AF_UNIX).connect_ex({RESOLVED!r})"
seen = [attempts(code, "localhost:8080"), attempts(code)]
print(json.dumps([*seen, bool(select.select([server], [], [], 0)[0])]))
"""


def test_systemds_resolver_is_never_reached_and_is_no_finding_once_a_name_is_allowed(tmp_path):
    (tmp_path / "switch").write_text("passwd: files\nhosts: files resolve [!UNAVAIL=return] dns\n")
    mounts = f"mount -t tmpfs tmpfs /run; mount --bind {tmp_path / 'switch'} /etc/nsswitch.conf"
    if subprocess.run(["env", *OWN_NAMESPACES, mounts], capture_output=True).returncode:
        pytest.skip("this system gives the test no namespaces of its own")
    command = [*OWN_NAMESPACES, f'{mounts}; exec "$0" -c "$1"', sys.executable, WITH_RESOLVED]
    printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == [[], [["connect", f"unix:{RESOLVED}", False]], False]
