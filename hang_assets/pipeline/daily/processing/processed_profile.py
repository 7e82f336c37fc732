"""Symbolicate, trim and sum a day, for every thread at once."""

import datetime as dt
from functools import partial
from pathlib import Path

import numpy as np

from hang_assets.pipeline.daily.processing.frames import DayFrames, symbolicate_frames
from hang_assets.pipeline.daily.processing.hangs import totals_of
from hang_assets.pipeline.daily.processing.job import Job, PartReader
from hang_assets.pipeline.daily.processing.stored_answers import read_answers, store_answers, used_symbol_files
from hang_assets.pipeline.daily.processing.threads import Threads
from hang_assets.pipeline.daily.raw_pings import Part, read_parts
from hang_assets.stacks.columns import Mask, encode, numbers, sum_by
from hang_assets.stacks.identity import redact
from hang_assets.stacks.rules import Rules
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import (
    MissingModule,
    ProcessedRecord,
    RawRecord,
    SymbolSummary,
    ThreadSummary,
    require_record,
    write_record,
)
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads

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
            _process(dataset, date, parts, folder, record)
        # With the stored answers among its files, their loss is mended while the stores can still answer.
        write_record(folder, record, elsewhere=dataset.store.day(tables.SYMBOLS.name, date).glob("*.parquet"))
    return record


def _process(dataset: Dataset, date: dt.date, parts: list[Part], folder: Path, record: ProcessedRecord) -> None:
    workspace, rules = dataset.workspace, dataset.rules
    readers = [_reader(dataset, date, part) for part in parts]
    with dataset.symbol_stores() as stores:
        earlier = read_answers(dataset, date)
        job = Job(readers, rules, record.raw.traits, stores, earlier, workspace.workers, workspace.progress)
        frames = symbolicate_frames(job)
    store_answers(dataset, date, earlier, frames)
    tables.SYMBOL_FILES.write(folder, used_symbol_files(frames))
    builder = Threads.of(job, frames)
    day = builder.day

    thread_of_hang, names = encode(day.hangs["thread"])
    weights = sum_by(thread_of_hang, numbers(day.hangs["weight"]), len(names))
    threads = sorted(
        ((row, names[row].as_py()) for row in np.flatnonzero(np.bincount(thread_of_hang)).tolist()),
        key=lambda thread: (thread[1] not in rules.threads, -weights[thread[0]], thread[1]),
    )
    record.rejected = day.rejected
    if surplus := [row for row, _ in threads[MAX_THREADS:]]:
        record.rejected["too_many_threads"] = totals_of(day.hangs.filter(np.isin(thread_of_hang, surplus)))

    def build(thread: tuple[int, str]) -> ThreadSummary:
        row, name = thread
        profile = builder.profile(name, np.flatnonzero(thread_of_hang == row))
        summary = ThreadSummary(name, rules.tag(name), totals_of(profile.hangs), len(profile.signatures))
        tables.write_thread_profile(thread_folder(folder, summary.tag), profile)
        return summary

    built = map_in_threads(build, threads[:MAX_THREADS], workspace.workers)
    record.threads = sorted(built, key=lambda thread: thread.name)
    record.coverage = day.coverage
    record.revisions = day.revisions
    record.symbols = _symbol_summary(dataset, frames, day.used_frames)
    record.debug_names = _debug_names(rules, frames, day.used_frames)
    # Other sources could name only what has no symbol yet, or what a map may apply to.
    if record.symbols.unresolved or frames.named.maps:
        found = f"{record.symbols.unresolved} missing, {len(frames.named.answers)} mapped"
        record.built_from |= {"symbol sources": dataset.symbols_fingerprint, "symbols": found}


def _reader(dataset: Dataset, date: dt.date, part: Part) -> PartReader:
    frames = partial(tables.INGESTED_FRAMES.read_part, dataset.store, date, part.name)
    return PartReader(part.pings, frames, partial(part.read_hangs, dataset.store, date))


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
