"""`hotspot_history`: one day's sums by hotspot and function. A day is added or redone without reading any other."""

import datetime as dt
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.errors import HangAssetsError
from hang_assets.history.signature_index import heaviest_signatures, index_signatures
from hang_assets.history.summary import ThreadSummaryTables, summarize_thread
from hang_assets.history.timeseries import TOP_COUNT
from hang_assets.pipeline.audit import require_passed_audit
from hang_assets.pipeline.processing import read_thread_profile
from hang_assets.pipeline.processing.processed_profile import rules_fingerprint
from hang_assets.pipeline.receipts import (
    HistoryReceipt,
    ProcessedReceipt,
    ThreadSummary,
    require_receipt,
    write_receipt,
)
from hang_assets.pipeline.workspace import Dataset
from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.files import write_mappable_table, write_table
from hang_assets.storage.layout import thread_folder
from hang_assets.workers import map_in_threads


def build_hotspot_history(dataset: Dataset, date: dt.date) -> HistoryReceipt:
    groups, _ = require_passed_audit(dataset, date)
    processed = require_receipt(dataset.store, ProcessedReceipt, date)
    if processed.fingerprint != groups.fingerprint or processed.rules != rules_fingerprint(dataset.rules):
        raise HangAssetsError(f"leaf_groups for {date} is out of date. Materialize the whole day again.")
    measure = dataset.manifest().measure
    receipt = HistoryReceipt(
        processed.fingerprint,
        processed.raw,
        processed.rules,
        processed.threads,
        processed.rejected,
        processed.coverage,
        has_durations=processed.raw.kind == "pings" or bool(measure and measure.name.startswith("hangs")),
        hotspots={},
        platform_counts={},
        background_count=0,
    )
    with replacing_folder(dataset.store.day(receipt.asset, date)) as folder:

        def summarize(thread: ThreadSummary) -> ThreadSummaryTables:
            return _write_thread(dataset, dataset.store.day(processed.asset, date), thread, receipt, folder)

        summaries = map_in_threads(summarize, processed.threads, dataset.workspace.workers)
        for thread, summary in zip(processed.threads, summaries, strict=True):
            receipt.hotspots[thread.name] = len(summary.hotspots)
            receipt.background_count += summary.background_count()
            for platform, count in summary.platform_counts().items():
                receipt.platform_counts[platform] = receipt.platform_counts.get(platform, 0) + count
            dataset.workspace.progress("Summing hotspots", len(receipt.hotspots), len(processed.threads))
        write_receipt(folder, receipt)
    return receipt


def _write_thread(
    dataset: Dataset, processed: Path, thread: ThreadSummary, receipt: HistoryReceipt, day: Path
) -> ThreadSummaryTables:
    folder = thread_folder(day, thread.tag)
    # History keeps its own copy of the stacks, so that it stands when a redo of the day fails its checks.
    shutil.copytree(thread_folder(processed, thread.tag), folder)
    profile = read_thread_profile(processed, thread)
    summary = summarize_thread(profile, dataset.rules, receipt.has_durations, receipt.raw.kind == "pings")
    for name, table in vars(summary).items():
        if name.endswith("_index"):
            write_mappable_table(folder / f"{name}.arrow", table)
        else:
            write_table(folder / f"{name}.parquet", table)
    write_table(folder / "heaviest.parquet", heaviest_signatures(profile, TOP_COUNT))
    write_mappable_table(folder / "signature_index.arrow", index_signatures(profile))
    write_mappable_table(folder / "clients.arrow", pa.table({"client": pc.unique(profile.hangs["client"]).drop_null()}))
    return summary
