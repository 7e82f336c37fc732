"""Erase runs from the store's Dagster instance and from a deployment's, whose events name functions and files."""

import datetime as dt
import os
import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import cast

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, AssetKeyTable, SqlEventLogStorageTable
from sqlalchemy.exc import DBAPIError

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.activity import PARTITION_TAG
from hang_assets.orchestration.local.databases import BUSY_SECONDS
from hang_assets.orchestration.local.instance import open_instance, storage_errors
from hang_assets.orchestration.names import INPUT_ASSET, JOBS, asset_key, identifier, update_build_dates
from hang_assets.settings import OUT_VARIABLE
from hang_assets.warehouse.paths import DagsterHome, Store
from hang_assets.warehouse.workspace import Dataset


def erase_runs(dataset: Dataset, dates: Collection[dt.date] | None) -> None:
    """Erase the dataset's runs for these days, and those that span its days. With None, erase all of its runs."""
    store = dataset.workspace.store
    days = None if dates is None else set(map(str, dates))
    if home := _deployment_home(store):
        try:
            with dg.DagsterInstance.from_config(str(home)) as instance:
                _erase_from(instance, dataset, days)
        except (DBAPIError, dg.DagsterError) as error:
            raise HangAssetsError(
                f"The runs of the Dagster instance in {home} cannot be erased: {type(error).__name__}. "
                "Start its database, and give the command again."
            ) from None
    own = DagsterHome(store.dagster_home)
    if not own.root.exists():
        return
    with storage_errors(store), open_instance(store) as instance:
        _erase_from(instance, dataset, days)
        # SQLite leaves a deleted row's bytes in its file.
        for path in filter(Path.exists, (own.runs_database, own.events_database)):
            with closing(sqlite3.connect(path, BUSY_SECONDS)) as database:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _deployment_home(store: Store) -> Path | None:
    """Return the instance that a deployment keeps outside the store. Its services name both in their environment."""
    home, out = (os.environ.get(name) for name in ("DAGSTER_HOME", OUT_VARIABLE))
    if not home or not out or Path(out).resolve() != store.root.resolve():
        return None
    return Path(home) if Path(home).resolve() != store.dagster_home.resolve() else None


def _erase_from(instance: dg.DagsterInstance, dataset: Dataset, days: set[str] | None) -> None:
    events = cast(SqlEventLogStorage, instance.event_log_storage)
    for run in instance.get_runs():
        day = run.tags.get(PARTITION_TAG)
        if _is_about(run, dataset) and (days is None or day is None or day in days):
            _erase_copies(events, run.run_id)
            events.delete_events(run.run_id)
            instance.run_storage.delete_run(run.run_id)
    _erase_runless(events, asset_key(dataset, INPUT_ASSET))
    update_build_dates(instance, dataset)


def _is_about(run: dg.DagsterRun, dataset: Dataset) -> bool:
    """Say whether the run is the dataset's. One that was started from the asset graph is known by its assets."""
    keys = [*(run.asset_selection or ()), *(check.asset_key for check in run.asset_check_selection or ())]
    jobs = [identifier(dataset.name, job) for job in JOBS]
    return run.job_name in jobs or any(key.path[0] == dataset.name for key in keys)


def _erase_copies(events: SqlEventLogStorage, run_id: str) -> None:
    """Erase the second copies of checks' results and of assets' last events. Dagster has no call for that."""
    checks, assets = AssetCheckExecutionsTable, AssetKeyTable
    with events.index_connection() as connection:
        connection.execute(checks.delete().where(checks.c.run_id == run_id))
        of_run = assets.c.last_materialization.contains(run_id)
        connection.execute(assets.update().where(of_run).values(last_materialization=None, cached_status_data=None))


def _erase_runless(events: SqlEventLogStorage, key: dg.AssetKey) -> None:
    """Erase what commands have reported of their ingestion, which belongs to no run."""
    log, assets = SqlEventLogStorageTable, AssetKeyTable
    with events.index_connection() as connection:
        for table in (log, assets):
            connection.execute(table.delete().where(table.c.asset_key == key.to_string()))
