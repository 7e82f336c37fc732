"""Run the Dagster UI with its daemon, as a child process."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import dagster as dg
import httpx
from filelock import FileLock, Timeout

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.activity import COMMAND_TAG, EXECUTING, cancel_dead_run, scope_of
from hang_assets.orchestration.local.instance import open_instance, storage_errors
from hang_assets.settings import CONFIG_VARIABLE, OUT_VARIABLE
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.run_log import record_lost_run
from hang_assets.warehouse.workspace import Workspace, open_workspace

_SECONDS_TO_STOP, _WATCH_SECONDS, _RELOAD_SECONDS = 15, 5, 300
_RELOAD = {"query": "mutation { reloadWorkspace { __typename } }"}


def run_dagster_ui(workspace: Workspace, config: Path | None, host: str, port: int) -> int:
    """Return the UI's exit status once it has stopped. Alerts link to this address, unless the settings differ."""
    address = f"http://{_reachable(host)}:{port}"
    replace(workspace, flags={"automation": {"dagster_url": address}}).remember()
    try:
        only_daemon = FileLock(workspace.store.lock_file("ui")).acquire(blocking=False)
    except Timeout:
        raise HangAssetsError(f"A Dagster UI is running on {workspace.store.root} already. Stop it first.") from None
    with only_daemon:
        _cancel_orphaned_runs(workspace)
        with _dagster_dev(workspace.store, config, host, port) as server:
            loaded = _what_definitions_hold(workspace)
            while server.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    server.wait(_WATCH_SECONDS)
                with suppress(HangAssetsError, OSError, httpx.HTTPError):
                    wanted = _what_definitions_hold(open_workspace(workspace.store.root, config, unattended=True))
                    if wanted != loaded:
                        httpx.post(
                            f"{address}/graphql", json=_RELOAD, timeout=_RELOAD_SECONDS, trust_env=False
                        ).raise_for_status()
                        loaded = wanted
            return server.returncode


def _reachable(host: str) -> str:
    """Spell the host as a URL needs it. An address that stands for every interface leads nowhere itself."""
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1" if host == "0.0.0.0" else "[::1]"
    return f"[{host}]" if ":" in host else host


def _what_definitions_hold(workspace: Workspace) -> tuple[object, ...]:
    """Return the settings whose change needs a reload. All others are read anew by each run and tick."""
    automation = workspace.settings.automation
    return workspace.settings.datasets, automation.schedule, automation.poll_seconds


def _cancel_orphaned_runs(workspace: Workspace) -> None:
    """Cancel the runs that ended with the last UI, since the sensors would wait for them for ever."""
    with storage_errors(workspace.store), open_instance(workspace.store) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=EXECUTING)):
            if COMMAND_TAG not in run.tags:
                cancel_dead_run(instance, run.run_id)
                # The sensor that starts ingestion learns only from the log that its run did not finish.
                for dataset in workspace.datasets():
                    if scope_of(run, dataset.name) == "ingestion":
                        record_lost_run(dataset.store, "ingestion", run.run_id, "it was stopped with the UI")


@contextmanager
def _dagster_dev(store: Store, config: Path | None, host: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    home = store.dagster_home
    environment = {name: value for name, value in os.environ.items() if name != CONFIG_VARIABLE}
    environment |= {"DAGSTER_HOME": str(home), OUT_VARIABLE: str(store.root), "PYTHONWARNINGS": "ignore"}
    if config:
        environment[CONFIG_VARIABLE] = str(config.resolve())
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
