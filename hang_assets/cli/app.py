"""List the commands, and turn their errors into exit statuses."""

import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from hang_assets.cli.commands import (
    collecting,
    converting,
    diffing,
    findings,
    forgetting,
    running,
    serving,
    status,
    top,
)
from hang_assets.cli.printing import complain, show_log
from hang_assets.cli.tuning import tune_process
from hang_assets.errors import HangAssetsError, UsageError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    running.run,
    serving.demo,
    serving.serve,
    serving.ui,
    collecting.collect,
    status.status,
    top.top,
    findings.findings,
    findings.verdict,
    diffing.diff,
    converting.convert,
    converting.export,
    forgetting.forget,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hang-assets {version('hang-assets')}")
        raise typer.Exit


@app.callback()
def _options(
    show_version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version and stop.")
    ] = False,
) -> None:
    """Turn stack samples from the field into a short list of what got slower."""


def main() -> None:
    tune_process()
    # Servers that we started must be stopped, as they are on Ctrl-C.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    show_log()
    try:
        app(prog_name="hang-assets")
    except (HangAssetsError, OSError) as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
