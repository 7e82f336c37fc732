"""The `dashboard_site` asset."""

import dagster as dg

from hang_assets.orchestration.steps import Built, Step, rollup_asset
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.warehouse.workspace import Dataset

DASHBOARD_SITE = Step(
    "dashboard_site",
    "The static dashboard in site/: the page, the dataset's overview, and a folder for each thread's day and month.",
    after=["findings"],
)


def site_asset(dataset: Dataset) -> dg.AssetsDefinition:
    return rollup_asset(dataset.workspace, dataset.name, DASHBOARD_SITE, _publish)


def _publish(dataset: Dataset) -> Built:
    published = publish_site(dataset)
    return Built(
        {
            "path": dg.MetadataValue.path(dataset.workspace.store.site),
            "folders written": published.folders_written,
            "folders kept": published.folders_kept,
        },
        paths=published.paths,
    )
