"""Symbolicate, trim and sum a day, for every thread at once."""

import datetime as dt
from functools import partial
from pathlib import Path

import numpy as np

from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.runs import sort_into_runs
from hang_assets.pipeline.daily.processing.storing import store_thread
from hang_assets.pipeline.daily.processing.symbolication.frames import DayFrames
from hang_assets.pipeline.daily.processing.symbolication.stored_answers import (
    read_answers,
    symbolicate_and_store,
    used_symbol_files,
)
from hang_assets.pipeline.daily.processing.threads import cut_thread
from hang_assets.pipeline.daily.raw_pings import Part, read_parts
from hang_assets.spill import Spill, spilling
from hang_assets.stacks.columns import Mask
from hang_assets.stacks.identity import redact
from hang_assets.stacks.rules import Rules
from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.files import uncompressed_size
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import (
    MissingModule,
    ProcessedRecord,
    RawRecord,
    SymbolSummary,
    ThreadSummary,
    Totals,
    require_record,
    write_record,
)
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_overlapping

MAX_THREADS = 64
"""Each thread gets its own files. Firefox reports three."""

LISTED_MISSING_MODULES = 200


def build_processed_profile(dataset: Dataset, date: dt.date) -> ProcessedRecord:
    raw = require_record(dataset.store, RawRecord, date)
    parts = read_parts(dataset, date, ["key", "client", "labels", "build_id"])
    built_from = raw.built_from | {"rules": dataset.rules_fingerprint}
    no_symbols = SymbolSummary(dataset.symbols_fingerprint, 0, 0, 0, [])
    record = ProcessedRecord(raw, dataset.rules_fingerprint, [], {}, {}, no_symbols, {}, built_from=built_from)
    with replacing_folder(dataset.store.day(record.asset, date)) as folder:
        if parts:
            with spilling(folder) as spill:
                _process(dataset, date, parts, folder, record, spill)
        # With the stored answers among its files, their loss is mended while the stores can still answer.
        write_record(folder, record, elsewhere=dataset.store.day(tables.SYMBOLS.name, date).glob("*.parquet"))
    return record


def _process(
    dataset: Dataset, date: dt.date, parts: list[Part], folder: Path, record: ProcessedRecord, spill: Spill
) -> None:
    workspace, rules = dataset.workspace, dataset.rules
    readers, earlier = [_reader(dataset, date, part) for part in parts], read_answers(dataset, date)
    with dataset.symbol_stores() as stores:
        job = Job(readers, rules, record.raw.traits, stores, spill, earlier, workspace.workers, workspace.progress)
        frames = symbolicate_and_store(dataset, date, job)
    tables.SYMBOL_FILES.write(folder, used_symbol_files(frames))
    day = sort_into_runs(job, frames)
    _describe_symbols(dataset, frames, day.used_frames, record)
    del frames  # They are large, and the threads need none of them.

    threads = sorted(day.by_thread, key=lambda name: (name not in rules.threads, -day.totals(name).weight, name))
    record.rejected = dict(day.notes.rejected)
    if surplus := threads[MAX_THREADS:]:
        record.rejected["too_many_threads"] = sum(map(day.totals, surplus), Totals())

    def store(name: str) -> ThreadSummary:
        tag = rules.tag(name)
        signatures = store_thread(job, name, cut_thread(day, name, job.workers), thread_folder(folder, tag))
        return ThreadSummary(name, tag, day.totals(name), signatures)

    stored = map_overlapping(store, threads[:MAX_THREADS], job.workers)
    record.threads = sorted(stored, key=lambda thread: thread.name)
    record.coverage = day.notes.coverage()
    record.revisions = day.notes.revisions()


def _describe_symbols(dataset: Dataset, frames: DayFrames, used: Mask, record: ProcessedRecord) -> None:
    record.symbols = _symbol_summary(dataset, frames, used)
    record.debug_names = _debug_names(dataset.rules, frames, used)
    # Other sources could name only what has no symbol yet, or what a map may apply to.
    if record.symbols.unresolved or frames.named.maps:
        found = f"{record.symbols.unresolved} missing, {len(frames.named.answers)} mapped"
        record.built_from |= {"symbol sources": dataset.symbols_fingerprint, "symbols": found}


def _reader(dataset: Dataset, date: dt.date, part: Part) -> PartReader:
    frames = partial(tables.INGESTED_FRAMES.read_part, dataset.store, date, part.name)
    size = uncompressed_size(dataset.store.part_file(date, part.name, tables.INGESTED_HANGS.name))
    return PartReader(part.pings, frames, partial(part.read_hangs, dataset.store, date), size)


def _symbol_summary(dataset: Dataset, frames: DayFrames, used: Mask) -> SymbolSummary:
    """Describe the frames that are in a hang that counts."""
    rules, missing = dataset.rules, []
    addresses = np.bincount(frames.module_of_frame[used & frames.module_missing])
    for row in np.flatnonzero(addresses):
        name, debug_id = frames.modules[row]
        is_own = rules.lib(name) in rules.libs.own
        missing.append(MissingModule(_shown(name, rules), debug_id, is_own, int(addresses[row])))
    for wanted, frame_count in frames.named.missing_maps.items():
        missing.append(MissingModule(wanted.file, _shown(wanted.release, rules), True, frame_count))
    missing.sort(key=lambda module: (not module.own, -module.addresses, module.debug_name, module.debug_id))
    return SymbolSummary(
        dataset.symbols_fingerprint,
        addresses=int((used & frames.is_address).sum()),
        unresolved=int((used & frames.unresolved).sum()),
        missing_count=len(missing),
        missing=missing[:LISTED_MISSING_MODULES],
    )


def _debug_names(rules: Rules, frames: DayFrames, used: Mask) -> dict[str, str]:
    """Give each lib the last in order of the modules that go by its name."""
    rows = np.flatnonzero(np.bincount(frames.module_of_frame[used]))
    names = sorted({frames.modules[row].debug_name for row in rows})
    return {_shown(rules.lib(name), rules): _shown(name, rules) for name in names}


def _shown(name: str, rules: Rules) -> str:
    return redact(name) if rules.names.redact else name
