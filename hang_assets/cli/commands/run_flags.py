"""Check what `run`'s flags ask for, before anything is written or remembered."""

from pathlib import Path
from typing import Any

from hang_assets.cli.opening import chosen_datasets
from hang_assets.errors import UsageError
from hang_assets.settings import DEFAULT_DATASET, INPUT_KEYS, LOCATION_KEYS, anchored, is_url
from hang_assets.sources.bigquery import require_client
from hang_assets.sources.origins import MAX_LABEL_CHARACTERS, parse_label
from hang_assets.sources.pings.fields import number
from hang_assets.stacks.labels import WORK, Labels
from hang_assets.storage.locations import escaped, require_place
from hang_assets.warehouse.workspace import Dataset, Workspace, open_workspace


def requested_workspace(
    out: Path | None, config: Path | None, workers: int | None, dataset: str | None, flags: dict[str, Any]
) -> tuple[Workspace, list[str]]:
    """Apply the flags to one dataset. Also name the datasets to run, which are all of them if no flag picks one."""
    if "profiles" in flags and not dataset:
        raise UsageError("--profiles needs --dataset NAME, since each kind of profile has a history of its own.")
    if flags and not dataset:
        names_source = flags.keys() & {"pings", "daily_files"}
        known = [] if names_source else open_workspace(out, config).datasets()
        dataset = known[0].name if known else DEFAULT_DATASET
    flags = anchored(flags, Path())
    _refuse_unspellable(flags)
    workspace = open_workspace(out, config, workers=workers, datasets={dataset: flags} if flags and dataset else None)
    datasets = chosen_datasets(workspace, dataset)
    for chosen in datasets:
        _check(chosen, flags)
    return workspace, [chosen.name for chosen in datasets]


def requested_labels(
    texts: list[str], workspace: Workspace, datasets: list[str], flags: dict[str, Any]
) -> dict[str, Labels]:
    """Give the labels to the input that the flags name or, if they name none, to all that these datasets watch."""
    labels: dict[str, str] = {}
    for text in texts:
        if not (label := parse_label(escaped(text))):
            raise UsageError(
                f"Write --label as key=value, such as release=2.4.0, in at most {MAX_LABEL_CHARACTERS} characters."
            )
        if labels.setdefault(*label) != label[1]:
            raise UsageError(f"--label gives {label[0]} two values.")
    if WORK in labels and not number(labels[WORK]):
        raise UsageError("The label work is a number above zero: how many requests or iterations a recording holds.")
    named = anchored(flags, Path())
    watched = [getattr(workspace.dataset(name).settings, key) for name in datasets for key in INPUT_KEYS]
    roots = [named[key] for key in INPUT_KEYS if key in named] or watched
    return {root: labels for own in roots for root in own} if labels else {}


def _refuse_unspellable(flags: dict[str, Any]) -> None:
    for key in LOCATION_KEYS:
        for location in flags.get(key, ()):
            if escaped(location) != location:
                raise UsageError(f"{escaped(location)} is not UTF-8, as settings are. Give a folder above it.")


def _check(dataset: Dataset, flags: dict[str, Any]) -> None:
    settings, manifest = dataset.settings, dataset.manifest()
    held = manifest.measure
    if not settings.has_source and not manifest.parts:
        raise UsageError(f"The dataset {dataset.name} has no input. Give --pings, --daily-files or --profiles.")
    holds_profiles = any(part.kind == "profiles" for part in manifest.parts)
    if held and holds_profiles and settings.measure and settings.measure_label != held.name:
        raise UsageError(
            f"{dataset.name} holds the measure {held.name}. Use another --dataset for {settings.measure_label}."
        )
    if held and settings.has_source and holds_profiles != settings.holds_profiles:
        raise UsageError(f"{dataset.name} holds {held.name}, and units never mix. Use another --dataset.")
    if "repository" in flags:
        from hang_assets.blame.repository import require_clone  # Only a run with this flag waits for pygit2.

        require_clone(flags["repository"])
    if settings.bigquery:
        require_client()
    # A place that an earlier run named may be gone by now, and nothing is lost by that.
    for key in LOCATION_KEYS:
        for location in flags.get(key, () if manifest.run or held else getattr(settings, key)):
            if key == "symbols" and not is_url(location) and Path(location).is_file():
                raise UsageError(f"{location} is a file. Symbols are a folder of <debug name>/<debug id>/<name>.sym.")
            if key == "symbols" and location.lower().startswith(("http://", "https://")):
                from hang_assets.symbols.server import server_url  # Only a run with a server waits for httpx.

                server_url(location)
            else:
                require_place(location)
