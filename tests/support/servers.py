"""Real servers, as child processes on loopback."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"


def _own_ports():
    """The system hands out ports above these to anyone at any moment, and each xdist worker has a share to itself."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(12_000 + worker, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
    return itertools.islice(itertools.cycle(ports), os.getpid() * 97 % len(ports), None)


_PORTS = _own_ports()


def _is_free(port):
    with suppress(OSError), socket.socket() as probe:
        probe.bind((LOOPBACK, port))
        return True
    return False


def free_ports(count):
    """Return ports that stay free until a test's own server takes them."""
    return list(itertools.islice(filter(_is_free, _PORTS), count))


def program(name):
    """Debian keeps Postgres's server programs off the PATH."""
    folders = [Path(sys.executable).parent, os.environ["PATH"], *Path("/usr/lib/postgresql").glob("*/bin")]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    assert path, f"{name} is not on the PATH; .ci/run shows how to install it"
    return path


def wait_for(condition, what, seconds=120, pause=0.25):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def serving(command, log, port=None, stop=signal.SIGKILL, seconds=120, **options):
    """Run a server in a process group of its own, and wait until it listens on `port`."""
    command = [program(command[0]), *map(str, command[1:])]
    with log.open("ab") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        if port:
            wait_for(lambda: listens(port) or server.poll() is not None, f"{command[0]}; see {log}", seconds)
            assert server.poll() is None, log.read_text()
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, stop)
        server.wait()
