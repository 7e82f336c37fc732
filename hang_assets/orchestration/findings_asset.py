"""The `findings` asset."""

import dagster as dg

from hang_assets.orchestration.steps import Built, Step, rollup_asset
from hang_assets.pipeline.workspace import Dataset


def findings_asset(dataset: Dataset) -> dg.AssetsDefinition:
    return rollup_asset(
        dataset.workspace, dataset.name, Step("findings", "", after=["hotspot_history"]), lambda _: Built({})
    )
