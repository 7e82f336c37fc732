"""The one way in which a pipeline function becomes a Dagster asset with its checks."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from hang_assets.errors import HangAssetsError
from hang_assets.planning.rollups import recorded_rollup
from hang_assets.sources.pings.shapes import FIRST_BUILD_DATE
from hang_assets.warehouse.run_log import CheckResult, logged_step, record_checks
from hang_assets.warehouse.workspace import Dataset, Workspace

Context = dg.AssetExecutionContext

DAY_JOB, ROLLUP_JOB, INGEST_JOB = "day", "rollup", "ingest"


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool = False


@dataclass(frozen=True)
class Built:
    metadata: Mapping[str, Any]
    fingerprint: str | None = None
    paths: Sequence[Path] = ()


@dataclass(frozen=True)
class Step:
    name: str
    description: str
    after: Sequence[str]
    checks: Sequence[Check] = ()
    code_version: str = "1"


def build_dates() -> dg.DailyPartitionsDefinition:
    # A build may be dated tomorrow, somewhere.
    return dg.DailyPartitionsDefinition(start_date=str(FIRST_BUILD_DATE), end_offset=2)


def identifier(dataset: str, name: str = "") -> str:
    """For jobs, ops and groups, whose names cannot hold a hyphen."""
    return "_".join(filter(None, [dataset.replace("-", "__"), name]))


def daily_asset(
    workspace: Workspace,
    dataset_name: str,
    step: Step,
    build: Callable[[Dataset, dt.date, Context], Built],
    check: Callable[[Dataset, dt.date], list[CheckResult]] | None = None,
) -> dg.AssetsDefinition:
    def work(context: Context, materialize: bool) -> tuple[Built | None, list[CheckResult]]:
        dataset, date = workspace.dataset(dataset_name), dt.date.fromisoformat(context.partition_key)
        with logged_step(dataset.store, date, step.name, context.run.run_id):
            built = build(dataset, date, context) if materialize else None
            results = check(dataset, date) if check else []
            record_checks(dataset.store, date, results)
        return built, results

    return _asset(dataset_name, step, build_dates(), work)


def rollup_asset(
    workspace: Workspace,
    dataset_name: str,
    step: Step,
    build: Callable[[Dataset], Built],
    check: Callable[[Dataset], list[CheckResult]] | None = None,
) -> dg.AssetsDefinition:
    """An asset over all of a dataset's days."""

    def work(context: Context, materialize: bool) -> tuple[Built | None, list[CheckResult]]:
        dataset, built = workspace.dataset(dataset_name), None
        with logged_step(dataset.store, "rollups", step.name, context.run.run_id):
            if materialize:
                with recorded_rollup(dataset, step.name) as paths:
                    built = build(dataset)
                    paths += built.paths
            results = check(dataset) if check else []
            record_checks(dataset.store, "rollups", results)
        return built, results

    return _asset(dataset_name, step, None, work)


def _asset(
    dataset: str,
    step: Step,
    partitions: dg.DailyPartitionsDefinition | None,
    work: Callable[[Context, bool], tuple[Built | None, list[CheckResult]]],
) -> dg.AssetsDefinition:
    """Checks run inside their asset's step, since a step of their own would cost more than they do."""
    key = dg.AssetKey([dataset, step.name])
    spec = dg.AssetSpec(
        key,
        deps=[dg.AssetKey([dataset, name]) for name in step.after],
        description=step.description,
        group_name=identifier(dataset),
        partitions_def=partitions,
        code_version=step.code_version,
        skippable=True,
    )
    check_specs = [
        dg.AssetCheckSpec(c.name, asset=key, description=c.description, blocking=c.blocking, partitions_def=partitions)
        for c in step.checks
    ]

    @dg.multi_asset(name=identifier(dataset, step.name), specs=[spec], check_specs=check_specs, can_subset=True)
    def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        try:
            built, results = work(context, key in context.selected_asset_keys)
        except (HangAssetsError, OSError) as error:
            raise dg.Failure(str(error)) from None
        if built:
            version = dg.DataVersion(built.fingerprint) if built.fingerprint else None
            yield dg.MaterializeResult(asset_key=key, metadata=built.metadata, data_version=version)
        for result in results:
            if dg.AssetCheckKey(key, result.name) in context.selected_asset_check_keys:
                yield dg.AssetCheckResult(
                    asset_key=key,
                    check_name=result.name,
                    passed=result.passed,
                    description=result.summary,
                    severity=dg.AssetCheckSeverity.ERROR if result.blocking else dg.AssetCheckSeverity.WARN,
                )

    return asset
