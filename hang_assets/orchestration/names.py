"""Name a dataset's assets, jobs and partitions in Dagster."""

import dagster as dg

from hang_assets.warehouse.history import count_same
from hang_assets.warehouse.workspace import Dataset

DAY_JOB, ROLLUP_JOB, INGEST_JOB, CATCH_UP_JOB = "day", "rollup", "ingest", "catch_up"
JOBS = (DAY_JOB, ROLLUP_JOB, INGEST_JOB, CATCH_UP_JOB)
INPUT_ASSET = "ingested_input"


def identifier(dataset: str, name: str = "") -> str:
    """Name a job, op or group, which cannot hold a hyphen."""
    return "_".join(filter(None, [dataset.replace("-", "__"), name]))


def asset_key(dataset: Dataset, name: str) -> dg.AssetKey:
    return dg.AssetKey([dataset.name, name])


def build_dates(dataset: Dataset) -> dg.DynamicPartitionsDefinition:
    """Partition by the days that have input, so that a gap or an idle year never counts as missing work."""
    return dg.DynamicPartitionsDefinition(name=_partitions_name(dataset))


def update_build_dates(instance: dg.DagsterInstance, dataset: Dataset) -> None:
    """Make the partitions the days that have input. Dagster lists them as added, so some may be added again."""
    name = _partitions_name(dataset)
    listed, wanted = instance.get_dynamic_partitions(name), sorted(map(str, dataset.manifest().days))
    same = count_same(listed, wanted)
    for key in listed[same:]:
        instance.delete_dynamic_partition(name, key)
    if wanted[same:]:
        instance.add_dynamic_partitions(name, wanted[same:])


def _partitions_name(dataset: Dataset) -> str:
    return identifier(dataset.name, "build_dates")
