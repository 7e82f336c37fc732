"""Define the commands that keep running: `demo`, `serve` and `ui`."""

import threading
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hang_assets.cli.commands.running import run_and_report
from hang_assets.cli.opening import open_store
from hang_assets.cli.options import Config, Host, Out, Port
from hang_assets.cli.printing import note
from hang_assets.cli.progress import progress_bars
from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.rollups.dashboard_site import published_site
from hang_assets.settings import SETTINGS_FILE
from hang_assets.warehouse.workspace import Workspace, settings_path

LOOPBACK = "127.0.0.1"
SITE_PORT = 8000
UI_PORT = 3000


def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where it all goes.  [default: hang-demo]")] = None,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Stop once everything is built.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="NUMBER", help="The dashboard's port.")] = SITE_PORT,
    ui_port: Annotated[int, typer.Option(min=1, max=65535, metavar="NUMBER", help="The Dagster UI's port.")] = UI_PORT,
) -> None:
    """Build sample data, and serve it.

    Makes pings, heap profiles and hang reports, builds them, then serves the dashboard and the Dagster UI.
    """
    from hang_assets.demo.workspace import demo_workspace  # It would slow every other command's start.

    with progress_bars() as progress:
        workspace = demo_workspace(out, progress)
    run_and_report(workspace, [dataset.name for dataset in workspace.datasets()], None, force=False)
    if no_serve:
        note(f"See it with: {workspace.command('serve')}")
        return
    with _serving(workspace, workspace.store.demo_samples / SETTINGS_FILE, LOOPBACK, port) as address:
        note(f"Dashboard:  {address}")
        _run_ui(workspace, None, LOOPBACK, ui_port, "--ui-port")


def serve(host: Host = LOOPBACK, port: Port = SITE_PORT, out: Out = None, config: Config = None) -> None:
    """Serve the dashboard."""
    with suppress(KeyboardInterrupt), _serving(open_store(out, config), config, host, port) as address:
        note(f"Dashboard: {address} (Ctrl-C stops it)")
        threading.Event().wait()


def ui(host: Host = LOOPBACK, port: Port = UI_PORT, out: Out = None, config: Config = None) -> None:
    """Start the Dagster UI and its daemon.

    The daemon runs backfills, schedules and alerts.
    """
    workspace = open_store(out, config)
    if not workspace.store.format_file.exists():
        workspace.dataset()  # Refuses a folder with nothing to show. A collector's store may still be empty.
    _run_ui(workspace, settings_path(config), host, port, "--port")


def _serving(workspace: Workspace, config: Path | None, host: str, port: int) -> AbstractContextManager[str]:
    from hang_assets.dashboard.server import serving
    from hang_assets.queries.site_answers import answer_with_current_settings

    return serving(published_site(workspace), host, port, partial(answer_with_current_settings, workspace, config))


def _run_ui(workspace: Workspace, config: Path | None, host: str, port: int, port_flag: str) -> None:
    from hang_assets.orchestration.local.ui import run_dagster_ui

    note(f"Dagster UI: http://{host}:{port}/ (ready in a few seconds; Ctrl-C stops it)")
    with suppress(KeyboardInterrupt):
        if run_dagster_ui(workspace, config, host, port):
            raise HangAssetsError(f"The Dagster UI stopped. If port {port} is taken, choose another with {port_flag}.")
