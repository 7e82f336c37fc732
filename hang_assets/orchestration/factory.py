"""Everything that Dagster knows of a workspace. The UI, the daemon and `hang-assets run` all load this."""

import dagster as dg

from hang_assets.orchestration.daily_assets import daily_assets
from hang_assets.orchestration.rollup_assets import rollup_assets
from hang_assets.orchestration.steps import identifier
from hang_assets.pipeline.workspace import Workspace, open_workspace

Definitions = dg.Definitions

DAY_JOB, ROLLUP_JOB = "day", "rollup"


def workspace_definitions(workspace: Workspace) -> dg.Definitions:
    assets, jobs = [], []
    for dataset in workspace.datasets():
        for name, selection, description in (
            (DAY_JOB, daily_assets(dataset), "One build date, from its pings to its files and its history."),
            (ROLLUP_JOB, rollup_assets(dataset), "Everything that looks across days."),
        ):
            assets += selection
            # A process for each step would cost more than most steps do. Days run side by side instead.
            job = dg.define_asset_job(
                identifier(dataset.name, name), selection, description=description, executor_def=dg.in_process_executor
            )
            jobs.append(job)
    return dg.Definitions(assets=assets, jobs=jobs)


def standalone_definitions() -> dg.Definitions:
    """For a code location of our own, where runs that start from the asset graph can use one process too."""
    workspace = open_workspace().with_a_dataset()
    return dg.Definitions.merge(workspace_definitions(workspace), dg.Definitions(executor=dg.in_process_executor))
