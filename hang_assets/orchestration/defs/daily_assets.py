"""Define the assets that have a partition for each build date. Their bodies are in `pipeline/daily`."""

import datetime as dt
from pathlib import PurePath
from typing import Any

import dagster as dg

from hang_assets.orchestration.defs.checks import check_spec
from hang_assets.orchestration.defs.steps import Materialized, asset_spec, daily_asset, table
from hang_assets.orchestration.names import INPUT_ASSET, build_dates
from hang_assets.pipeline.daily import audit, health
from hang_assets.pipeline.daily.dashboard_artifacts import publish_daily_files
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.daily.leaf_groups import build_leaf_groups
from hang_assets.pipeline.daily.processing import build_processed_profile
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.stacks.units import format_amount, weight_per_unit
from hang_assets.warehouse import tables
from hang_assets.warehouse.records import DayRecord, Totals, results_version
from hang_assets.warehouse.workspace import Dataset

_SHOWN_MODULES = 10


def daily_assets(dataset: Dataset) -> list[dg.AssetsDefinition]:
    return [
        asset(dataset) for asset in (raw_pings, processed_profile, leaf_groups, dashboard_artifacts, hotspot_history)
    ]


def raw_pings(dataset: Dataset) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "raw_pings",
        deps=[INPUT_ASSET],
        description="The recordings of one build date, each once. A row is a ping or a profile.",
        rows=tables.PINGS,
        kinds={"parquet"},
        partitions_def=build_dates(dataset),
    )
    checks = [
        check_spec(
            spec,
            health.VOLUME,
            "A settled day has about as many recordings as were due.",
            "Look for a missing or partial file, or a changed sample rate.",
        )
    ]
    if dataset.settings.holds_profiles:
        holds = "No profile says that its profiler lost data."
        checks.append(check_spec(spec, health.PROFILER_LOSSES, holds, "Record again, with a larger buffer."))
    if dataset.settings.budget is not None:
        holds = "The application hangs for no more seconds in an hour than its budget."
        checks.append(check_spec(spec, health.BUDGET, holds, "See `hang-assets top` for that day, and `findings`."))

    @daily_asset(spec, checks, judge=health.check_raw_pings)
    def build(dataset: Dataset, date: dt.date) -> Materialized:
        raw = build_raw_pings(dataset, date)
        figures = {
            "hangs read": round(raw.read.count),
            "clients": raw.clients,
            "duplicates dropped": raw.duplicates,
            "quarantined": table(("reason", "lines"), list(raw.quarantined.items())),
        }
        return _materialized(raw, raw.pings, figures)

    return build


def processed_profile(dataset: Dataset) -> dg.AssetsDefinition:
    # With this, the UI marks the asset as out of date when any of them changes.
    versions = [*results_version().values(), dataset.rules_fingerprint[:8], dataset.symbols_fingerprint[:8]]
    spec = asset_spec(
        dataset,
        "processed_profile",
        deps=["raw_pings"],
        description="The day's stacks, symbolicated and trimmed, by thread. A row is a hang and its signature.",
        rows=tables.HANGS,
        kinds={"parquet"},
        partitions_def=build_dates(dataset),
        code_version="results {}, rules {}, symbols {}".format(*versions),
    )
    checks = [
        check_spec(
            spec,
            health.REJECTED_SHARE,
            "Few hangs were unusable, and few lines quarantined.",
            "Read the dataset's quarantine/ in the warehouse, and mend what writes the input.",
        ),
        check_spec(
            spec,
            health.SYMBOL_COVERAGE,
            "On every platform, nearly all frames in our own libs have a symbol.",
            "Upload the symbols of the modules that it names. The day is then built again.",
        ),
    ]

    @daily_asset(spec, checks, judge=health.check_processed_profile)
    def build(dataset: Dataset, date: dt.date) -> Materialized:
        day = build_processed_profile(dataset, date)
        threads = [(t.name, *_amounts(dataset, t.totals), t.signatures) for t in day.threads]
        rejected = [(reason, *_amounts(dataset, totals)) for reason, totals in day.rejected.items()]
        missing = [(m.debug_name, m.debug_id, m.addresses) for m in day.symbols.missing[:_SHOWN_MODULES]]
        figures = {
            f"total {dataset.unit}": day.counted.weight / weight_per_unit(dataset.unit),
            "threads": table(("thread", "hangs", "total", "signatures"), threads),
            "rejected": table(("reason", "hangs", "total"), rejected),
            "addresses": day.symbols.addresses,
            "addresses without a symbol": day.symbols.unresolved,
            "modules without symbols": day.symbols.missing_count,
            "first of those modules": table(("module", "debug id", "addresses"), missing),
        }
        return _materialized(day, round(day.counted.count), figures)

    return build


def leaf_groups(dataset: Dataset) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "leaf_groups",
        deps=["processed_profile"],
        description="Signatures by their first meaningful frame, and the daily files, staged. A row is a member.",
        rows=tables.MEMBERS,
        kinds={"parquet", "json"},
        partitions_def=build_dates(dataset),
    )
    remedy = (
        "Build the day again. If it still fails and you have its input, move the day's files out of the warehouse's "
        "ingested/ and run again, so that they are read anew. Failing that, report a bug."
    )
    checks = [
        check_spec(spec, name, holds, remedy, blocking=True)
        for name, holds in (
            (audit.ROUND_TRIP, "Each member in the staged files walks back to the stack that was grouped."),
            (audit.TABLE_INTEGRITY, "Indices are in range, with no cycles and no duplicate rows."),
            (audit.CONSERVATION, "What was read equals what is staged plus what was rejected."),
        )
    ]

    @daily_asset(spec, checks, judge=audit.audit_day)
    def build(dataset: Dataset, date: dt.date) -> Materialized:
        day = build_leaf_groups(dataset, date)
        top = [(group.thread, *_amounts(dataset, group.totals), group.members, group.name) for group in day.top]
        figures = {
            "groups": sum(day.groups.values()),
            "top groups": table(("thread", "hangs", "total", "members", "group"), top),
        }
        return _materialized(day, day.members, figures)

    return build


def dashboard_artifacts(dataset: Dataset) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "dashboard_artifacts",
        deps=["leaf_groups"],
        description="The daily files that Mozilla's dashboards read. Only bytes that passed the checks get here.",
        kinds={"json"},
        partitions_def=build_dates(dataset),
    )

    @daily_asset(spec)
    def build(dataset: Dataset, date: dt.date) -> Materialized:
        day = publish_daily_files(dataset, date)
        files = [(PurePath(path).name, format_amount(size, "bytes")) for path, size in day.files.items()]
        return _materialized(day, None, {"bytes": sum(day.files.values()), "files": table(("file", "size"), files)})

    return build


def hotspot_history(dataset: Dataset) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "hotspot_history",
        deps=["processed_profile", "leaf_groups"],
        description="The day's sums, once its groups have passed their checks. A row is a hotspot in one thread.",
        rows=tables.HOTSPOTS,
        kinds={"parquet"},
        partitions_def=build_dates(dataset),
    )

    @daily_asset(spec)
    def build(dataset: Dataset, date: dt.date) -> Materialized:
        day = build_hotspot_history(dataset, date)
        threads = table(("thread", "hotspots"), list(day.hotspots.items()))
        return _materialized(day, sum(day.hotspots.values()), {"threads": threads})

    return build


def _materialized(record: DayRecord, rows: int | None, figures: dict[str, Any]) -> Materialized:
    counted = {} if rows is None else {"dagster/partition_row_count": rows}
    return dg.MaterializeResult(metadata=counted | figures, data_version=dg.DataVersion(record.fingerprint))


def _amounts(dataset: Dataset, totals: Totals) -> tuple[int, str]:
    amount = format_amount(totals.weight / weight_per_unit(dataset.unit), dataset.unit)
    return round(totals.count), amount.replace(" ", "\N{NO-BREAK SPACE}")
