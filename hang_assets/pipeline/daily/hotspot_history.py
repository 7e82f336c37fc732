"""`hotspot_history` sums one day by hotspot and function. A day is added or redone without reading any other."""

import datetime as dt
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from hang_assets.errors import HangAssetsError
from hang_assets.history.summing.label_sets import PING_COLUMNS, SummedRecordings, sum_recordings
from hang_assets.history.summing.summary import ThreadSummaryTables, summarize_pieces, summarize_thread
from hang_assets.mozilla.signature_index import index_signatures, spell_heaviest
from hang_assets.mozilla.timeseries import TOP_COUNT
from hang_assets.pipeline.daily.audit import require_passed_audit
from hang_assets.spill import spilling
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadPieces, ThreadProfile
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.pieces import open_thread
from hang_assets.warehouse.records import (
    HistoryRecord,
    ProcessedRecord,
    RawRecord,
    ThreadSummary,
    require_record,
    write_record,
)
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import alongside, map_in_threads, map_overlapping


def build_hotspot_history(dataset: Dataset, date: dt.date) -> HistoryRecord:
    groups, _ = require_passed_audit(dataset, date)
    processed = require_record(dataset.store, ProcessedRecord, date)
    if processed.fingerprint != groups.fingerprint or processed.rules != dataset.rules_fingerprint:
        raise HangAssetsError(f"leaf_groups for {date} is out of date. Materialize the whole day again.")
    workers = dataset.workspace.workers
    with replacing_folder(dataset.store.day(HistoryRecord.asset, date)) as day, spilling(day) as spill:

        def write_thread(thread: ThreadSummary) -> ThreadSummaryTables:
            folder = thread_folder(day, thread.tag)
            # History keeps its own copy of the stacks, so that it stands when a redo of the day fails its checks.
            shutil.copytree(thread_folder(dataset.store.day(processed.asset, date), thread.tag), folder)
            pieces = open_thread(folder, thread.name, workers)
            with alongside(partial(_index_for_timeseries, pieces, folder), workers):
                summary = summarize_pieces(pieces, dataset.rules, processed.raw.traits, processed.raw.clients, spill)
            by_table = _by_table(summary)
            list(map_in_threads(lambda table: table.write(folder, by_table[table]), by_table, workers))
            with tables.SIGNATURE_HOTSPOTS.writing(folder) as write_piece:
                for piece in summary.signature_pieces:
                    write_piece(pa.table(piece.read()))
            return summary

        def sum_pings() -> SummedRecordings:
            pings = tables.PINGS.read(dataset.store.day(RawRecord.asset, date), PING_COLUMNS)
            return sum_recordings(pings, dataset.rules)

        summaries = []
        with alongside(sum_pings, workers) as summed:
            for summary in map_overlapping(write_thread, processed.threads, workers):
                summaries.append(summary)
                dataset.workspace.progress("Summing hotspots", len(summaries), len(processed.threads))
        recordings = summed.result()
        tables.LABEL_SETS.write(day, recordings.label_sets)
        record = _record(processed, summaries, recordings)
        write_record(day, record)
    return record


def _index_for_timeseries(thread: ThreadPieces, folder: Path) -> None:
    def index(piece: int) -> pa.Table:
        signatures = tables.SIGNATURES.read(folder, ["key_digest", "weight", "count"], piece)
        return index_signatures(signatures, thread.read_hangs(piece, ["signature", "client"]))

    tables.TIMESERIES_CANDIDATES.write(
        folder, spell_heaviest(tables.HEAVIEST.read(folder), thread.functions, TOP_COUNT)
    )
    with tables.SIGNATURE_INDEX.writing(folder) as write_piece:
        for piece in thread.map(index):
            write_piece(piece)


def sum_day(
    processed: ProcessedRecord | HistoryRecord, pings: pa.Table, profiles: Sequence[ThreadProfile], rules: Rules
) -> tuple[HistoryRecord, dict[str, dict[tables.Table, pa.Table]]]:
    """Return a day's record and each thread's sums, without storing them. Profiles are in the order of the threads."""
    summaries = [summarize_thread(profile, rules, processed.raw.traits, processed.raw.clients) for profile in profiles]
    by_thread = {
        profile.name: _by_table(summary) | {tables.SIGNATURE_HOTSPOTS: summary.signature_hotspots}
        for profile, summary in zip(profiles, summaries, strict=True)
    }
    return _record(processed, summaries, sum_recordings(pings, rules)), by_thread


def _record(
    processed: ProcessedRecord | HistoryRecord, summaries: Sequence[ThreadSummaryTables], recordings: SummedRecordings
) -> HistoryRecord:
    platform_counts: Counter[str] = Counter()
    for summary in summaries:
        platform_counts.update(summary.platform_counts())
    return HistoryRecord(
        processed.raw,
        processed.rules,
        processed.threads,
        processed.rejected,
        processed.coverage,
        hotspots={thread.name: len(own.hotspots) for thread, own in zip(processed.threads, summaries, strict=True)},
        platform_counts=dict(platform_counts),
        background_count=sum(summary.background_count() for summary in summaries),
        recorded=recordings.platforms,
        releases=recordings.releases,
        built_from=processed.built_from,
    )


def _by_table(summary: ThreadSummaryTables) -> dict[tables.Table, pa.Table]:
    return {
        tables.HOTSPOTS: summary.hotspots,
        tables.HOTSPOT_PLATFORMS: summary.hotspot_platforms,
        tables.INCLUSIVE: summary.inclusive,
        tables.FUNCTION_IDS: summary.function_ids,
        tables.LOUD_HANGS: summary.loud_hangs,
        tables.HOTSPOT_INDEX: summary.hotspot_index,
        tables.FUNCTION_INDEX: summary.function_index,
        tables.HOTSPOT_SCATTER: summary.hotspot_scatter,
        tables.FUNCTION_SCATTER: summary.function_scatter,
    }
