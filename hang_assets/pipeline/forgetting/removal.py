"""Take recordings out of a dataset's ingested parts and quarantine."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from msgspec import Struct

from hang_assets.pipeline.forgetting.selection import ForgetRequest, Selection, select
from hang_assets.pipeline.ingestion.catalog import Catalog
from hang_assets.pipeline.ingestion.key_index import KEY, NO_COPIES, PART, SOURCE, part_id
from hang_assets.pipeline.ingestion.repair import damage_error, damaged_parts, restore_index
from hang_assets.sources.pings.quarantine import QuarantinedLine
from hang_assets.storage.files import read_derived_json, write_json
from hang_assets.storage.locations import location_id
from hang_assets.storage.locks import locked
from hang_assets.warehouse.ingested.input_log import ReadFile
from hang_assets.warehouse.ingested.quarantine import read_quarantine, write_quarantine
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.records import RawRecord
from hang_assets.warehouse.workspace import Dataset


class Forgetting(Struct):
    """This note stays until nothing derived from the forgotten data is left."""

    dates: set[dt.date] = set()
    sources: set[int] = set()
    is_whole: bool = False


def read_forgetting(store: DatasetStore) -> Forgetting | None:
    if not store.forgetting_file.exists():
        return None
    return read_derived_json(store.forgetting_file, Forgetting) or Forgetting(set(store.days(RawRecord.asset)))


def preview(dataset: Dataset, request: ForgetRequest) -> Selection:
    with _selected(dataset, request) as (_, selection):
        return selection


def remove_recordings(dataset: Dataset, request: ForgetRequest) -> Selection:
    """Make the recordings stop counting, and leave the note for `traces`."""
    with _selected(dataset, request) as (catalog, selection):
        manifest, store = catalog.manifest, dataset.store
        unreadable = [location for location in manifest.unreadable if request.takes_file(location)]
        manifest.forgotten_clients = sorted(request.clients.union(manifest.forgotten_clients))
        # With a number of its own, a manifest that is restored from before this is known to be old.
        manifest.run += 1
        if not (selection.recordings or selection.quarantined or unreadable or request.is_whole):
            if request.clients and store.manifest_file.exists():
                catalog.save()  # Their pings may be in input that has yet to be read.
            return selection
        note = read_forgetting(store) or Forgetting()
        note.dates |= {*selection.recordings, *filter(None, selection.quarantined)}
        note.sources |= {*selection.sources, *map(location_id, unreadable)}
        note.is_whole |= request.is_whole
        write_json(store.forgetting_file, note)

        ids = np.array([part_id(part) for part in selection.parts if part.sizes], np.uint64)
        of_parts = (copies[:, np.isin(copies[PART], ids)] for copies in catalog.index.arrays())
        keys = np.unique(np.hstack([NO_COPIES, selection.copies, *of_parts])[KEY])
        touched = set(np.unique(catalog.index.find(keys)[SOURCE]).tolist())
        catalog.remove(selection.copies)
        catalog.replace(selection.parts, [])
        catalog.index.remove(keys)
        touched |= _remove_quarantined(catalog, selection)
        # A client is barred whatever file it is in, so its files may be read again.
        _mark_files(catalog, selection, set() if request.clients else touched)
        for location in unreadable:
            del manifest.unreadable[location]
        if not manifest.parts:
            manifest.measure = None
        catalog.save()
        return selection


@contextmanager
def _selected(dataset: Dataset, request: ForgetRequest) -> Iterator[tuple[Catalog, Selection]]:
    with locked(dataset.store.lock_file("ingestion")):
        catalog = Catalog(dataset.store, dataset.workspace.workers)
        restore_index(catalog)
        if (request.places or request.clients) and (lost := damaged_parts(catalog)):
            raise damage_error(dataset, lost, "so it cannot be searched. `run` reads it again if its input is there")
        yield catalog, select(catalog, request)


def _remove_quarantined(catalog: Catalog, selection: Selection) -> set[int]:
    """Return the files that had such lines."""

    def kept(source: int) -> Iterator[QuarantinedLine]:
        for line in read_quarantine(catalog.store.quarantine_file(source)):
            if selection.request.clients:
                line.blank_if_client_is_unknown()
            if not selection.takes_line(source, line):
                yield line

    manifest, touched = catalog.manifest, set()
    for source, before in list(manifest.quarantine.items()):
        after = write_quarantine(catalog.store.quarantine_file(source), kept(source))
        if after:
            manifest.quarantine[source] = after
        else:
            del manifest.quarantine[source]
        if after != before:
            touched.add(source)
    return touched


def _mark_files(catalog: Catalog, selection: Selection, touched: set[int]) -> None:
    """Of a file that is wholly forgotten, keep only enough to know that it has not changed."""
    manifest, request = catalog.manifest, selection.request
    for source, file in catalog.files.items():
        taken = [date for date in file.days if request.takes_day(date)]
        is_whole = source in selection.sources or (taken and taken == file.days)
        file.forgotten |= bool(is_whole or taken or source in touched)
        for date in list(file.duplicates) if is_whole else taken:
            manifest.duplicates[date] = manifest.duplicates.get(date, 0) - file.duplicates.pop(date, 0)
        if is_whole and source not in manifest.queries:
            catalog.files[source] = ReadFile(
                "", file.kind, file.stamp, file.digest, file.days, content=file.content, forgotten=True
            )
    dates = {part.date for part in manifest.parts}
    manifest.duplicates = {date: count for date, count in manifest.duplicates.items() if date in dates and count > 0}
