"""An `--out` folder together with the settings that it is built with."""

import datetime as dt
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from hang_assets.clock import today
from hang_assets.errors import UsageError
from hang_assets.settings import (
    CONFIG_VARIABLE,
    DEFAULT_DATASET,
    DEFAULT_OUT,
    OUT_VARIABLE,
    SETTINGS_FILE,
    DatasetSettings,
    Settings,
    names_a_file,
    read_settings_file,
    validated,
)
from hang_assets.sources.profilers import default_rules
from hang_assets.stacks.rules import Rules, load_rules
from hang_assets.stacks.units import Unit
from hang_assets.storage.files import fingerprint, read_json, write_json
from hang_assets.storage.locks import locked
from hang_assets.symbols.stores import SymbolStores
from hang_assets.warehouse.format import prepare_store, refuse_newer_format
from hang_assets.warehouse.manifest import Manifest, read_manifest
from hang_assets.warehouse.paths import DatasetStore, Store
from hang_assets.workers import Progress, no_progress, usable_cores


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    progress: Progress = field(default=no_progress, compare=False)
    keys_from_file: Mapping[str, list[str]] = field(default_factory=dict, compare=False)
    """For each dataset, the keys that the settings file gave. They are forgotten once the file drops them."""

    def __hash__(self) -> int:
        return hash(self.settings.out)

    @property
    def store(self) -> Store:
        return Store(Path(self.settings.out))

    @property
    def workers(self) -> int:
        return self.settings.workers or usable_cores()

    def datasets(self) -> list["Dataset"]:
        """The default dataset first."""
        names = sorted(self.settings.datasets, key=lambda name: (name != DEFAULT_DATASET, name))
        return [Dataset(self, name) for name in names]

    def dataset(self, name: str | None = None) -> "Dataset":
        """With no name, the default dataset, or else the first."""
        datasets = self.datasets()
        if not datasets:
            raise UsageError(
                f"{self.store.root} holds no data. Check --out, or start with: hang-assets run --pings PATH"
            )
        if name and name not in self.settings.datasets:
            raise UsageError(f"There is no dataset {name!r}. There is: {', '.join(d.name for d in datasets)}.")
        return Dataset(self, name) if name else datasets[0]

    def command(self, *words: str) -> str:
        """For a message: the command as it can be pasted, to act on this store."""
        return shlex.join(["hang-assets", *words, "--out", str(self.store.root)])

    def with_a_dataset(self) -> "Workspace":
        """With an empty default dataset if there is none, so that Dagster has a graph to show."""
        datasets = self.settings.datasets or {DEFAULT_DATASET: DatasetSettings()}
        return replace(self, settings=msgspec.structs.replace(self.settings, datasets=datasets))

    def remember(self) -> None:
        """Create the store if need be, and keep these settings in it, so that later commands need only `--out`."""
        rules = {dataset.name: dataset.rules for dataset in self.datasets()}
        prepare_store(self.store)
        with locked(self.store.lock_file("store")):
            (earlier, keys_from_file), table = _remembered(self.store), msgspec.to_builtins(self.settings)
            # These two belong to the machine, not to the data.
            table = {key: value for key, value in table.items() if key not in ("out", "workers")}
            for dataset in self.datasets():
                dataset.store.root.mkdir(exist_ok=True)
            # Another run may have added a dataset since this one started.
            table["datasets"] = earlier["datasets"] | table.get("datasets", {})
            table["keys_from_file"] = keys_from_file | dict(self.keys_from_file)
            write_json(self.store.settings_file, table)
            for dataset in self.datasets():
                if names_a_file(dataset.settings.rules or ""):
                    write_json(dataset.store.rules_file, {dataset.settings.rules: rules[dataset.name]})


@dataclass(frozen=True)
class Dataset:
    """Its rules are read once, so make a new one for each piece of work."""

    workspace: Workspace
    name: str

    @property
    def settings(self) -> DatasetSettings:
        return self.workspace.settings.datasets[self.name]

    @property
    def store(self) -> DatasetStore:
        return DatasetStore(self.workspace.store, self.name)

    def command(self, *words: str) -> str:
        is_first = self.name == self.workspace.dataset().name
        return self.workspace.command(*words, *(() if is_first else ("--dataset", self.name)))

    def manifest(self) -> Manifest:
        return read_manifest(self.store)

    @cached_property
    def unit(self) -> Unit:
        measure = self.manifest().measure
        return measure.unit if measure else "ms"

    @cached_property
    def rules(self) -> Rules:
        chosen = self.settings.rules or self._default_rules()
        if names_a_file(chosen) and not Path(chosen).exists():
            kept = read_json(self.store.rules_file, dict[str, Rules]) or {}
            if chosen in kept:
                return kept[chosen]
        return load_rules(chosen)

    @cached_property
    def rules_fingerprint(self) -> str:
        # The order of noise classes matters, and a fingerprint sorts keys.
        return fingerprint(self.rules, self.rules.noise_class_names())

    @property
    def symbols_fingerprint(self) -> str:
        """It changes with the places where symbols are looked for."""
        return fingerprint(self.settings.symbols)

    def _default_rules(self) -> str:
        if not self.settings.profiles:
            return "firefox"
        measure = self.manifest().measure
        return default_rules(measure.format if measure else None)

    def is_provisional(self, date: dt.date) -> bool:
        """Whether pings for the day are still arriving."""
        return (today() - date).days < self.workspace.settings.provisional_days

    @contextmanager
    def symbol_stores(self) -> Iterator[SymbolStores]:
        workspace = self.workspace
        cache_bytes = int(workspace.settings.symbol_cache_gb * 10**9)
        stores = SymbolStores(self.settings.symbols, workspace.store.symbol_cache, cache_bytes, workspace.workers)
        with closing(stores):
            yield stores


def open_workspace(
    out: Path | None = None,
    config: Path | None = None,
    *,
    workers: int | None = None,
    datasets: Mapping[str, Mapping[str, Any]] | None = None,
) -> Workspace:
    """Arguments override the settings file, which overrides what the store remembers. Nothing is written."""
    if config is None and (CONFIG_VARIABLE in os.environ or Path(SETTINGS_FILE).exists()):
        config = Path(os.environ.get(CONFIG_VARIABLE, SETTINGS_FILE))
    from_file = read_settings_file(config) if config else {}
    default_out = (config.parent if config else Path()) / DEFAULT_OUT
    store = Store(
        Path(out or os.environ.get(OUT_VARIABLE) or from_file.get("out") or default_out).expanduser().resolve()
    )
    if store.root.exists() and not store.root.is_dir():
        raise UsageError(f"{store.root} is a file. --out names a folder.")
    refuse_newer_format(store)

    remembered, keys_from_file = _remembered(store)
    merged: dict[str, dict[str, Any]] = remembered["datasets"]
    for name, keys in from_file.get("datasets", {}).items():
        dropped = keys_from_file.get(name, ())
        merged[name] = {key: value for key, value in merged.get(name, {}).items() if key not in dropped} | keys
        keys_from_file[name] = list(keys)
    for name, keys in (datasets or {}).items():
        merged[name] = merged.get(name, {}) | dict(keys)
        keys_from_file[name] = [key for key in keys_from_file.get(name, ()) if key not in keys]
    table = (from_file if config else remembered) | {"out": str(store.root), "datasets": merged}
    settings = validated(table | ({"workers": workers} if workers else {}), Settings, "settings")
    return Workspace(settings, keys_from_file=keys_from_file)


def _remembered(store: Store) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The settings, without the datasets whose folders were deleted; and which keys came from a settings file."""
    table = read_json(store.settings_file, dict[str, Any]) or {}
    keys_from_file = table.pop("keys_from_file", {})
    datasets = table.get("datasets", {}).items()
    table["datasets"] = {name: keys for name, keys in datasets if DatasetStore(store, name).root.exists()}
    return table, keys_from_file
