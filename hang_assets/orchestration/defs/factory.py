"""Gather everything that Dagster knows of a store. The UI, the daemon and `hang-assets run` all load this."""

from pathlib import Path

import dagster as dg

from hang_assets.orchestration.defs import alerting, automation
from hang_assets.orchestration.defs.daily_assets import daily_assets
from hang_assets.orchestration.defs.input_asset import ingested_input
from hang_assets.orchestration.defs.resource import HangAssetsStore
from hang_assets.orchestration.defs.rollup_assets import rollup_assets
from hang_assets.orchestration.names import DAY_JOB, INGEST_JOB, ROLLUP_JOB, identifier
from hang_assets.warehouse.workspace import Dataset, Workspace, open_workspace, settings_path

Definitions = dg.Definitions


def store_definitions(out: Path | None = None, config: Path | None = None) -> dg.Definitions:
    workspace, config = open_workspace(out, config, unattended=True), settings_path(config)
    store = HangAssetsStore(out=str(workspace.store.root), config=str(config.resolve()) if config else None)
    return workspace_definitions(workspace.with_a_dataset(), store)


def standalone_definitions() -> dg.Definitions:
    """Define a code location of our own, in which runs that start from the asset graph use one process too."""
    return dg.Definitions.merge(store_definitions(), dg.Definitions(executor=dg.in_process_executor))


def workspace_definitions(workspace: Workspace, store: HangAssetsStore | None = None) -> dg.Definitions:
    """Define every dataset. With no `store` to open, steps use the workspace itself, with a command's flags."""
    datasets = workspace.datasets()
    return dg.Definitions.merge(
        *map(_dataset_definitions, datasets),
        dg.Definitions(
            sensors=[alerting.lost_runs_sensor(datasets)], resources={"hang_assets_store": store or workspace}
        ),
    )


def _dataset_definitions(dataset: Dataset) -> dg.Definitions:
    ingested, daily, freshness = ingested_input(dataset), daily_assets(dataset), alerting.freshness_check(dataset)
    rollups = rollup_assets(dataset, [spec for asset in daily for spec in asset.check_specs])
    ingest_job, day_job, rollup_job = (
        dg.define_asset_job(
            identifier(dataset.name, name),
            dg.AssetSelection.assets(*assets) - dg.AssetSelection.checks(freshness),
            description=description,
            # A process for each step would cost more than most steps do. Days run side by side instead.
            executor_def=dg.in_process_executor,
        )
        for name, assets, description in (
            (INGEST_JOB, [ingested], "Parses new input, and looks for symbols that were missing."),
            (DAY_JOB, daily, "Takes one build date from its recordings to its files and its history."),
            (ROLLUP_JOB, rollups, "Builds everything that looks across days."),
        )
    )
    return dg.Definitions(
        assets=[ingested, *daily, *rollups],
        asset_checks=[freshness],
        jobs=[ingest_job, day_job, rollup_job, automation.catch_up_job(dataset)],
        schedules=[automation.daily_schedule(dataset, ingest_job)],
        sensors=[
            automation.new_input_sensor(dataset, ingest_job),
            automation.follow_up_sensor(dataset, [day_job, rollup_job]),
            alerting.alerts_sensor(dataset),
        ],
    )
