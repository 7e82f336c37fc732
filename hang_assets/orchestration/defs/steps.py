"""Wrap each asset's body in a step that holds the lock, keeps the run log, and judges the checks.

Checks run inside their asset's step, since a step of their own would cost more than they do.
"""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from hang_assets.clock import parse_date
from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.defs.checks import as_declared, check_result, report_check
from hang_assets.orchestration.defs.resource import HangAssetsStore
from hang_assets.orchestration.names import asset_key, identifier
from hang_assets.warehouse.records import HistoryRecord
from hang_assets.warehouse.run_log import CheckResult, logged_step, record_checks
from hang_assets.warehouse.tables import Table
from hang_assets.warehouse.workspace import Dataset

Materialized = dg.MaterializeResult[None]
Events = Iterator[Materialized | dg.AssetCheckResult]
DailyBody = Callable[[Dataset, dt.date], Materialized]
DailyJudge = Callable[[Dataset, dt.date], list[CheckResult]]
RollupBody = Callable[[dg.AssetExecutionContext, Dataset], Materialized]


def asset_spec(
    dataset: Dataset, name: str, *, deps: Sequence[str], rows: Table | None = None, **more: Any
) -> dg.AssetSpec:
    """Declare one of a dataset's assets. `rows` is its main table, whose columns the UI shows."""
    columns = [dg.TableColumn(field.name, _type_name(field.type)) for field in (rows.schema if rows else ())]
    return dg.AssetSpec(
        asset_key(dataset, name),
        deps=[asset_key(dataset, parent) for parent in deps],
        group_name=identifier(dataset.name),
        metadata={"dagster/column_schema": dg.TableSchema(columns)} if columns else None,
        skippable=True,
        **more,
    )


def daily_asset(
    spec: dg.AssetSpec, checks: Sequence[dg.AssetCheckSpec] = (), judge: DailyJudge = lambda dataset, date: []
) -> Callable[[DailyBody], dg.AssetsDefinition]:
    """Make an asset of a function that builds one day."""
    name, step = spec.key.path

    def judged(dataset: Dataset, date: dt.date) -> list[CheckResult]:
        results = as_declared(judge(dataset, date), checks)
        record_checks(dataset.store, date, results)
        return results

    def on_every_day(context: dg.AssetExecutionContext, dataset: Dataset) -> list[CheckResult]:
        """Judge all days, since the UI's "Execute all" names no partition."""
        by_day = {date: judged(dataset, date) for date in dataset.store.days(HistoryRecord.asset)}
        for date, results in by_day.items():
            for result in _selected(context, results):
                report_check(context, spec.key, result, date)
        return [_across_days(check, by_day) for check in checks]

    def decorate(build: DailyBody) -> dg.AssetsDefinition:
        @dg.multi_asset(name=identifier(name, step), specs=[spec], check_specs=checks, can_subset=True)
        def asset(context: dg.AssetExecutionContext, hang_assets_store: HangAssetsStore) -> Events:
            built = []
            with readable_failures():
                dataset = hang_assets_store.dataset(name)
                if context.selected_asset_keys or context.has_partition_key:
                    date = parse_date(context.partition_key)
                    if date not in dataset.manifest().days:
                        raise HangAssetsError(f"There is no input for {date}, so there is nothing to build.")
                    with logged_step(dataset.store, date, step, context.run.run_id):
                        built += [build(dataset, date)] if context.selected_asset_keys else []
                        results = judged(dataset, date)
                else:
                    results = on_every_day(context, dataset)
            yield from built
            yield from (check_result(spec.key, result) for result in _selected(context, results))

        return asset

    return decorate


def rollup_asset(
    spec: dg.AssetSpec,
    checks: Sequence[dg.AssetCheckSpec] = (),
    judge: Callable[[Dataset], list[CheckResult]] = lambda dataset: [],
) -> Callable[[RollupBody], dg.AssetsDefinition]:
    """Make an asset of a function that works on all of a dataset's days."""
    name, step = spec.key.path

    def decorate(build: RollupBody) -> dg.AssetsDefinition:
        @dg.multi_asset(name=identifier(name, step), specs=[spec], check_specs=checks, can_subset=True)
        def asset(context: dg.AssetExecutionContext, hang_assets_store: HangAssetsStore) -> Events:
            with readable_failures():
                dataset = hang_assets_store.dataset(name)
                with logged_step(dataset.store, "rollups", step, context.run.run_id):
                    built = [build(context, dataset)] if context.selected_asset_keys else []
                    results = as_declared(judge(dataset), checks)
                    record_checks(dataset.store, "rollups", results)
            yield from built
            yield from (check_result(spec.key, result) for result in _selected(context, results))

        return asset

    return decorate


@contextmanager
def readable_failures() -> Iterator[None]:
    """Show an error that is meant for users as a step's failure, without a traceback."""
    try:
        yield
    except (HangAssetsError, OSError) as error:
        raise dg.Failure(str(error)) from None


def table(columns: Sequence[str], rows: Sequence[Sequence[str | float]]) -> dg.TableMetadataValue | str:
    """Make metadata of names from the data, which must never go into Markdown."""
    if not rows:
        return "none"
    schema = dg.TableSchema([dg.TableColumn(name) for name in columns])
    return dg.MetadataValue.table([dg.TableRecord(dict(zip(columns, row, strict=True))) for row in rows], schema)


def _selected(context: dg.AssetExecutionContext, results: Sequence[CheckResult]) -> list[CheckResult]:
    names = {key.name for key in context.selected_asset_check_keys}
    return [result for result in results if result.name in names]


def _across_days(check: dg.AssetCheckSpec, by_day: Mapping[dt.date, list[CheckResult]]) -> CheckResult:
    failed = [str(date) for date, results in by_day.items() for r in results if r.name == check.name and not r.passed]
    summary = f"It fails on {', '.join(failed)}" if failed else f"It passes on all {len(by_day)} days"
    return CheckResult(check.name, not failed, summary, check.blocking)


def _type_name(column_type: Any) -> str:
    return "string" if str(column_type).startswith(("dictionary", "large_string")) else str(column_type)
