"""Whether the assets that span all of a dataset's days have seen the days as they now stand."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec

from hang_assets.pipeline.day_log import LOG_TABLE, read_day_log
from hang_assets.pipeline.history_store import History
from hang_assets.pipeline.workspace import Dataset
from hang_assets.storage.files import fingerprint, read_record, write_record
from hang_assets.storage.locks import locked

ROLLUPS = ("timeseries",)


def rollups_out_of_date(dataset: Dataset) -> bool:
    if not dataset.store.days(LOG_TABLE):
        return False
    current = _fingerprint(dataset)
    built_from = {read_record(_path(dataset, asset), str) for asset in ROLLUPS}
    return built_from != {current}


def rollups_lock(dataset: Dataset) -> AbstractContextManager[None]:
    return locked(dataset.store.lock_file("rollups"))


@contextmanager
def rollup_step(dataset: Dataset, asset: str) -> Iterator[None]:
    """Hold the dataset's rollups for one step. A day that lands meanwhile leaves them out of date."""
    with rollups_lock(dataset):
        current = _fingerprint(dataset)
        yield
        write_record(_path(dataset, asset), current)


def _fingerprint(dataset: Dataset) -> str:
    days = [(date, day.fingerprint, dataset.is_provisional(date)) for date, day in History(dataset).days.items()]
    logs = [(date, read_day_log(dataset.store, date)) for date in dataset.store.days(LOG_TABLE)]
    return fingerprint(days, logs, msgspec.structs.replace(dataset.workspace.settings, workers=None, out=""))


def _path(dataset: Dataset, asset: str) -> Path:
    return dataset.store.root / "rollups" / f"{asset}.json"
