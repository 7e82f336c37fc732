"""List the commands, and turn their errors into exit statuses."""

import signal
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hang_assets.cli.printing import complain, show_log
from hang_assets.cli.tuning import tune_process
from hang_assets.errors import HangAssetsError, UsageError

COMMANDS = {
    "run": "running",
    "demo": "serving",
    "serve": "serving",
    "ui": "serving",
    "collect": "collecting",
    "status": "status",
    "top": "top",
    "findings": "findings",
    "verdict": "verdict",
    "diff": "diffing",
    "convert": "converting",
    "export": "converting",
    "forget": "forgetting",
}
"""Each command is the function of its name, in this module of `commands/`."""


class _Commands(Mapping[str, Any]):
    """A command's module is imported when it is asked for, since all of them take longer than a query does."""

    def __getitem__(self, name: str) -> Any:
        return _command(COMMANDS[name], name)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class _Group(TyperGroup):
    def __init__(self, **attributes: Any) -> None:
        attributes["commands"] = _Commands()
        super().__init__(**attributes)


@cache
def _command(module: str, name: str) -> Any:
    alone = typer.Typer(add_completion=False, rich_markup_mode=None)
    alone.command()(getattr(import_module(f"hang_assets.cli.commands.{module}"), name))
    return typer.main.get_command(alone)


app = typer.Typer(
    cls=_Group, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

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
