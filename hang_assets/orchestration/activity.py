"""Find out what Dagster has in hand for a dataset, however it was launched."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import dagster as dg

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.orchestration.names import DAY_JOB, INGEST_JOB, INPUT_ASSET, ROLLUP_JOB, identifier
from hang_assets.orchestration.run_lock import is_command_at_work
from hang_assets.warehouse.run_log import Scope
from hang_assets.warehouse.workspace import Dataset

if TYPE_CHECKING:
    from dagster._core.execution.backfill import PartitionBackfill

COMMAND_TAG = "hang-assets/command"
"""It marks the runs that a command executes itself. Its value names the lock that the command holds meanwhile."""
PARTITION_TAG = "dagster/partition"

EXECUTING = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED, *EXECUTING]


def scope_of(run: dg.DagsterRun, dataset: str) -> Scope | None:
    """Return what the run works on, or None if that is not this dataset."""
    if run.job_name == identifier(dataset, INGEST_JOB) or run.asset_selection == {dg.AssetKey([dataset, INPUT_ASSET])}:
        return "ingestion"
    ours = run.job_name in (identifier(dataset, DAY_JOB), identifier(dataset, ROLLUP_JOB))
    if not ours and not any(key.path[0] == dataset for key in run.asset_selection or ()):
        return None
    try:
        return parse_date(run.tags[PARTITION_TAG]) if PARTITION_TAG in run.tags else "rollups"
    except UsageError:
        return None  # The UI lets anyone add a partition, under any name.


def is_busy(instance: dg.DagsterInstance, dataset: Dataset) -> bool:
    """Say whether a command, a backfill or a run is under way, and cancel the runs that a killed command left."""
    from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus  # `run` should not pay for it.

    # In this order, since a backfill ends only after its runs have been launched, and a command holds its lock first.
    backfills = instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]))
    runs = [run for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)) if scope_of(run, dataset.name)]
    if is_command_at_work(dataset.store):
        return True
    for run in runs:
        if COMMAND_TAG in run.tags:
            cancel_dead_run(instance, run.run_id)
    return any(COMMAND_TAG not in run.tags for run in runs) or any(_fills(b, dataset.name) for b in backfills)


def cancel_dead_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """Cancel a run whose process is gone, since it would hold a place in the queue for ever."""
    if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
        instance.report_run_canceled(run, "The process that executed this run was stopped.")


def step_failures(events: Sequence[dg.DagsterEvent]) -> str:
    """Join the causes of the failures, without Dagster's wrapping."""
    errors = [event.step_failure_data.error for event in events]
    causes = [(error.cause or error).message.strip() for error in errors if error]
    return "; ".join(causes).replace("dagster._core.definitions.events.Failure: ", "")


def _fills(backfill: "PartitionBackfill", dataset: str) -> bool:
    keys = backfill.asset_selection or ()
    return backfill.job_name == identifier(dataset, DAY_JOB) or any(key.path[0] == dataset for key in keys)
