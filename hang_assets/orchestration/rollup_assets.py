"""The assets that span all of a dataset's days. Each is also named in `pipeline.rollups.ROLLUPS`."""

import dagster as dg

from hang_assets.orchestration import metadata
from hang_assets.orchestration.findings_asset import findings_asset
from hang_assets.orchestration.site_asset import site_asset
from hang_assets.orchestration.steps import Built, Step, rollup_asset
from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from hang_assets.warehouse.workspace import Dataset

TIMESERIES = Step(
    "timeseries",
    "The history of each thread's 500 heaviest signatures, as Mozilla's dashboards read it.",
    after=["hotspot_history"],
)


def rollup_assets(dataset: Dataset) -> list[dg.AssetsDefinition]:
    where = (dataset.workspace, dataset.name)
    return [
        rollup_asset(*where, TIMESERIES, _timeseries),
        findings_asset(dataset),
        site_asset(dataset),
    ]


def _timeseries(dataset: Dataset) -> Built:
    paths = publish_timeseries(dataset)
    return Built({"files": metadata.table(("file",), [(path.name,) for path in paths])}, paths=paths)
