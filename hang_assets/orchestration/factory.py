"""Everything that Dagster knows of a workspace. The UI, the daemon and `hang-assets run` all load this."""

from collections.abc import Callable

import dagster as dg

from hang_assets.orchestration import alerting, automation
from hang_assets.orchestration.daily_assets import daily_assets
from hang_assets.orchestration.rollup_assets import rollup_assets
from hang_assets.orchestration.steps import DAY_JOB, ROLLUP_JOB, identifier
from hang_assets.warehouse.workspace import Dataset, Workspace, open_workspace

Definitions = dg.Definitions


def workspace_definitions(workspace: Workspace, reopen: Callable[[], Workspace] | None = None) -> dg.Definitions:
    """Sensors call `reopen` at each tick, and so see the settings that were changed or remembered after loading."""
    current = reopen or (lambda: workspace)
    datasets = workspace.datasets()
    return dg.Definitions.merge(
        *(_dataset_definitions(dataset, current) for dataset in datasets),
        dg.Definitions(sensors=[alerting.lost_runs_sensor(datasets)]),
    )


def standalone_definitions() -> dg.Definitions:
    """For a code location of our own, where runs that start from the asset graph can use one process too."""
    definitions = workspace_definitions(open_workspace().with_a_dataset(), open_workspace)
    return dg.Definitions.merge(definitions, dg.Definitions(executor=dg.in_process_executor))


def _dataset_definitions(dataset: Dataset, current: Callable[[], Workspace]) -> dg.Definitions:
    def reopen() -> Dataset:
        return current().with_a_dataset().dataset(dataset.name)

    daily, rollups = daily_assets(dataset), rollup_assets(dataset)
    freshness = alerting.freshness_check(dataset)
    jobs = [
        dg.define_asset_job(
            identifier(dataset.name, name),
            dg.AssetSelection.assets(*assets) - dg.AssetSelection.checks(freshness),
            description=description,
            # A process for each step would cost more than most steps do. Days run side by side instead.
            executor_def=dg.in_process_executor,
        )
        for name, assets, description in (
            (DAY_JOB, daily, "One build date, from its pings to its files and its history."),
            (ROLLUP_JOB, rollups, "Everything that looks across days."),
        )
    ]
    ingestion = automation.ingest_job(dataset)
    return dg.Definitions(
        assets=[*daily, *rollups],
        asset_checks=[freshness],
        jobs=[*jobs, ingestion],
        schedules=[automation.daily_schedule(dataset, ingestion)],
        sensors=[
            automation.new_input_sensor(dataset, reopen, ingestion),
            automation.follow_up_sensor(dataset, reopen, jobs),
            alerting.alerts_sensor(dataset, reopen),
        ],
    )
