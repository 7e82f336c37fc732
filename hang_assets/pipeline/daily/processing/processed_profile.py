"""Symbolicate, trim and sum a day, for every thread at once."""

import datetime as dt
from pathlib import Path

import numpy as np

from hang_assets.pipeline.daily.processing.frames import DayFrames, symbolicate_frames
from hang_assets.pipeline.daily.processing.hangs import DayHangs, collect_hangs, totals_of
from hang_assets.pipeline.daily.raw_pings import Part, read_parts
from hang_assets.stacks.columns import Ints, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile, build_thread_profile
from hang_assets.stacks.trimming import Trimmer
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import (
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


def build_processed_profile(dataset: Dataset, date: dt.date) -> ProcessedRecord:
    raw = require_record(dataset.store, RawRecord, date)
    parts = read_parts(dataset, date, ["key", "client", "labels"])
    built_from = raw.built_from | {"rules": dataset.rules_fingerprint}
    no_symbols = SymbolSummary(dataset.symbols_fingerprint, 0, 0, 0, [])
    record = ProcessedRecord(raw, dataset.rules_fingerprint, [], {}, {}, no_symbols, {}, built_from=built_from)
    with replacing_folder(dataset.store.day(record.asset, date)) as folder:
        if parts:
            _process(dataset, date, parts, folder, record)
        # Other sources could name only what has no symbol yet.
        if unresolved := record.symbols.unresolved:
            record.built_from |= {"symbol sources": dataset.symbols_fingerprint, "symbols": f"{unresolved} missing"}
        write_record(folder, record)
    return record


def _process(dataset: Dataset, date: dt.date, parts: list[Part], folder: Path, record: ProcessedRecord) -> None:
    frames = symbolicate_frames(dataset, date, parts)
    trim_rules = Rules() if record.raw.traits.is_trimmed else dataset.rules
    trimmer = Trimmer.of(trim_rules, frames.calls.functions, frames.calls.function)
    day = collect_hangs(dataset, date, record.raw.traits, parts, frames, trimmer)

    thread_of_hang, names = encode(day.hangs["thread"])
    weights = sum_by(thread_of_hang, numbers(day.hangs["weight"]), len(names))
    threads = sorted(
        ((row, names[row].as_py()) for row in np.flatnonzero(np.bincount(thread_of_hang)).tolist()),
        key=lambda thread: (thread[1] not in dataset.rules.threads, -weights[thread[0]], thread[1]),
    )
    record.rejected = day.rejected
    if surplus := [row for row, _ in threads[MAX_THREADS:]]:
        record.rejected["too_many_threads"] = totals_of(day.hangs.filter(np.isin(thread_of_hang, surplus)))

    def build(thread: tuple[int, str]) -> ThreadSummary:
        row, name = thread
        profile = _thread_profile(name, np.flatnonzero(thread_of_hang == row), day, frames, trimmer)
        summary = ThreadSummary(name, dataset.rules.tag(name), totals_of(profile.hangs), len(profile.signatures))
        tables.write_thread_profile(thread_folder(folder, summary.tag), profile)
        return summary

    built = map_in_threads(build, threads[:MAX_THREADS], dataset.workspace.workers)
    record.threads = sorted(built, key=lambda thread: thread.name)
    record.coverage = day.coverage
    record.symbols = frames.summary(dataset, day.used_frames)
    record.debug_names = frames.debug_names(dataset, day.used_frames)


def _thread_profile(name: str, rows: Ints, day: DayHangs, frames: DayFrames, trimmer: Trimmer) -> ThreadProfile:
    stack_of_hang, examples = encode_rows(day.stack_of_hang[rows])
    stacks = day.stacks.take(day.stack_of_hang[rows[examples]])
    trimmed = Ragged.concat([trimmer.trim(slab.expand(frames.chains)) for _, slab in stacks.slabs()])
    return build_thread_profile(name, frames.calls, trimmed, stack_of_hang, day.hangs.drop_columns("thread").take(rows))
