"""Decide which days are out of date, and why. That reads only records, so `status` and a sensor can afford it."""

import datetime as dt
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hang_assets.clock import today
from hang_assets.storage.files import fingerprint
from hang_assets.symbols.maps import has_appeared
from hang_assets.warehouse.ingested.manifest import Manifest
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.records import (
    DAY_RECORDS,
    BuiltFrom,
    HistoryRecord,
    ProcessedRecord,
    RawRecord,
    read_record,
    remove_day,
    results_version,
)
from hang_assets.warehouse.run_log import logged_step, read_run_log, scope_lock
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

NOT_BUILT, NEW_VERSION = "not built", "new version of Hang Assets"


@dataclass(frozen=True)
class DueDay:
    date: dt.date
    reason: str
    cause: str
    """It changes when another attempt could end differently: with what the day is built from, and daily."""
    is_too_old: bool
    """The daemon builds such a day only when it is asked to."""


def due_days(dataset: Dataset, among: Collection[dt.date] | None = None) -> list[DueDay]:
    manifest, due = dataset.manifest(), []
    for date in manifest.days:
        if among is not None and date not in among:
            continue
        inputs = _inputs(dataset, manifest, date)
        if reason := _why_out_of_date(dataset.store, date, inputs):
            cause = fingerprint(today(), date, inputs)
            # Names must change in the whole history at once, or an upgrade would look like a change in the product.
            due.append(DueDay(date, reason, cause, is_too_old(dataset, date) and reason != NEW_VERSION))
    return due


def why_out_of_date(dataset: Dataset, manifest: Manifest, date: dt.date) -> str | None:
    """Return None when the day needs no work."""
    return _why_out_of_date(dataset.store, date, _inputs(dataset, manifest, date))


def _why_out_of_date(store: DatasetStore, date: dt.date, inputs: BuiltFrom) -> str | None:
    records = {model: read_record(store, model, date) for model in DAY_RECORDS}
    if not (processed := records[ProcessedRecord]):
        return NEW_VERSION if store.day(HistoryRecord.asset, date).exists() else NOT_BUILT
    for name, now in inputs.items():
        if processed.built_from.get(name, now) != now:
            return f"new {name}"
    if store.new_symbols_file(date).exists():
        return "new symbols"
    for model, record in records.items():
        if not record or (model is not RawRecord and record.built_from != processed.built_from):
            return "unfinished"
        if not record.files_stand(store.day(model.asset, date)):
            return "files removed"
    log = read_run_log(store, date)
    return "unfinished" if log.faults or not any(check.blocking for check in log.checks.values()) else None


def is_too_old(dataset: Dataset, date: dt.date) -> bool:
    return (today() - date).days > dataset.workspace.settings.automation.max_age_days


def remove_emptied_days(dataset: Dataset) -> None:
    """Remove the results of each day whose recordings have all been forgotten, or corrected to another day."""
    if dataset.store.manifest_file.exists():
        for date in set(dataset.store.days(RawRecord.asset)).difference(dataset.manifest().days):
            remove_day(dataset.store, date)


def look_for_symbols(dataset: Dataset, dates: Iterable[dt.date], run_id: str | None = None) -> list[dt.date]:
    """Make due the days whose missing symbols have appeared. This asks servers, though only about own libs."""
    with logged_step(dataset.store, "ingestion", "looking for symbols", run_id), dataset.symbol_stores() as stores:

        def look(date: dt.date) -> dt.date | None:
            processed = read_record(dataset.store, ProcessedRecord, date)
            missing = processed.symbols.missing if processed else []
            if not any(has_appeared(stores, m.debug_name, m.debug_id, ask_remotes=m.own) for m in missing):
                return None
            # The mark goes when `processed_profile` replaces its folder.
            with scope_lock(dataset.store, date):
                dataset.store.new_symbols_file(date).touch()
            return date

        return list(filter(None, map_in_threads(look, dates, stores.useful_threads)))


def _inputs(dataset: Dataset, manifest: Manifest, date: dt.date) -> BuiltFrom:
    """Return what a day would be built from now. A record leaves out whatever could not have changed its day."""
    return results_version() | {
        "input": manifest.fingerprint(date),
        "rules": dataset.rules_fingerprint,
        "symbol sources": dataset.symbols_fingerprint,
    }
