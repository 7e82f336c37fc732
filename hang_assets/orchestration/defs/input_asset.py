"""Define `ingested_input`, from which all other assets descend. Its body is in `pipeline/ingestion`."""

from typing import Any

import dagster as dg

from hang_assets.orchestration.defs.resource import HangAssetsStore
from hang_assets.orchestration.defs.steps import Events, asset_spec, readable_failures, table
from hang_assets.orchestration.ingesting import take_in_input
from hang_assets.orchestration.names import INPUT_ASSET, identifier, update_build_dates
from hang_assets.pipeline.ingestion.ingest import Ingested
from hang_assets.planning.days import is_too_old, look_for_symbols
from hang_assets.warehouse import tables
from hang_assets.warehouse.workspace import Dataset


class IngestConfig(dg.Config):
    look_for_symbols: bool = True


def ingested_input(dataset: Dataset) -> dg.AssetsDefinition:
    name = dataset.name
    spec = asset_spec(
        dataset,
        INPUT_ASSET,
        deps=[],
        description="Each input file, parsed once and kept by build date. A row is a hang, or a profile's stack.",
        rows=tables.INGESTED_HANGS,
        kinds={"parquet"},
    )

    @dg.multi_asset(name=identifier(name, INPUT_ASSET), specs=[spec])
    def asset(context: dg.AssetExecutionContext, config: IngestConfig, hang_assets_store: HangAssetsStore) -> Events:
        with readable_failures():
            dataset = hang_assets_store.dataset(name)
            ingested = take_in_input(dataset, context.run.run_id)
            update_build_dates(context.instance, dataset)
            recent = [date for date in dataset.manifest().days if not is_too_old(dataset, date)]
            with_symbols = look_for_symbols(dataset, recent, context.run.run_id) if config.look_for_symbols else []
        days = table(("build date",), [(str(date),) for date in with_symbols])
        yield dg.MaterializeResult(metadata=input_metadata(dataset, ingested) | {"days with new symbols": days})

    return asset


def input_metadata(dataset: Dataset, ingested: Ingested) -> dict[str, Any]:
    return {
        "files read": ingested.files,
        "lines quarantined": ingested.quarantined,
        "build dates": len(dataset.manifest().days),
        "unreadable": table(("file", "cause"), list(ingested.unreadable.items())),
    }
