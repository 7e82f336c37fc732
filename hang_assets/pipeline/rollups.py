"""Whether the assets that span all of a dataset's days have seen the days as they now stand."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from hang_assets.clock import today
from hang_assets.pipeline.dashboard_site import site_is_whole
from hang_assets.pipeline.day_log import LOG_TABLE, day_lock, read_day_log
from hang_assets.pipeline.history_store import History
from hang_assets.pipeline.known_bugs import bugzilla_url
from hang_assets.pipeline.workspace import Dataset
from hang_assets.storage.files import fingerprint, read_record, write_record

ROLLUPS = ("timeseries", "findings", "dashboard_site")


class _Rollup(Struct):
    built_from: str
    timeseries_files: list[str]


def rollups_out_of_date(dataset: Dataset) -> bool:
    if not dataset.store.days(LOG_TABLE):
        return False
    current, published = rollups_fingerprint(dataset), dataset.store.published
    rollups = (read_record(_path(dataset, asset), _Rollup) for asset in ROLLUPS)
    stand = all(
        rollup and rollup.built_from == current and all((published / name).exists() for name in rollup.timeseries_files)
        for rollup in rollups
    )
    return not (stand and site_is_whole(dataset)) or bool(read_day_log(dataset.store, "rollups").faults)


def findings_are_current(dataset: Dataset) -> bool:
    rollup = read_record(_path(dataset, "findings"), _Rollup)
    return bool(rollup and rollup.built_from == rollups_fingerprint(dataset))


def rollups_lock(dataset: Dataset) -> AbstractContextManager[None]:
    return day_lock(dataset.store, "rollups")


@contextmanager
def rollup_step(dataset: Dataset, asset: str) -> Iterator[None]:
    """Hold the dataset's rollups for one step. A day that lands meanwhile leaves them out of date."""
    with rollups_lock(dataset):
        current = rollups_fingerprint(dataset)
        yield
        files = dataset.store.published.glob("hangs_timeseries_*.json") if asset == "timeseries" else ()
        write_record(_path(dataset, asset), _Rollup(current, sorted(file.name for file in files)))


def rollups_fingerprint(dataset: Dataset) -> str:
    days = [(date, day.fingerprint, dataset.is_provisional(date)) for date, day in History(dataset).days.items()]
    logs = [(date, read_day_log(dataset.store, date)) for date in dataset.store.days(LOG_TABLE)]
    # Bugzilla cannot tell us when it changes, so it is asked once a day.
    asked = bugzilla_url(dataset) and today()
    return fingerprint(days, logs, asked, msgspec.structs.replace(dataset.workspace.settings, workers=None, out=""))


def _path(dataset: Dataset, asset: str) -> Path:
    return dataset.store.root / "rollups" / f"{asset}.built.json"
