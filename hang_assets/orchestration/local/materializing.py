"""Execute Dagster's jobs in this process, with no daemon."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dagster as dg

from hang_assets.orchestration.activity import COMMAND_TAG, UNFINISHED, cancel_dead_run, step_failures
from hang_assets.orchestration.defs.factory import workspace_definitions
from hang_assets.orchestration.defs.input_asset import input_metadata
from hang_assets.orchestration.local.instance import open_instance, storage_errors
from hang_assets.orchestration.local.interrupts import interrupts_passed_on
from hang_assets.orchestration.names import DAY_JOB, INPUT_ASSET, ROLLUP_JOB, asset_key, identifier, update_build_dates
from hang_assets.pipeline.ingestion.ingest import Ingested
from hang_assets.warehouse.run_log import read_run_log
from hang_assets.warehouse.workspace import Workspace

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Materializer:
    """Each method returns why its run failed, or None. The caller holds the lock for the day or the rollups."""

    workspace: Workspace

    @cached_property
    def instance(self) -> dg.DagsterInstance:
        return open_instance(self.workspace.store)

    @cached_property
    def definitions(self) -> dg.Definitions:
        return workspace_definitions(self.workspace)

    def prepare(self, ingested: Mapping[str, Ingested]) -> None:
        """Tell Dagster what the command has ingested, and do now what every worker would otherwise do for itself."""
        with storage_errors(self.workspace.store):
            for dataset in self.workspace.datasets():
                update_build_dates(self.instance, dataset)
                if dataset.name in ingested:
                    metadata = input_metadata(dataset, ingested[dataset.name])
                    event = dg.AssetMaterialization(asset_key(dataset, INPUT_ASSET), metadata=metadata)
                    self.instance.report_runless_asset_event(event)
        self.definitions.get_repository_def().load_all_definitions()

    def day(self, dataset: str, date: dt.date, only: Sequence[str] = ()) -> str | None:
        selection = [dg.AssetKey([dataset, name]) for name in only] or None
        failure = self._execute(dataset, DAY_JOB, str(date), partition_key=str(date), asset_selection=selection)
        return failure and ("; ".join(read_run_log(self.workspace.dataset(dataset).store, date).faults) or failure)

    def rollups(self, dataset: str) -> str | None:
        with storage_errors(self.workspace.store):
            update_build_dates(self.instance, self.workspace.dataset(dataset))
        return self._execute(dataset, ROLLUP_JOB, "rollups")

    def close(self) -> None:
        if "instance" in vars(self):
            self.instance.dispose()

    def _execute(self, dataset: str, job: str, lock: str, **options: Any) -> str | None:
        owner = {COMMAND_TAG: f"{dataset}.{lock}"}
        # With the lock in our hands, any such run is dead.
        dead = dg.RunsFilter(tags=owner, statuses=UNFINISHED)
        with interrupts_passed_on(), storage_errors(self.workspace.store):
            for run in self.instance.get_runs(dead):
                cancel_dead_run(self.instance, run.run_id)
            result = self.definitions.resolve_job_def(identifier(dataset, job)).execute_in_process(
                _QUIET, self.instance, raise_on_error=False, tags=owner, **options
            )
        return None if result.success else step_failures(result.get_step_failure_events()) or "the run did not finish"
