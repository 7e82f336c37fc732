"""Dagster runs in this process, with no daemon."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dagster as dg

from hang_assets.orchestration.daily_assets import INGESTED_TAG
from hang_assets.orchestration.factory import DAY_JOB, ROLLUP_JOB, workspace_definitions
from hang_assets.orchestration.instance import open_instance
from hang_assets.orchestration.steps import identifier
from hang_assets.pipeline.day_log import read_day_log
from hang_assets.pipeline.workspace import Workspace

COMMAND_TAG = "hang-assets/command"
"""On runs that a command executes itself. Its value names the lock that the command holds meanwhile."""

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
        self.instance.all_asset_keys()
        self.definitions.get_repository_def().load_all_definitions()

    def day(self, dataset: str, date: dt.date, only: Sequence[str] = ()) -> str | None:
        selection = [dg.AssetKey([dataset, name]) for name in only] or None
        failure = self._execute(dataset, DAY_JOB, str(date), partition_key=str(date), asset_selection=selection)
        return failure and ("; ".join(read_day_log(self.workspace.dataset(dataset).store, date).faults) or failure)

    def rollups(self, dataset: str) -> str | None:
        return self._execute(dataset, ROLLUP_JOB, "rollups")

    def _execute(self, dataset: str, job: str, lock: str, **options: Any) -> str | None:
        owner = {COMMAND_TAG: f"{dataset}.{lock}"}
        # With the lock in our hands, any such run is dead, and would hold a place in the UI's queue for ever.
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
        for run in self.instance.get_runs(dg.RunsFilter(tags=owner, statuses=unfinished)):
            self.instance.report_run_canceled(run, "The command that executed this run was killed.")
        result = self.definitions.resolve_job_def(identifier(dataset, job)).execute_in_process(
            _QUIET, self.instance, raise_on_error=False, tags=owner | {INGESTED_TAG: "true"}, **options
        )
        errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
        causes = [(error.cause or error).message.strip() for error in errors if error]
        if any("DagsterExecutionInterruptedError" in cause for cause in causes):
            raise KeyboardInterrupt
        failure = "; ".join(causes).replace("dagster._core.definitions.events.Failure: ", "")
        return None if result.success else failure or "the run did not finish"
