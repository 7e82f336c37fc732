"""Define the `convert` and `export` commands. Their modules are imported late, since no other command needs them."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from hang_assets.cli.opening import chosen_dataset, open_store
from hang_assets.cli.options import BuildDate, Config, DatasetName, HangThreshold, MeasureName, Out, Thread, Where
from hang_assets.cli.printing import note, warn
from hang_assets.errors import UsageError
from hang_assets.queries.destination import check_destination, local_inputs, write_destination
from hang_assets.settings import CONFIG_VARIABLE, SETTINGS_FILE, DatasetSettings, validated

Format = Annotated[
    str, typer.Option("--to", parser=str.lower, metavar="FORMAT", help="folded, pprof, hprof, hprof-text or tree.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]")]

_BINARY_FORMATS = ("pprof", "hprof")


def convert(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A profiler's file. Its format is recognised.")],
    to: Format,
    measure: MeasureName = None,
    hang_threshold_ms: HangThreshold = None,
    output: Output = None,
) -> None:
    """Rewrite one profiler file, whole, in another format."""
    from hang_assets.queries.convert import convert_file

    _check_output(output, [file])
    given = {} if hang_threshold_ms is None else {"hang_threshold_ms": hang_threshold_ms}
    threshold = validated(given, DatasetSettings, "settings").hang_threshold_ms
    content, measures, losses = convert_file(file, to, measure, threshold)
    _deliver(content, to, output)
    if not measure and len(measures) > 1:
        note(f"This is {measures[0]}. With --measure, the file can also be read for: {', '.join(measures[1:])}.")
    if to != "tree":  # A tree has them in its heading.
        for loss in losses:
            warn(f"{file}: {loss}")


def export(
    to: Format,
    date: BuildDate = None,
    thread: Thread = None,
    where: Where = None,
    hotspot: Annotated[str | None, typer.Option(metavar="ID_OR_FUNCTION", help="Only this hotspot's stacks.")] = None,
    dataset: DatasetName = None,
    output: Output = None,
    out: Out = None,
    config: Config = None,
) -> None:
    """Write a day, or one hotspot of it, for another tool."""
    from hang_assets.exports import export_profile
    from hang_assets.queries.export import stored_profile

    workspace = open_store(out, config)
    _check_output(output, [*local_inputs(workspace), config or Path(os.environ.get(CONFIG_VARIABLE, SETTINGS_FILE))])
    profile = stored_profile(chosen_dataset(workspace, dataset), date, thread, hotspot, where or ())
    _deliver(export_profile(profile, to), to, output)


def _check_output(output: Path | None, inputs: list[Path]) -> None:
    if output and str(output) != "-":
        check_destination(output, inputs)


def _deliver(content: bytes, to: str, output: Path | None) -> None:
    if output and str(output) != "-":
        write_destination(output, content)
    elif to in _BINARY_FORMATS and sys.stdout.isatty():
        raise UsageError(f"{to} is binary. Give -o FILE, or redirect the output.")
    else:
        sys.stdout.buffer.write(content)
