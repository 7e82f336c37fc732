"""`hang-assets ui` as a process, and waiting for what its daemon does."""

import os
import subprocess
import time
from contextlib import contextmanager

from tests.support.servers import free_ports, listens
from tests.support.stores import COMMAND

PATIENCE_SECONDS = 400


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.5)
    return outcome


@contextmanager
def running_ui(folder, **environment):
    """Yields its address. It reads `hang-assets.toml` in the folder, and leaves its output in `ui.log`."""
    (port,) = free_ports(1)

    def listening():
        assert process.poll() is None, (folder / "ui.log").read_text()
        return listens(port)

    with (folder / "ui.log").open("w") as log:
        arguments = [*COMMAND, "ui", "--port", str(port)]
        process = subprocess.Popen(arguments, cwd=folder, env=os.environ | environment, stdout=log, stderr=log)
        try:
            wait_for(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait()
