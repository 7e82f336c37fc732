"""The assets that have a partition for each build date."""

import datetime as dt

import dagster as dg

from hang_assets.orchestration import metadata
from hang_assets.orchestration.steps import Built, Check, Context, Step, daily_asset
from hang_assets.pipeline.daily import audit, health
from hang_assets.pipeline.daily.dashboard_artifacts import publish_daily_files
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.daily.leaf_groups import build_leaf_groups
from hang_assets.pipeline.daily.processing import build_processed_profile
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import ingest
from hang_assets.warehouse.workspace import Dataset

INGESTED_TAG = "hang-assets/ingested"
"""On a run whose launcher has just ingested the input, so that a backfill does not list it again for every day."""


def daily_assets(dataset: Dataset) -> list[dg.AssetsDefinition]:
    losses = Check(health.PROFILER_LOSSES, "No profile says that its profiler lost data.")
    raw_pings = Step(
        "raw_pings",
        "The pings of one build date, each once. A row is a ping, or a profile; its hangs are in the ingested parts.",
        after=[],
        checks=[
            Check(health.VOLUME, "A settled day has about as many pings as the days before it."),
            *([losses] if dataset.settings.profiles else []),
        ],
    )
    processed_profile = Step(
        "processed_profile",
        "The day's hangs, symbolicated and trimmed, by thread. A row is a hang and the signature it is charged to.",
        after=["raw_pings"],
        checks=[
            Check(health.REJECTED_SHARE, "Few hangs were rejected, and few lines quarantined."),
            Check(health.SYMBOL_COVERAGE, "On every platform, nearly all frames in our own libs have a symbol."),
        ],
        # So the UI marks the asset as out of date when either changes.
        code_version=f"rules {dataset.rules_fingerprint[:8]}, symbols {dataset.symbols_fingerprint[:8]}",
    )
    leaf_groups = Step(
        "leaf_groups",
        "Signatures grouped by their first meaningful frame, and the daily files, staged. A row is a group's member.",
        after=["processed_profile"],
        checks=[
            Check(audit.ROUND_TRIP, "Each member in the staged files walks back to the stack that was grouped.", True),
            Check(audit.TABLE_INTEGRITY, "Indices are in range, with no cycles and no duplicate rows.", True),
            Check(audit.CONSERVATION, "What was read equals what is staged plus what was rejected.", True),
        ],
    )
    dashboard_artifacts = Step(
        "dashboard_artifacts",
        "The daily files that Mozilla's dashboards read, and `current`. Only bytes that passed the checks get here.",
        after=["leaf_groups"],
    )
    hotspot_history = Step(
        "hotspot_history",
        "The day's share of history. A row is a hotspot on one thread and platform, with its time, hangs and clients.",
        after=["leaf_groups"],
    )
    where = (dataset.workspace, dataset.name)
    return [
        daily_asset(*where, raw_pings, _raw_pings, health.check_raw_pings),
        daily_asset(*where, processed_profile, _processed_profile, health.check_processed_profile),
        daily_asset(*where, leaf_groups, _leaf_groups, audit.audit_day),
        daily_asset(*where, dashboard_artifacts, _dashboard_artifacts),
        daily_asset(*where, hotspot_history, _hotspot_history),
    ]


def _raw_pings(dataset: Dataset, date: dt.date, context: Context) -> Built:
    if INGESTED_TAG not in context.run.tags:
        for file, cause in ingest(dataset).unreadable.items():
            context.log.warning(f"Cannot read {file}: {cause}")
    record = build_raw_pings(dataset, date)
    return Built(metadata.raw_metadata(record), record.fingerprint)


def _processed_profile(dataset: Dataset, date: dt.date, context: Context) -> Built:
    record = build_processed_profile(dataset, date)
    return Built(metadata.processed_metadata(record, dataset.unit), record.fingerprint)


def _leaf_groups(dataset: Dataset, date: dt.date, context: Context) -> Built:
    record = build_leaf_groups(dataset, date)
    return Built(metadata.groups_metadata(record, dataset.unit), record.fingerprint)


def _dashboard_artifacts(dataset: Dataset, date: dt.date, context: Context) -> Built:
    record = publish_daily_files(dataset, date)
    return Built(metadata.published_metadata(record), record.fingerprint)


def _hotspot_history(dataset: Dataset, date: dt.date, context: Context) -> Built:
    record = build_hotspot_history(dataset, date)
    return Built(metadata.history_metadata(record), record.fingerprint)
