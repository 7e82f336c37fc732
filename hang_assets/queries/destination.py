"""Check that a file which a command writes for the user replaces nothing that we read or keep."""

from collections.abc import Iterable
from pathlib import Path

from hang_assets.errors import UsageError
from hang_assets.settings import LOCATION_KEYS, is_url, names_a_file
from hang_assets.storage.atomic import replace_file
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import Workspace


def check_destination(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, or is inside one or inside any store, whatever links lead there."""
    target = output.resolve()
    for source in filter(Path.exists, inputs):
        if target.exists() and target.samefile(source):
            raise UsageError(f"{output} is the input itself, and writing it would lose the input. Name another file.")
        if any(folder.exists() and folder.samefile(source) for folder in target.parents):
            raise UsageError(f"{output} is in {source}, where it would be taken for input. Name a file outside it.")
    for store in map(Store, target.parents):
        own_folders = (store.warehouse, store.site, store.symbol_cache, store.dagster_home)
        if store.format_file.exists() and any(map(target.is_relative_to, own_folders)):
            raise UsageError(f"{output} is among the files of the store {store.root}. Name a file outside them.")
    if target.is_dir():
        raise UsageError(f"{output} is a folder. Name a file.")


def write_destination(output: Path, content: bytes) -> None:
    if output.exists() and not output.is_file():
        output.write_bytes(content)  # A device or a pipe cannot be replaced.
    else:
        replace_file(output.resolve(), content)


def local_inputs(workspace: Workspace) -> list[Path]:
    """List the files and folders that any dataset of the store reads."""
    places: list[str] = []
    for settings in workspace.settings.datasets.values():
        places += [place for key in LOCATION_KEYS for place in getattr(settings, key)]
        if settings.rules and names_a_file(settings.rules):
            places.append(settings.rules)
        if settings.components:
            places.append(settings.components)
    return [Path(place) for place in places if not is_url(place)]
