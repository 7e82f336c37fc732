"""Ingest as a step with a log, for the asset `ingested_input` and for `run`, which has yet to import Dagster."""

import datetime as dt
from collections.abc import Mapping

from hang_assets.pipeline.ingestion.ingest import Ingested, ingest
from hang_assets.planning.days import remove_emptied_days
from hang_assets.stacks.labels import Labels
from hang_assets.warehouse.run_log import logged_step
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import Meanwhile


def take_in_input(
    dataset: Dataset,
    run_id: str | None,
    profile_date: dt.date | None = None,
    labels: Mapping[str, Labels] | None = None,
    meanwhile: Meanwhile = None,
) -> Ingested:
    """Ingest what is new, and remove the results of each day that this leaves with no recordings."""
    with logged_step(dataset.store, "ingestion", "ingest", run_id):
        ingested = ingest(dataset, profile_date, meanwhile=meanwhile, labels=labels)
        remove_emptied_days(dataset)
    return ingested
