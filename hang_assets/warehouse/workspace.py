"""A workspace is an `--out` folder together with the settings that it is built with."""

import datetime as dt
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from hang_assets.clock import today
from hang_assets.errors import UsageError
from hang_assets.mozilla.links import FIREFOX_PRESETS, MOZILLA_LINKS
from hang_assets.settings import (
    CONFIG_VARIABLE,
    DEFAULT_DATASET,
    DEFAULT_OUT,
    OUT_VARIABLE,
    SETTINGS_FILE,
    DatasetSettings,
    LinkSettings,
    Settings,
    is_url,
    names_a_file,
    read_settings_file,
    validated,
)
from hang_assets.sources.kinds import traits_of
from hang_assets.stacks.identity import redact
from hang_assets.stacks.rules import Rules, load_rules
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import Unit
from hang_assets.storage.files import fingerprint, read_derived_json, write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.foreign_site import refuse_foreign_site
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.ingested.manifest import Manifest, read_manifest
from hang_assets.warehouse.migrations import migrate
from hang_assets.warehouse.paths import DatasetStore, Store
from hang_assets.warehouse.setting_layers import (
    Keys,
    merged,
    read_remembered,
    with_earlier_input,
    with_file,
    write_remembered,
)
from hang_assets.workers import Progress, no_progress, usable_cores

if TYPE_CHECKING:
    from hang_assets.symbols.stores import SymbolStores


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    progress: Progress = field(default=no_progress, compare=False)
    file: Keys | None = field(default=None, compare=False, repr=False)
    """These are the settings file's keys, if one was read."""
    flags: Keys = field(default_factory=dict, compare=False, repr=False)
    settings_fault: str | None = field(default=None, compare=False)
    """This says why the settings file cannot be used, where the last good one stands in for it."""

    def __hash__(self) -> int:
        return hash(self.settings.out)

    @cached_property
    def store(self) -> Store:
        return Store(Path(self.settings.out))

    @property
    def workers(self) -> int:
        return self.settings.workers or usable_cores()

    def datasets(self) -> list["Dataset"]:
        """List the datasets, with the default one first."""
        names = sorted(self.settings.datasets, key=lambda name: (name != DEFAULT_DATASET, name))
        return [Dataset(self, name) for name in names]

    def dataset(self, name: str | None = None) -> "Dataset":
        """With no name, return the default dataset, or else the first."""
        datasets = self.datasets()
        if not datasets:
            raise UsageError(
                f"{self.store.root} holds no data. Check --out, or start with: hang-assets run --pings PATH"
            )
        if name and name not in self.settings.datasets:
            raise UsageError(f"There is no dataset {name!r}. There is: {', '.join(d.name for d in datasets)}.")
        return Dataset(self, name) if name else datasets[0]

    def command(self, *words: str) -> str:
        """Spell a command for a message, so that it can be pasted and acts on this store."""
        return shlex.join(["hang-assets", *words, "--out", str(self.store.root)])

    def with_a_dataset(self) -> "Workspace":
        """Add an empty default dataset if there is none, so that Dagster has a graph to show."""
        datasets = self.settings.datasets or {DEFAULT_DATASET: DatasetSettings()}
        return replace(self, settings=msgspec.structs.replace(self.settings, datasets=datasets))

    def remember(self) -> None:
        """Create the store if need be, and keep these settings in it, so that later commands need only `--out`."""
        datasets = self.datasets()
        rules = {dataset.name: dataset.rules for dataset in datasets}
        refuse_foreign_site(self.store)
        prepare_store(self.store)
        with locked(self.store.lock_file("store")):
            # Another run may have remembered more since this one started.
            remembered = with_file(read_remembered(self.store, has_other_settings=True), self.file)
            for dataset in datasets:
                dataset.store.root.mkdir(exist_ok=True)
                kept = {dataset.settings.rules: rules[dataset.name]}
                if names_a_file(dataset.settings.rules or "") and kept != dataset.kept_rules():
                    write_json(dataset.store.rules_file, kept)
            write_remembered(self.store, remembered, self.flags)


@dataclass(frozen=True)
class Dataset:
    """A dataset is one stream of stacks. Its rules are read once, so make a new one for each piece of work."""

    workspace: Workspace
    name: str

    @property
    def settings(self) -> DatasetSettings:
        return self.workspace.settings.datasets[self.name]

    @cached_property
    def store(self) -> DatasetStore:
        return DatasetStore(self.workspace.store, self.name)

    def command(self, *words: str) -> str:
        is_first = self.name == self.workspace.dataset().name
        return self.workspace.command(*words, *(() if is_first else ("--dataset", self.name)))

    def manifest(self) -> Manifest:
        """Return the manifest as it now stands. While its file stays the same, all callers share one."""
        with suppress(FileNotFoundError):
            if manifest := _sound_manifest(self.store.manifest_file.read_bytes()):
                return manifest
        return read_manifest(self.store)

    @cached_property
    def unit(self) -> Unit:
        measure = self.manifest().measure
        return measure.unit if measure else "ms"

    @property
    def rules(self) -> Rules:
        return self._rules_and_fault[0]

    @property
    def rules_fault(self) -> str | None:
        """Say why the rules file cannot be used, where its last good content stands in for it."""
        return self._rules_and_fault[1]

    @cached_property
    def _rules_and_fault(self) -> tuple[Rules, str | None]:
        chosen = self.settings.rules or self._default_rules()
        try:
            return load_rules(chosen), None
        except UsageError as error:
            if not (kept := self.kept_rules().get(chosen)):
                raise
            return kept, str(error) if Path(chosen).exists() else None

    def kept_rules(self) -> dict[str, Rules]:
        """Return the last good content of the dataset's rules file, by its path."""
        return read_derived_json(self.store.rules_file, dict[str, Rules]) or {}

    @cached_property
    def rules_fingerprint(self) -> str:
        # The order of noise classes matters, and a fingerprint sorts keys.
        return fingerprint(self.rules, self.rules.noise_class_names())

    @property
    def symbols_fingerprint(self) -> str:
        """Fingerprint the places where symbols are looked for. It is stored, so no password goes into it."""
        return fingerprint([redact(place) if is_url(place) else place for place in self.settings.symbols])

    def _default_rules(self) -> str:
        parts = self.manifest().parts
        return (traits_of(parts[0].kind) if parts else self.expected_traits).default_rules

    @property
    def expected_traits(self) -> Traits:
        """Return the traits that the settings suggest, for a dataset that has yet to read anything."""
        return traits_of("profiles" if self.settings.holds_profiles else "pings")

    @property
    def links(self) -> LinkSettings:
        """Return the links. Each carries a name or a stack, so only Firefox's hangs get any that nobody asked for."""
        links = self.settings.links.over(self.workspace.settings.links)
        return links.over(MOZILLA_LINKS) if self._is_of_firefox() else links

    def _is_of_firefox(self) -> bool:
        chosen = self.settings.rules or ""
        presets = {self._default_rules()}
        if chosen and not names_a_file(chosen):
            presets.add(chosen.lower())
        return not self.settings.holds_profiles and presets <= FIREFOX_PRESETS

    def is_provisional(self, date: dt.date) -> bool:
        """Say whether recordings for the day are still arriving."""
        age = (today() - date).days
        return age < self.workspace.settings.provisional_days and (age < 1 or self._manifest.traits(date).arrives_late)

    @cached_property
    def _manifest(self) -> Manifest:
        return self.manifest()

    @contextmanager
    def symbol_stores(self) -> Iterator["SymbolStores"]:
        from hang_assets.symbols.stores import SymbolStores  # No query should pay for the import.

        workspace = self.workspace
        cache_bytes = int(workspace.settings.symbol_cache_gb * 10**9)
        stores = SymbolStores(self.settings.symbols, workspace.store.symbol_cache, cache_bytes, workspace.workers)
        with closing(stores):
            yield stores


@lru_cache(maxsize=8)
def _sound_manifest(content: bytes) -> Manifest | None:
    """Return None for one that has to be worked out again from the parts."""
    try:
        manifest = msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError:
        return None
    return None if manifest.is_rebuilt else manifest


def open_workspace(
    out: Path | None = None,
    config: Path | None = None,
    *,
    workers: int | None = None,
    datasets: Mapping[str, Mapping[str, Any]] | None = None,
    unattended: bool = False,
) -> Workspace:
    """Open a store, with `datasets` as the flags for each. Nothing is written, except to migrate an older format.

    With nobody there to mend a faulty settings file, the last good one stands in for it.
    """
    config, file, fault = settings_path(config), None, None
    try:
        file = read_settings_file(config) if config else None
    except UsageError as error:
        if not unattended:
            raise
        fault = str(error)
    default_out = (config.parent if config else Path()) / DEFAULT_OUT
    root = out or os.environ.get(OUT_VARIABLE) or (file or {}).get("out") or default_out
    store = Store(Path(root).expanduser().resolve())
    if store.root.exists() and not store.root.is_dir():
        raise UsageError(f"{store.root} is a file. --out names a folder.")
    if fault and not store.settings_file.exists():
        raise UsageError(fault)
    migrate(store)

    remembered = with_file(read_remembered(store, has_other_settings=bool(file or datasets)), file)
    earlier = merged(remembered.flags, remembered.file)
    flags = with_earlier_input({"datasets": {name: dict(keys) for name, keys in (datasets or {}).items()}}, earlier)
    machine = {"out": str(store.root), "workers": workers or (file or {}).get("workers")}
    settings = validated(merged(earlier, flags, machine), Settings, "settings")
    return Workspace(settings, file=file, flags=flags, settings_fault=fault)


def settings_path(config: Path | None) -> Path | None:
    """Return the settings file that a command reads, if there is one."""
    if config is None and (CONFIG_VARIABLE in os.environ or Path(SETTINGS_FILE).exists()):
        return Path(os.environ.get(CONFIG_VARIABLE, SETTINGS_FILE))
    return config
