"""Dagster runs in this process, with no daemon."""

import datetime as dt
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dagster as dg

from hang_assets.orchestration.activity import COMMAND_TAG, UNFINISHED, cancel_dead_run, step_failures
from hang_assets.orchestration.daily_assets import INGESTED_TAG
from hang_assets.orchestration.factory import workspace_definitions
from hang_assets.orchestration.local.instance import databases_kept_open, open_instance, storage_errors
from hang_assets.orchestration.local.interrupts import interrupts_passed_on
from hang_assets.orchestration.steps import DAY_JOB, ROLLUP_JOB, identifier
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

    def prepare(self) -> None:
        """Do now what every worker would otherwise do for itself."""
        with storage_errors(self.workspace.store):
            self.instance.all_asset_keys()
        self.definitions.get_repository_def().load_all_definitions()

    def day(self, dataset: str, date: dt.date, only: Sequence[str] = ()) -> str | None:
        selection = [dg.AssetKey([dataset, name]) for name in only] or None
        failure = self._execute(dataset, DAY_JOB, str(date), partition_key=str(date), asset_selection=selection)
        return failure and ("; ".join(read_run_log(self.workspace.dataset(dataset).store, date).faults) or failure)

    def rollups(self, dataset: str) -> str | None:
        return self._execute(dataset, ROLLUP_JOB, "rollups")

    def _execute(self, dataset: str, job: str, lock: str, **options: Any) -> str | None:
        owner = {COMMAND_TAG: f"{dataset}.{lock}"}
        # With the lock in our hands, any such run is dead.
        dead = dg.RunsFilter(tags=owner, statuses=UNFINISHED)
        with interrupts_passed_on(), storage_errors(self.workspace.store):
            for run in self.instance.get_runs(dead):
                cancel_dead_run(self.instance, run.run_id)
            run_id, tags = str(uuid.uuid4()), owner | {INGESTED_TAG: "true"}
            with databases_kept_open(self.workspace.store, run_id):
                result = self.definitions.resolve_job_def(identifier(dataset, job)).execute_in_process(
                    _QUIET, self.instance, raise_on_error=False, run_id=run_id, tags=tags, **options
                )
        return None if result.success else step_failures(result.get_step_failure_events()) or "the run did not finish"
