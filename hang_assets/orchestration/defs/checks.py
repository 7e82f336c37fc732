"""Declare checks, and report their results to Dagster."""

import datetime as dt
from collections.abc import Sequence

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)
from msgspec.structs import replace

from hang_assets.warehouse.run_log import CheckResult


def check_spec(asset: dg.AssetSpec, name: str, holds: str, remedy: str, blocking: bool = False) -> dg.AssetCheckSpec:
    """Declare a check. Its remedy is shown in the UI, and goes into its alerts."""
    return dg.AssetCheckSpec(
        name,
        asset=asset.key,
        description=f"{holds} If it fails: {remedy}",
        blocking=blocking,
        metadata={"remedy": remedy},
        partitions_def=asset.partitions_def,
    )


def as_declared(results: Sequence[CheckResult], specs: Sequence[dg.AssetCheckSpec]) -> list[CheckResult]:
    """Give each result its declaration's asset and remedy, so that commands can show them without Dagster."""
    declared = {spec.name: {"asset": spec.asset_key.path[-1], "remedy": spec.metadata["remedy"]} for spec in specs}
    return [replace(result, **declared.get(result.name, {})) for result in results]


def check_result(key: dg.AssetKey, result: CheckResult) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=key,
        check_name=result.name,
        passed=result.passed,
        description=result.summary,
        metadata=result.figures,
        severity=dg.AssetCheckSeverity.ERROR if result.blocking else dg.AssetCheckSeverity.WARN,
    )


def check_evaluation(
    instance: dg.DagsterInstance, key: dg.AssetKey, result: CheckResult, date: dt.date | None = None
) -> dg.AssetCheckEvaluation:
    """Describe a result that was reached outside its asset's step. The UI needs its materialization."""
    partition, own = str(date) if date else None, check_result(key, result)
    wanted = dg.AssetRecordsFilter(key, asset_partitions=[partition] if partition else None)
    latest = next(iter(instance.fetch_materializations(wanted, limit=1).records), None)
    target = Target(storage_id=latest.storage_id, run_id=latest.run_id, timestamp=latest.timestamp) if latest else None
    return dg.AssetCheckEvaluation(
        key, result.name, own.passed, own.metadata, target, own.severity, own.description, partition=partition
    )


def report_check(context: dg.AssetExecutionContext, key: dg.AssetKey, result: CheckResult, date: dt.date) -> None:
    """Add another partition's result to this run. Dagster keeps only one result for each partition outside runs."""
    evaluation = check_evaluation(context.instance, key, result, date)
    kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION.value
    event = dg.DagsterEvent(kind, context.job_name, event_specific_data=evaluation, message=f"{date}: {result.summary}")
    context.instance.report_dagster_event(event, context.run.run_id)
