"""What `run`'s flags ask for, checked before anything is written or remembered."""

from pathlib import Path
from typing import Any

from hang_assets.errors import UsageError
from hang_assets.settings import DEFAULT_DATASET, LOCATION_KEYS, anchored, is_url
from hang_assets.sources.bigquery import require_client
from hang_assets.storage.locations import require_place
from hang_assets.warehouse.workspace import Dataset, Workspace, open_workspace


def requested_workspace(
    out: Path | None, config: Path | None, workers: int | None, dataset: str | None, flags: dict[str, Any]
) -> tuple[Workspace, list[str]]:
    """The workspace with the flags applied to one dataset, and the datasets to run: all, if no flag picks one."""
    workspace = open_workspace(out, config, workers=workers)
    if "profiles" in flags and not dataset:
        raise UsageError("--profiles needs --dataset NAME, since each kind of profile has a history of its own.")
    if flags:
        names_source = flags.keys() & {"pings", "daily_files"} or not workspace.settings.datasets
        dataset = dataset or (DEFAULT_DATASET if names_source else workspace.dataset().name)
        flags = anchored(flags, Path())
        workspace = open_workspace(out, config, workers=workers, datasets={dataset: flags})
    datasets = [workspace.dataset(dataset)] if dataset else workspace.datasets() or [workspace.dataset()]
    for chosen in datasets:
        _check(chosen, flags)
    return workspace, [chosen.name for chosen in datasets]


def _check(dataset: Dataset, flags: dict[str, Any]) -> None:
    settings, held = dataset.settings, dataset.manifest().measure
    if not settings.has_source and not held:
        raise UsageError(f"The dataset {dataset.name} has no input. Give --pings, --daily-files or --profiles.")
    if held and held.format != "firefox" and settings.measure and settings.measure_label != held.name:
        raise UsageError(
            f"{dataset.name} holds the measure {held.name}. Use another --dataset for {settings.measure_label}."
        )
    if held and (held.format == "firefox") == bool(settings.profiles):
        raise UsageError(f"{dataset.name} holds {held.name}, and units never mix. Use another --dataset.")
    if "repository" in flags:
        from hang_assets.blame.repository import require_clone  # Only a run with this flag waits for pygit2.

        require_clone(flags["repository"])
    if settings.bigquery:
        require_client()
    # A place that an earlier run named may be gone by now, and nothing is lost by that.
    for key in LOCATION_KEYS:
        for location in flags.get(key, () if held else getattr(settings, key)):
            if key == "symbols" and not is_url(location) and Path(location).is_file():
                raise UsageError(f"{location} is a file. Symbols are a folder of <debug name>/<debug id>/<name>.sym.")
            if key == "symbols" and location.lower().startswith(("http://", "https://")):
                from hang_assets.symbols.server import server_url  # Only a run with a server waits for httpx.

                server_url(location)
            else:
                require_place(location)
