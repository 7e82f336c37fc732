"""Bringing a dataset's warehouse up to date with its input files."""

import datetime as dt
import time
from dataclasses import dataclass, field

import msgspec
import numpy as np

from hang_assets.clock import today
from hang_assets.errors import MissingExtraError, UnreadableInputError, UsageError
from hang_assets.pipeline.ingestion.copies import index_new_pings
from hang_assets.pipeline.ingestion.parsing import Parser
from hang_assets.pipeline.ingestion.pieces import Input, batches, is_new, list_inputs
from hang_assets.pipeline.ingestion.queries import warn_of_missed_days
from hang_assets.pipeline.ingestion.reading import FileReading
from hang_assets.stacks.columns import Digests
from hang_assets.storage.buckets import ServiceError
from hang_assets.storage.files import write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.manifest import Manifest, Unreadable
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import Meanwhile, map_in_processes

COMMIT_SECONDS = 20
"""A killed run loses about this much finished work, and the file that it was in."""


@dataclass
class Ingested:
    files: int = 0
    quarantined: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)
    """The cause for each input file that cannot be read, whether that was found now or earlier."""


def ingest(dataset: Dataset, profile_date: dt.date | None = None, meanwhile: Meanwhile = None) -> Ingested:
    """Parse what is new or changed. A file counts wholly or not at all, and one that is gone keeps its pings."""
    client_key = prepare_store(dataset.workspace.store)
    with locked(dataset.store.lock_file("ingestion")):
        manifest = dataset.manifest()
        inputs = list_inputs(dataset)
        ledger = _Ledger(dataset.store, manifest)
        if new := [entry for entry in inputs if is_new(entry, manifest)]:
            warn_of_missed_days([entry.query for entry in new if entry.query], manifest)
            parser = Parser(dataset.store, dataset.settings, client_key, today(), profile_date)
            _read(dataset, new, parser, ledger, meanwhile)
            ledger.commit()
            _sweep(dataset.store, manifest)
        present = {entry.file.location for entry in inputs}
        ledger.ingested.unreadable = {name: file.cause for name, file in manifest.unreadable.items() if name in present}
        return ledger.ingested


def _read(dataset: Dataset, inputs: list[Input], parser: Parser, ledger: "_Ledger", meanwhile: Meanwhile) -> None:
    task, total = f"Reading {dataset.name}", sum(entry.file.size for entry in inputs)
    finished = 0
    readings: dict[int, FileReading] = {}
    read = dict.fromkeys((entry.id for entry in inputs), 0)
    last_commit = time.monotonic()
    dataset.workspace.progress(task, 0, total)
    for outcomes in map_in_processes(parser.parse, batches(inputs), dataset.workspace.workers, meanwhile):
        for outcome in outcomes:
            entry = outcome.input
            readings.setdefault(entry.id, FileReading(entry, dataset.store)).add(outcome)
            # An archive's lines are larger than the file, so its bar runs ahead and then waits.
            now_read = entry.file.size if outcome.ends_file else min(read[entry.id] + outcome.size, entry.file.size)
            finished, read[entry.id] = finished + now_read - read[entry.id], now_read
            if outcome.ends_file:
                ledger.enter(readings.pop(entry.id))
        dataset.workspace.progress(task, finished, total)
        if time.monotonic() - last_commit > COMMIT_SECONDS:
            ledger.commit()
            last_commit = time.monotonic()


class _Ledger:
    """The manifest, while files are being entered into it."""

    def __init__(self, store: DatasetStore, manifest: Manifest) -> None:
        self.ingested = Ingested()
        self._store = store
        self._manifest = manifest
        self._keys: list[Digests] = []

    def enter(self, reading: FileReading) -> None:
        entry, manifest = reading.input, self._manifest
        location = entry.file.location
        try:
            source = reading.finish()
            self._hold_measure(reading)
        except OSError as error:
            manifest.unreadable[location] = Unreadable(None, error.strerror or str(error))
        except UsageError as error:
            # A profile may become readable with a date or another measure; bad pings only if they change.
            may_pass = entry.kind == "profiles" or isinstance(error, ServiceError | MissingExtraError)
            stamp = None if may_pass else f"{entry.kind}:{entry.file.stamp}"
            manifest.unreadable[location] = Unreadable(stamp, str(error))
        else:
            manifest.unreadable.pop(location, None)
            if entry.query and source.is_empty and location in manifest.sources:
                # A partition that has expired keeps its pings, as a file that is gone does.
                source = msgspec.structs.replace(manifest.sources[location], stamp=source.stamp)
            manifest.sources[location] = source
            self._keys += reading.keys
            self.ingested.files += 1
            self.ingested.quarantined += source.quarantined

    def commit(self) -> None:
        manifest = self._manifest
        live = {source.id for source in manifest.sources.values()}
        contested = {copy for copy in manifest.contested if copy.source in live}
        if self._keys:
            contested |= index_new_pings(self._store, np.concatenate(self._keys, axis=1), live)
            self._keys = []
        manifest.contested = sorted(contested)
        write_json(self._store.manifest_file, manifest)

    def _hold_measure(self, reading: FileReading) -> None:
        held = self._manifest.measure = self._manifest.measure or reading.measure
        if reading.measure and held and reading.measure.name != held.name:
            raise UnreadableInputError(
                f"it measures {reading.measure.name} in {reading.measure.unit}, and this dataset holds {held.name} "
                f"in {held.unit}. Give it a dataset of its own"
            )


def _sweep(store: DatasetStore, manifest: Manifest) -> None:
    """Remove what belongs to replaced files, or was left by a killed run."""
    sources = manifest.sources.values()
    parts = {part for source in sources for share in source.days.values() for part in share.parts}
    quarantines = {store.quarantine_file(source.id) for source in sources}
    void = [path for path in store.ingested.glob("*/*") if path.name.partition(".")[0] not in parts]
    void += [path for path in store.quarantine.glob("*") if path not in quarantines]
    for path in [*void, *store.ping_keys.glob(".*")]:
        path.unlink()
