"""The commands that keep running: `ui` and `serve`."""

from contextlib import suppress

from hang_assets.cli.options import Config, Host, Out, Port
from hang_assets.cli.printing import note
from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.workspace import open_workspace

LOOPBACK = "127.0.0.1"
UI_PORT = 3000


def ui(host: Host = LOOPBACK, port: Port = UI_PORT, out: Out = None, config: Config = None) -> None:
    """Start the Dagster UI, with the daemon that runs backfills, schedules and alerts."""
    from hang_assets.orchestration.ui import dagster_ui  # Only this command needs dagster.

    workspace = open_workspace(out, config)
    workspace.dataset()  # Refuses a store that has nothing to show.
    with suppress(KeyboardInterrupt), dagster_ui(workspace, host, port) as server:
        note(f"Dagster UI: http://{host}:{port}/ (ready in a few seconds; Ctrl-C stops it)")
        if server.wait():
            raise HangAssetsError(f"The Dagster UI stopped. If port {port} is taken, choose another with --port.")


COMMANDS = (ui,)
