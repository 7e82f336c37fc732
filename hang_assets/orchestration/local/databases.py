"""Keep Dagster's records in SQLite as it keeps them in Postgres: in one event log, over connections that stay open.

Dagster's own SQLite storage makes a database for each run, and a new SQLAlchemy engine for each query. That costs
several times what a small day does, and leaves a file for every run. The tables here are Dagster's own.
"""

import json
import os
import sqlite3
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

import dagster as dg
import sqlalchemy as sql
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.base_storage import DagsterStorage
from dagster._core.storage.event_log import SqlEventLogStorage, SqlEventLogStorageMetadata, SqlPollingEventWatcher
from dagster._core.storage.runs import RunStorageSqlMetadata, SqliteRunStorage
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules import ScheduleStorageSqlMetadata, SqliteScheduleStorage
from dagster._core.storage.sql import get_alembic_config, run_alembic_upgrade
from dagster._serdes import ConfigurableClass, ConfigurableClassData

from hang_assets.warehouse.paths import DagsterHome

BUSY_SECONDS = 60
_KEPT_OPEN = {"poolclass": sql.QueuePool, "max_overflow": -1}

Transaction = AbstractContextManager[sql.Connection]

_engines: WeakSet[sql.Engine] = WeakSet()


class LocalInstance(dg.DagsterInstance):
    """A store's `dagster.yaml` names this class. A `storage` that the file sets takes the place of ours."""

    @staticmethod
    def config_schema() -> dict[str, Any]:
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        storage = ConfigurableClassData(
            __name__, LocalStorage.__name__, json.dumps({"home": base_dir}, ensure_ascii=False)
        )
        return {**InstanceRef.config_defaults(base_dir), "storage": storage}


class LocalStorage(DagsterStorage[dg.DagsterInstance], ConfigurableClass):
    """Opening it creates whichever of its three databases is missing."""

    def __init__(self, home: DagsterHome, inst_data: ConfigurableClassData | None = None) -> None:
        self._inst_data = inst_data
        self._runs = _Runs(home.runs_database)
        self._events = _Events(home.events_database)
        self._schedules = _Schedules(home.schedules_database)

    @property
    def inst_data(self) -> ConfigurableClassData | None:
        return self._inst_data

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {"home": str}

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData, config_value: Mapping[str, Any]) -> Self:
        return cls(DagsterHome(Path(config_value["home"])), inst_data)

    @property
    def run_storage(self) -> "_Runs":
        return self._runs

    @property
    def event_log_storage(self) -> "_Events":
        return self._events

    @property
    def schedule_storage(self) -> SqliteScheduleStorage:
        return self._schedules

    def dispose(self) -> None:
        self._runs.dispose()
        self._events.dispose()


class _Runs(SqliteRunStorage):
    def __init__(self, path: Path) -> None:
        self._engine = _engine(path, **_KEPT_OPEN)
        super().__init__(f"sqlite:///{path}")
        if _create_tables(self._engine, RunStorageSqlMetadata):
            self.migrate()
            self.optimize()

    def connect(self) -> Transaction:  # type: ignore[override]
        return self._engine.begin()

    def dispose(self) -> None:
        self._engine.dispose()


class _Schedules(SqliteScheduleStorage):
    """It keeps no connection, since an instance never closes this storage."""

    def __init__(self, path: Path) -> None:
        self._engine = _engine(path, poolclass=sql.NullPool)
        super().__init__(f"sqlite:///{path}")
        if _create_tables(self._engine, ScheduleStorageSqlMetadata):
            self.migrate()
            self.optimize()

    def connect(self) -> Transaction:  # type: ignore[override]
        return self._engine.begin()


class _Events(SqlEventLogStorage):
    def __init__(self, path: Path) -> None:
        self._engine, self._watcher = _engine(path, **_KEPT_OPEN), SqlPollingEventWatcher(self)
        if _create_tables(self._engine, SqlEventLogStorageMetadata):
            self.reindex_events()
            self.reindex_assets()
        # Dagster asks these before most queries, and only a migration changes the answers.
        self._tables = set(sql.inspect(self._engine).get_table_names())
        self._asset_columns = {column["name"] for column in sql.inspect(self._engine).get_columns("asset_keys")}

    def run_connection(self, run_id: str | None) -> Transaction:
        return self._engine.begin()

    def index_connection(self) -> Transaction:
        return self._engine.begin()

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    def _has_asset_key_col_on_connection(self, conn: sql.Connection, column_name: str) -> bool:
        return column_name in self._asset_columns

    def has_dynamic_partition(self, partitions_def_name: str, partition_key: str) -> bool:
        """Answer without building a query, since Dagster asks this twenty times in a day's run."""
        query = "SELECT 1 FROM dynamic_partitions WHERE partitions_def_name = ? AND partition = ?"
        with self._engine.connect() as connection:
            return connection.exec_driver_sql(query, (partitions_def_name, partition_key)).first() is not None

    def upgrade(self) -> None:
        with self._engine.begin() as connection:
            run_alembic_upgrade(get_alembic_config(sqlite_run_storage.__file__), connection)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self._engine.dispose()


def _engine(path: Path, **pool: Any) -> sql.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, BUSY_SECONDS, check_same_thread=False)
        # With a write-ahead log, a power cut can then lose the last events, but cannot damage the database.
        connection.execute("PRAGMA synchronous=NORMAL")
        return connection

    path.parent.mkdir(parents=True, exist_ok=True)
    engine = sql.create_engine("sqlite://", creator=connect, **pool)
    _engines.add(engine)
    return engine


def _create_tables(engine: sql.Engine, tables: sql.MetaData) -> bool:
    """Create the tables of a database that is new, and say whether it was."""
    with engine.begin() as connection:
        if sql.inspect(connection).get_table_names():
            return False
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        tables.create_all(connection)
        MigrationContext.configure(connection).stamp(_migrations(), "head")
    return True


@cache
def _migrations() -> ScriptDirectory:
    return ScriptDirectory.from_config(get_alembic_config(sqlite_run_storage.__file__))


def _close_connections() -> None:
    """Close every connection before a fork, since a child would believe that it held their locks."""
    for engine in list(_engines):
        engine.dispose()


os.register_at_fork(before=_close_connections)
