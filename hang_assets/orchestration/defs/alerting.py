"""Alert from the daemon. Steps log their own results, so it adds only what no step can: lost runs, and silence."""

import datetime as dt
import time
from collections.abc import Sequence

import dagster as dg
import msgspec

from hang_assets.alerts.conditions import send_alerts
from hang_assets.alerts.freshness import FRESHNESS, REMEDY, check_freshness
from hang_assets.orchestration.activity import COMMAND_TAG, PARTITION_TAG, is_busy, scope_of, step_failures
from hang_assets.orchestration.defs.automation import read_cursor
from hang_assets.orchestration.defs.checks import check_evaluation, check_result
from hang_assets.orchestration.defs.resource import HangAssetsStore
from hang_assets.orchestration.names import asset_key, identifier
from hang_assets.warehouse.run_log import CheckResult, record_lost_run
from hang_assets.warehouse.workspace import Dataset

LONGEST_HOLD_SECONDS = 30 * 60
"""Alerts wait for the work that is under way, so that a backfill makes one digest, but no longer than this."""

_NO_DAY = CheckResult(FRESHNESS, True, "No day has come yet")


class _AlertsCursor(msgspec.Struct):
    last_sent: float
    freshness: str = ""
    """It is what was last reported."""

    def text(self) -> str:
        return msgspec.json.encode(self).decode()


def freshness_check(dataset: Dataset) -> dg.AssetChecksDefinition:
    """Define the check that new days keep coming. It matters when nothing runs, so the alerts sensor reports it."""
    name, key = dataset.name, asset_key(dataset, "dashboard_site")
    spec = dg.AssetCheckSpec(FRESHNESS, asset=key, description=f"New days keep coming. If it fails: {REMEDY}")

    @dg.multi_asset_check(name=identifier(name, FRESHNESS), specs=[spec])
    def freshness(hang_assets_store: HangAssetsStore) -> dg.AssetCheckResult:
        return check_result(key, check_freshness(hang_assets_store.dataset(name)) or _NO_DAY)

    return freshness


def alerts_sensor(dataset: Dataset) -> dg.SensorDefinition:
    name, key = dataset.name, asset_key(dataset, "dashboard_site")

    @dg.sensor(
        name=identifier(name, "alerts"),
        description="Announces what has begun or ceased to fail, and reports the freshness check.",
        minimum_interval_seconds=dataset.workspace.settings.automation.poll_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def alerts(context: dg.SensorEvaluationContext, hang_assets_store: HangAssetsStore) -> dg.SensorResult:
        dataset, now = hang_assets_store.dataset(name), time.time()
        cursor = read_cursor(context, _AlertsCursor(now))
        if is_busy(context.instance, dataset) and now - cursor.last_sent < LONGEST_HOLD_SECONDS:
            return dg.SensorResult(skip_reason="Waiting for the work that is under way.", cursor=cursor.text())
        if dataset.store.root.exists():
            dataset.workspace.remember()  # These become the last good settings and rules.
        events = send_alerts(dataset, unattended=True)
        evaluation = check_evaluation(context.instance, key, check_freshness(dataset) or _NO_DAY)
        reported = f"{evaluation.description} {evaluation.target_materialization_data}"
        return dg.SensorResult(
            skip_reason=f"New alerts: {len(events)}.",
            cursor=_AlertsCursor(now, reported).text(),
            asset_events=[evaluation] if reported != cursor.freshness else [],
        )

    return alerts


def lost_runs_sensor(datasets: Sequence[Dataset]) -> dg.SensorDefinition:
    @dg.run_failure_sensor(
        name="hang_assets_lost_runs",
        description="Notes the runs whose process died or never started, so that `status` and alerts know of them.",
        minimum_interval_seconds=min(dataset.workspace.settings.automation.poll_seconds for dataset in datasets),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def lost_runs(context: dg.RunFailureSensorContext) -> None:
        run = context.dagster_run
        for dataset in datasets if COMMAND_TAG not in run.tags else ():
            scope = scope_of(run, dataset.name)
            has_input = not isinstance(scope, dt.date) or scope in dataset.manifest().days
            if scope and has_input and _is_latest(context.instance, run, dataset.name):
                cause = step_failures(context.get_step_failure_events()) or context.failure_event.message
                record_lost_run(dataset.store, scope, run.run_id, cause or "the run did not finish")

    return lost_runs


def _is_latest(instance: dg.DagsterInstance, run: dg.DagsterRun, dataset: str) -> bool:
    """Say whether the run is the last attempt at its work."""
    if PARTITION_TAG in run.tags:
        alike = instance.get_runs(dg.RunsFilter(tags={PARTITION_TAG: run.tags[PARTITION_TAG]}))
    else:
        alike = instance.get_runs(dg.RunsFilter(job_name=run.job_name), limit=1)
    return next((other.run_id for other in alike if scope_of(other, dataset)), None) == run.run_id
