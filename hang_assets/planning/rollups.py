"""Whether the assets that span all of a dataset's days have seen the days as they now stand."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from hang_assets.bugs.known import bugzilla_url
from hang_assets.clock import today
from hang_assets.pipeline.rollups.dashboard_site import site_is_whole
from hang_assets.storage.files import fingerprint, read_json, write_json
from hang_assets.warehouse.history import History
from hang_assets.warehouse.run_log import LOG_TABLE, read_run_log, scope_lock
from hang_assets.warehouse.workspace import Dataset

ROLLUPS = ("timeseries", "findings", "dashboard_site")


class _Rollup(Struct):
    built_from: str
    timeseries_files: list[str]


def rollups_out_of_date(dataset: Dataset) -> bool:
    if not dataset.store.days(LOG_TABLE):
        return False
    current, published = rollups_fingerprint(dataset), dataset.store.published
    rollups = (read_json(_path(dataset, asset), _Rollup) for asset in ROLLUPS)
    stand = all(
        rollup and rollup.built_from == current and all((published / name).exists() for name in rollup.timeseries_files)
        for rollup in rollups
    )
    return not (stand and site_is_whole(dataset)) or bool(read_run_log(dataset.store, "rollups").faults)


def findings_are_current(dataset: Dataset) -> bool:
    rollup = read_json(_path(dataset, "findings"), _Rollup)
    return bool(rollup and rollup.built_from == rollups_fingerprint(dataset))


def rollups_lock(dataset: Dataset) -> AbstractContextManager[None]:
    return scope_lock(dataset.store, "rollups")


@contextmanager
def rollup_step(dataset: Dataset, asset: str) -> Iterator[None]:
    """Hold the dataset's rollups for one step. A day that lands meanwhile leaves them out of date."""
    with rollups_lock(dataset):
        current = rollups_fingerprint(dataset)
        yield
        files = dataset.store.published.glob("hangs_timeseries_*.json") if asset == "timeseries" else ()
        write_json(_path(dataset, asset), _Rollup(current, sorted(file.name for file in files)))


def rollups_fingerprint(dataset: Dataset) -> str:
    days = [(date, day.fingerprint, dataset.is_provisional(date)) for date, day in History(dataset).days.items()]
    logs = [(date, read_run_log(dataset.store, date)) for date in dataset.store.days(LOG_TABLE)]
    # Bugzilla cannot tell us when it changes, so it is asked once a day.
    asked = bugzilla_url(dataset) and today()
    return fingerprint(days, logs, asked, msgspec.structs.replace(dataset.workspace.settings, workers=None, out=""))


def _path(dataset: Dataset, asset: str) -> Path:
    return dataset.store.root / "rollups" / f"{asset}.built.json"
