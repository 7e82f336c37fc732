"""The Dagster UI with its daemon, as a child process."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
from filelock import FileLock, Timeout

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.activity import COMMAND_TAG, EXECUTING, cancel_dead_run
from hang_assets.orchestration.local.instance import open_instance, storage_errors
from hang_assets.settings import CONFIG_VARIABLE, OUT_VARIABLE
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import Workspace

_SECONDS_TO_STOP = 15


@contextmanager
def dagster_ui(workspace: Workspace, host: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """It runs in Dagster's home, where there is no settings file: the store remembers the settings for it."""
    workspace.remember()
    try:
        only_daemon = FileLock(workspace.store.lock_file("ui")).acquire(blocking=False)
    except Timeout:
        raise HangAssetsError(f"A Dagster UI is running on {workspace.store.root} already. Stop it first.") from None
    with only_daemon:
        _cancel_orphaned_runs(workspace.store)
        with _dagster_dev(workspace.store, host, port) as server:
            yield server


def _cancel_orphaned_runs(store: Store) -> None:
    """The last UI's runs ended with it, and the sensors would wait for them for ever."""
    with storage_errors(store), open_instance(store) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=EXECUTING)):
            if COMMAND_TAG not in run.tags:
                cancel_dead_run(instance, run.run_id)


@contextmanager
def _dagster_dev(store: Store, host: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    home = store.dagster_home
    environment = {name: value for name, value in os.environ.items() if name != CONFIG_VARIABLE}
    environment |= {"DAGSTER_HOME": str(home), OUT_VARIABLE: str(store.root), "PYTHONWARNINGS": "ignore"}
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "hang_assets.definitions"]
    command += ["--host", host, "--port", str(port), "--log-level", "warning", "--code-server-log-level", "warning"]
    # A background job ignores SIGINT. Its child would too, and could then only be killed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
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
