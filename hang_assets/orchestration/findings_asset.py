"""The `findings` asset."""

import dagster as dg

from hang_assets.history.finding import REGRESSIONS
from hang_assets.orchestration import metadata
from hang_assets.orchestration.steps import Built, Check, Step, rollup_asset
from hang_assets.pipeline.rollups.findings import KNOWN_BUGS, build_findings, check_findings
from hang_assets.warehouse.workspace import Dataset

FINDINGS = Step(
    "findings",
    "A row is a lasting change in a hotspot, named for the function that explains it, or a notice about the data.",
    after=["hotspot_history"],
    checks=[
        Check(REGRESSIONS, "No regression that is still open was raised in the last seven build dates."),
        Check(KNOWN_BUGS, "Each known bug's tags match a function, and Bugzilla answers."),
    ],
)


def findings_asset(dataset: Dataset) -> dg.AssetsDefinition:
    return rollup_asset(dataset.workspace, dataset.name, FINDINGS, _build, check_findings)


def _build(dataset: Dataset) -> Built:
    return Built(metadata.findings_metadata(build_findings(dataset)), paths=[dataset.store.findings])
