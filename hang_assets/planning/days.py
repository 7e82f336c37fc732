"""Which days are out of date, and why."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

from hang_assets.clock import today
from hang_assets.stacks.daily import DAILY_FILE_NAME, current_file_name
from hang_assets.symbols.module import Module
from hang_assets.symbols.stores import SymbolStores
from hang_assets.warehouse.manifest import Manifest
from hang_assets.warehouse.records import ArtifactsRecord, HistoryRecord, ProcessedRecord, RawRecord, read_record
from hang_assets.warehouse.run_log import logged_step, read_run_log, scope_lock
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


def known_days(dataset: Dataset, manifest: Manifest) -> list[dt.date]:
    """Days that have pings, or once had."""
    return sorted({*manifest.days, *dataset.store.days(RawRecord.asset)})


def why_out_of_date(dataset: Dataset, manifest: Manifest, date: dt.date) -> str | None:
    """None when the day needs no work. Reads only the warehouse."""
    store = dataset.store
    processed = read_record(store, ProcessedRecord, date)
    if not processed:
        return "not built"
    if processed.raw.fingerprint != manifest.fingerprint(date):
        return "new input"
    if processed.rules != dataset.rules_fingerprint:
        return "new rules"
    if processed.symbols.unresolved and processed.symbols.sources != dataset.symbols_fingerprint:
        return "new symbol sources"
    if _symbols_mark(dataset, date).exists():
        return "new symbols"
    published = read_record(store, ArtifactsRecord, date)
    records = (published, read_record(store, HistoryRecord, date))
    if not all(record and record.fingerprint == processed.fingerprint for record in records):
        return "unfinished"
    if read_run_log(store, date).faults or not read_record(store, RawRecord, date):
        return "unfinished"
    return "files removed" if published and not _files_stand(dataset, published) else None


def is_too_old(dataset: Dataset, date: dt.date) -> bool:
    """Whether the day is built only when someone asks for it."""
    return (today() - date).days > dataset.workspace.settings.automation.max_age_days


def days_with_new_symbols(dataset: Dataset, dates: Sequence[dt.date], run_id: str | None = None) -> list[dt.date]:
    with logged_step(dataset.store, "ingestion", "looking for symbols", run_id), dataset.symbol_stores() as stores:
        answers = map_in_threads(lambda date: has_new_symbols(dataset, date, stores), dates, stores.useful_threads)
        return [date for date, answer in zip(dates, answers, strict=True) if answer]


def mark_new_symbols(dataset: Dataset, date: dt.date) -> None:
    """The day is out of date until `processed_profile` replaces its folder, and the mark with it."""
    with scope_lock(dataset.store, date):
        _symbols_mark(dataset, date).touch()


def has_new_symbols(dataset: Dataset, date: dt.date, stores: SymbolStores) -> bool:
    """Whether a module that had no symbols has them now. Servers are asked only about own libs."""
    processed = read_record(dataset.store, ProcessedRecord, date)
    missing = processed.symbols.missing if processed else []
    return any(stores.has(Module(module.debug_name, module.debug_id), ask_remotes=module.own) for module in missing)


def has_just_settled(dataset: Dataset, date: dt.date) -> bool:
    """Whether the day's volume has yet to be judged, and now can be."""
    raw = read_record(dataset.store, RawRecord, date)
    return bool(raw and raw.provisional and not dataset.is_provisional(date))


def _symbols_mark(dataset: Dataset, date: dt.date) -> Path:
    return dataset.store.day(ProcessedRecord.asset, date) / "new-symbols"


def _files_stand(dataset: Dataset, published: ArtifactsRecord) -> bool:
    site = dataset.store.published
    return all(
        (site / name).exists()
        and (site / name).stat().st_size == size
        and (match := DAILY_FILE_NAME.fullmatch(name))
        and (site / current_file_name(match["tag"])).exists()
        for name, size in published.files.items()
    )
