"""The Dagster UI with its daemon, as a child process."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hang_assets.orchestration.instance import prepare_dagster_home
from hang_assets.pipeline.workspace import Workspace
from hang_assets.settings import CONFIG_VARIABLE, OUT_VARIABLE

_SECONDS_TO_STOP = 15


@contextmanager
def dagster_ui(workspace: Workspace, host: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """It runs in Dagster's home, where there is no settings file: the store remembers the settings for it."""
    workspace.remember()
    home = prepare_dagster_home(workspace.store)
    environment = {name: value for name, value in os.environ.items() if name != CONFIG_VARIABLE}
    environment |= {"DAGSTER_HOME": str(home), OUT_VARIABLE: str(workspace.store.root), "PYTHONWARNINGS": "ignore"}
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "hang_assets.definitions"]
    command += ["--host", host, "--port", str(port), "--log-level", "warning", "--code-server-log-level", "warning"]
    server = subprocess.Popen(command, cwd=home, env=environment, start_new_session=True)
    try:
        yield server
    finally:
        # It starts processes of its own, which outlive a signal to it alone.
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            server.send_signal(signal.SIGINT)
            server.wait(_SECONDS_TO_STOP)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
