"""Symbolicate, trim and sum a day, for every thread at once."""

import datetime as dt
from pathlib import Path

import numpy as np

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.processing.addresses import symbol_sources
from hang_assets.pipeline.processing.frames import DayFrames, symbolicate_frames
from hang_assets.pipeline.processing.hangs import DayHangs, collect_hangs, totals_of
from hang_assets.pipeline.raw_pings import Part, gather_parts
from hang_assets.pipeline.receipts import (
    ProcessedReceipt,
    RawReceipt,
    SymbolSummary,
    ThreadSummary,
    require_receipt,
    write_receipt,
)
from hang_assets.pipeline.workspace import Dataset
from hang_assets.stacks.columns import Ints, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import TABLES, ThreadProfile, build_thread_profile
from hang_assets.stacks.trimming import Trimmer
from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.files import fingerprint, read_table, write_table
from hang_assets.storage.layout import thread_folder
from hang_assets.workers import map_in_threads

MAX_THREADS = 64
"""Each thread gets its own files. Firefox reports three."""


def build_processed_profile(dataset: Dataset, date: dt.date) -> ProcessedReceipt:
    raw = require_receipt(dataset.store, RawReceipt, date)
    manifest = dataset.manifest()
    if manifest.fingerprint(date) != raw.fingerprint:
        raise HangAssetsError(f"New input for {date} came after raw_pings was built. Materialize raw_pings again.")
    parts = gather_parts(dataset, manifest, date, ["key", "client"])
    no_symbols = SymbolSummary(symbol_sources(dataset), 0, 0, 0, [])
    receipt = ProcessedReceipt("", raw, rules_fingerprint(dataset.rules), [], {}, {}, no_symbols, {})
    with replacing_folder(dataset.store.day(receipt.asset, date)) as folder:
        if parts:
            _process(dataset, date, parts, folder, receipt)
        receipt.fingerprint = fingerprint(raw.fingerprint, receipt.rules, receipt.symbols.unresolved)
        write_receipt(folder, receipt)
    return receipt


def rules_fingerprint(rules: Rules) -> str:
    # The order of noise classes matters, and a fingerprint sorts keys.
    return fingerprint(rules, rules.noise_class_names())


def read_thread_profile(day: Path, thread: ThreadSummary) -> ThreadProfile:
    folder = thread_folder(day, thread.tag)
    return ThreadProfile.from_tables(thread.name, {name: read_table(folder / f"{name}.parquet") for name in TABLES})


def _process(dataset: Dataset, date: dt.date, parts: list[Part], folder: Path, receipt: ProcessedReceipt) -> None:
    frames = symbolicate_frames(dataset, date, parts)
    # A daily file's stacks were trimmed before they were published.
    trim_rules = Rules() if receipt.raw.kind == "daily_files" else dataset.rules
    trimmer = Trimmer.of(trim_rules, frames.calls.functions, frames.calls.function)
    day = collect_hangs(dataset, date, receipt.raw.kind, parts, frames, trimmer)

    thread_of_hang, names = encode(day.hangs["thread"])
    weights = sum_by(thread_of_hang, numbers(day.hangs["weight"]), len(names))
    threads = sorted(
        ((row, names[row].as_py()) for row in np.flatnonzero(np.bincount(thread_of_hang)).tolist()),
        key=lambda thread: (thread[1] not in dataset.rules.threads, -weights[thread[0]], thread[1]),
    )
    receipt.rejected = day.rejected
    if surplus := [row for row, _ in threads[MAX_THREADS:]]:
        receipt.rejected["too_many_threads"] = totals_of(day.hangs.filter(np.isin(thread_of_hang, surplus)))

    def build(thread: tuple[int, str]) -> ThreadSummary:
        row, name = thread
        profile = _thread_profile(name, np.flatnonzero(thread_of_hang == row), day, frames, trimmer)
        summary = ThreadSummary(name, dataset.rules.tag(name), totals_of(profile.hangs), len(profile.signatures))
        for table_name, table in profile.to_tables().items():
            write_table(thread_folder(folder, summary.tag) / f"{table_name}.parquet", table)
        return summary

    built = map_in_threads(build, threads[:MAX_THREADS], dataset.workspace.workers)
    receipt.threads = sorted(built, key=lambda thread: thread.name)
    receipt.coverage = day.coverage
    receipt.symbols = frames.summary(dataset, day.used_frames)
    receipt.debug_names = frames.debug_names(dataset, day.used_frames)


def _thread_profile(name: str, rows: Ints, day: DayHangs, frames: DayFrames, trimmer: Trimmer) -> ThreadProfile:
    stack_of_hang, examples = encode_rows(day.stack_of_hang[rows])
    stacks = day.stacks.take(day.stack_of_hang[rows[examples]])
    trimmed = Ragged.concat([trimmer.trim(slab.expand(frames.chains)) for _, slab in stacks.slabs()])
    return build_thread_profile(name, frames.calls, trimmed, stack_of_hang, day.hangs.drop_columns("thread").take(rows))
