"""Real servers, as child processes on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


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
