"""`hotspot_history`: one day's sums by hotspot and function. A day is added or redone without reading any other."""

import datetime as dt
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.history.summary import ThreadSummaryTables, summarize_thread
from hang_assets.mozilla.signature_index import heaviest_signatures, index_signatures
from hang_assets.mozilla.timeseries import TOP_COUNT
from hang_assets.pipeline.daily.audit import require_passed_audit
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import (
    HistoryRecord,
    ProcessedRecord,
    ThreadSummary,
    require_record,
    write_record,
)
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


def build_hotspot_history(dataset: Dataset, date: dt.date) -> HistoryRecord:
    groups, _ = require_passed_audit(dataset, date)
    processed = require_record(dataset.store, ProcessedRecord, date)
    if processed.fingerprint != groups.fingerprint or processed.rules != dataset.rules_fingerprint:
        raise HangAssetsError(f"leaf_groups for {date} is out of date. Materialize the whole day again.")
    record = HistoryRecord(
        processed.fingerprint,
        processed.raw,
        processed.rules,
        processed.threads,
        processed.rejected,
        processed.coverage,
        hotspots={},
        platform_counts={},
        background_count=0,
    )
    with replacing_folder(dataset.store.day(record.asset, date)) as folder:

        def summarize(thread: ThreadSummary) -> ThreadSummaryTables:
            return _write_thread(dataset, dataset.store.day(processed.asset, date), thread, record, folder)

        summaries = map_in_threads(summarize, processed.threads, dataset.workspace.workers)
        for thread, summary in zip(processed.threads, summaries, strict=True):
            record.hotspots[thread.name] = len(summary.hotspots)
            record.background_count += summary.background_count()
            for platform, count in summary.platform_counts().items():
                record.platform_counts[platform] = record.platform_counts.get(platform, 0) + count
            dataset.workspace.progress("Summing hotspots", len(record.hotspots), len(processed.threads))
        write_record(folder, record)
    return record


def _write_thread(
    dataset: Dataset, processed: Path, thread: ThreadSummary, record: HistoryRecord, day: Path
) -> ThreadSummaryTables:
    folder = thread_folder(day, thread.tag)
    # History keeps its own copy of the stacks, so that it stands when a redo of the day fails its checks.
    shutil.copytree(thread_folder(processed, thread.tag), folder)
    profile = tables.read_thread_profile(folder, thread.name)
    summary = summarize_thread(profile, dataset.rules, record.raw.traits)
    for table, rows in (
        (tables.HOTSPOTS, summary.hotspots),
        (tables.HOTSPOT_PLATFORMS, summary.hotspot_platforms),
        (tables.INCLUSIVE, summary.inclusive),
        (tables.FUNCTION_IDS, summary.function_ids),
        (tables.SIGNATURE_HOTSPOTS, summary.signature_hotspots),
        (tables.LOUD_HANGS, summary.loud_hangs),
        (tables.HOTSPOT_INDEX, summary.hotspot_index),
        (tables.FUNCTION_INDEX, summary.function_index),
        (tables.HEAVIEST, heaviest_signatures(profile, TOP_COUNT)),
        (tables.SIGNATURE_INDEX, index_signatures(profile)),
        (tables.CLIENTS, pa.table({"client": pc.unique(profile.hangs["client"]).drop_null()})),
    ):
        table.write(folder, rows)
    return summary
