"""Bring a dataset's parts up to date with its input. A run only adds: no file's fate takes a ping away."""

import datetime as dt
import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from msgspec import structs

from hang_assets.clock import today
from hang_assets.errors import FromTheFutureError, MissingExtraError, UnreadableInputError, UsageError
from hang_assets.pipeline.ingestion.bigquery_days import warn_of_missed_days
from hang_assets.pipeline.ingestion.catalog import Catalog, NewPart
from hang_assets.pipeline.ingestion.growth import with_checkpoints
from hang_assets.pipeline.ingestion.listing import Input, is_new
from hang_assets.pipeline.ingestion.parsing import Parser
from hang_assets.pipeline.ingestion.profile_history import ProfileHistory
from hang_assets.pipeline.ingestion.reading import FileReading, read_inputs
from hang_assets.pipeline.ingestion.repair import damaged_parts, restore_index, restore_parts
from hang_assets.pipeline.ingestion.uploads import delete_counted_segments, list_with_sealed_uploads
from hang_assets.stacks.labels import Labels
from hang_assets.storage.buckets import ServiceError
from hang_assets.storage.locations import stamp_when_moved
from hang_assets.storage.locks import locked
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.ingested.input_log import ReadFile
from hang_assets.warehouse.ingested.manifest import QueriedDay, Unreadable
from hang_assets.warehouse.ingested.quarantine import read_quarantine, write_quarantine
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import Meanwhile

log = logging.getLogger(__name__)

COMMIT_SECONDS = 20
"""A killed run loses about this much finished work, and the file that it was in."""


@dataclass
class Ingested:
    files: int = 0
    quarantined: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)
    """It has the cause for each input file that cannot be read, whether that was found now or earlier."""


def has_work(dataset: Dataset, listed: list[Input]) -> bool:
    """Say whether any of this input is new, or the store needs mending."""
    catalog = Catalog(dataset.store, workers=1)
    is_lost = catalog.manifest.is_rebuilt and bool(catalog.manifest.parts)
    return is_lost or bool(damaged_parts(catalog)) or bool(_new(listed, catalog))


def ingest(
    dataset: Dataset,
    profile_date: dt.date | None = None,
    meanwhile: Meanwhile = None,
    labels: Mapping[str, Labels] | None = None,
) -> Ingested:
    """Parse what is new or changed, each file wholly or not at all. `labels` go to what is new under each root."""
    client_key = prepare_store(dataset.workspace.store)
    with locked(dataset.store.lock_file("ingestion")):
        catalog, listed = Catalog(dataset.store, dataset.workspace.workers), list_with_sealed_uploads(dataset)
        manifest = catalog.manifest
        parser = Parser(
            dataset.store,
            dataset.settings,
            client_key,
            today(),
            manifest.run + 1,
            manifest.measure,
            frozenset(manifest.forgotten_clients),
        )
        was_lost = restore_index(catalog)
        if lost := damaged_parts(catalog):
            restore_parts(dataset, catalog, lost, listed, parser)
        if was_lost or lost:
            catalog.save()

        ingested = Ingested()
        if new := _new(listed, catalog):
            warn_of_missed_days([entry.query for entry in new if entry.query], catalog.files)
            given = [replace(e, date=profile_date, flag_labels=(labels or {}).get(e.root, {})) for e in new]
            _Run(catalog, listed, ingested).read(dataset, given, parser, meanwhile)
        if labels and not ingested.files:
            log.warning("--label applies to new input, and there is none. To label a file, `forget` it and add a copy.")
        delete_counted_segments(catalog, listed)
        catalog.sweep()
        present = {entry.file.location for entry in listed}
        ingested.unreadable = {name: f.cause for name, f in catalog.manifest.unreadable.items() if name in present}
        return ingested


def _new(listed: list[Input], catalog: Catalog) -> list[Input]:
    return [entry for entry in listed if is_new(entry, catalog.store, catalog.manifest, catalog.files)]


def _as_moved(file: ReadFile) -> tuple[int, str]:
    return file.digest, stamp_when_moved(file.stamp)


class _Run:
    """It enters files into the catalog as they are read, and commits them now and then."""

    def __init__(self, catalog: Catalog, listed: list[Input], ingested: Ingested) -> None:
        self._catalog = catalog
        self._profiles = ProfileHistory(catalog.files, listed)
        self._ingested = ingested
        self._parts: list[NewPart] = []
        self._changed: dict[int, ReadFile] = {}
        self._replaced_keys: set[int] = set()
        self._forgotten = {_as_moved(file): file for file in catalog.files.values() if file.forgotten}
        self._moved: set[int] = set()
        self._grown: set[int] = set()
        self._gone: dict[tuple[int, str], list[int]] = defaultdict(list)
        for source in catalog.files.keys() - {entry.id for entry in listed}:
            if catalog.files[source].kind != "profiles":
                self._gone[_as_moved(catalog.files[source])].append(source)

    def read(self, dataset: Dataset, inputs: list[Input], parser: Parser, meanwhile: Meanwhile) -> None:
        self._catalog.manifest.run = parser.run
        unread = []
        for entry in inputs:
            if recognised := self._profiles.recognise(entry):
                unread.append(recognised)
            else:
                self._catalog.manifest.unreadable.pop(entry.file.location, None)
        last_commit = time.monotonic()
        for so_far in read_inputs(dataset, unread, parser, meanwhile, partial(with_checkpoints, catalog=self._catalog)):
            self._parts += so_far.parts
            for reading in so_far.files:
                self._enter(reading)
            if time.monotonic() - last_commit > COMMIT_SECONDS:
                self._commit()
                last_commit = time.monotonic()
        self._commit()

    def _enter(self, reading: FileReading) -> None:
        entry, unreadable = reading.input, self._catalog.manifest.unreadable
        try:
            file = reading.finish()
            self._hold_measure(reading)
        except OSError as error:
            unreadable[entry.file.location] = Unreadable(None, error.strerror or str(error))
        except UsageError as error:
            # A profile or an upload may become readable with a date or another measure; bad pings only if they change.
            is_passing = isinstance(error, ServiceError | MissingExtraError | FromTheFutureError)
            may_pass = is_passing or entry.kind == "profiles" or entry.is_segment
            unreadable[entry.file.location] = Unreadable(
                None if may_pass else f"{entry.kind}:{entry.file.stamp}", str(error)
            )
        else:
            unreadable.pop(entry.file.location, None)
            self._ingested.files += 1
            self._accept(reading, file)

    def _accept(self, reading: FileReading, file: ReadFile) -> None:
        entry, catalog = reading.input, self._catalog
        earlier = catalog.files.get(entry.id)
        if not earlier and not entry.query and (twin := self._forgotten.get(_as_moved(file))):
            # Renaming a folder must not publish again what was forgotten in it.
            log.warning("%s was forgotten under another name, so it is not read.", file.location)
            location = file.location if twin.location else ""
            catalog.files[entry.id] = structs.replace(twin, location=location, stamp=file.stamp, duplicates={})
            return
        earlier_names = [] if entry.query else self._gone.pop(_as_moved(file), [])
        if earlier_names:
            self._moved.add(entry.id)
        has_expired = entry.query and not file.sample_fraction
        if earlier and (has_expired or (earlier.kind, earlier.digest) == (file.kind, file.digest)):
            # Its pings are left alone: a file that was only touched must not undo a correction, or `forget`.
            earlier.stamp, earlier.read_again_on, earlier.checkpoint = file.stamp, file.read_again_on, file.checkpoint
            if has_expired or earlier.forgotten:
                return
            earlier.sample_fraction = file.sample_fraction
        else:
            if entry.kind == "profiles" and not entry.is_segment:
                self._replaced_keys |= self._profiles.replaced_keys(file)
            if earlier:
                file.duplicates, file.was_overwritten = earlier.duplicates, True
            if entry.earlier:
                self._grown.add(entry.id)
            catalog.files[entry.id] = self._changed[entry.id] = file
        if entry.query and file.sample_fraction:
            catalog.manifest.queries[entry.id] = QueriedDay(entry.query.day, file.sample_fraction)
        self._quarantine(reading, file, earlier_names)
        if entry.is_segment and reading.quarantined:
            kept_in = catalog.store.quarantine_file(entry.id)
            log.warning("Uploads that cannot be counted are kept in %s (%s).", kept_in, reading.first_fault)

    def _quarantine(self, reading: FileReading, file: ReadFile, earlier_names: list[int]) -> None:
        """Replace the file's quarantined lines, under any name, but for those that this reading did not cover."""
        source, manifest, store = reading.input.id, self._catalog.manifest, self._catalog.store
        stored = [name for name in (source, *earlier_names) if manifest.quarantine.pop(name, None)]
        if not reading.quarantined and not stored:
            return
        lines = chain.from_iterable(read_quarantine(store.quarantine_file(name)) for name in stored)
        others = {part.date for part in manifest.parts} - {
            *file.days,
            *(line.day for line in reading.quarantined_lines()),
        }
        kept = (
            line
            for line in lines
            if line.line <= reading.earlier_lines or (line.day in others and line.build_date not in file.days)
        )
        if summary := write_quarantine(store.quarantine_file(source), chain(kept, reading.quarantined_lines())):
            manifest.quarantine[source] = summary
        self._ingested.quarantined += reading.quarantined

    def _hold_measure(self, reading: FileReading) -> None:
        manifest = self._catalog.manifest
        held = manifest.measure or min(reading.measures, key=lambda measure: measure.name, default=None)
        for measure in reading.measures:
            if held and (fault := held.why_not(measure)):
                raise UnreadableInputError(fault)
        manifest.measure = held

    def _commit(self) -> None:
        catalog, manifest = self._catalog, self._catalog.manifest
        duplicates = catalog.add(self._parts, self._changed, self._replaced_keys, self._moved, self._grown)
        for source, file in self._changed.items():
            for date in file.days:
                before = file.duplicates.pop(date, 0)
                now = duplicates[source, date] + (before if source in self._grown else 0)
                manifest.duplicates[date] = manifest.duplicates.get(date, 0) + now - before
                if now:
                    file.duplicates[date] = now
        catalog.merge_small_parts({date for file in self._changed.values() for date in file.days})
        catalog.save()
        self._parts, self._changed, self._replaced_keys = [], {}, set()
