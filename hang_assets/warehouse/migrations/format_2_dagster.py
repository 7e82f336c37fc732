"""Upgrade the Dagster instance of a store from format 1, which kept a database for each run, to format 2."""

import sqlite3
from contextlib import closing

from hang_assets.errors import HangAssetsError
from hang_assets.storage.atomic import replace_file
from hang_assets.warehouse.paths import DagsterHome, Store

_INSTANCE_CLASS = """
instance_class:
  module: hang_assets.orchestration.local.databases
  class: LocalInstance
"""

# The shared log has a copy of some events already, and other tables refer to those by their ids.
_COPY_EVENTS = """
INSERT INTO event_logs (run_id, event, dagster_event_type, timestamp, step_key, asset_key, partition)
SELECT run_id, event, dagster_event_type, timestamp, step_key, asset_key, partition FROM run.event_logs
WHERE event NOT IN (SELECT event FROM main.event_logs WHERE run_id = ?) ORDER BY id
"""


def merge_event_logs(store: Store) -> None:
    """Move each run's events into the shared log, and have the instance keep all later ones there."""
    home = DagsterHome(store.dagster_home)
    config = home.config_file.read_text("utf-8") if home.config_file.exists() else ""
    if home.events_database.exists():
        try:
            with closing(sqlite3.connect(home.events_database, timeout=60, isolation_level=None)) as events:
                events.execute("PRAGMA synchronous=NORMAL")
                for path in sorted(set(home.events_database.parent.glob("*.db")) - {home.events_database}):
                    events.execute("ATTACH ? AS run", [str(path)])
                    # A run that was killed as it began may have no table.
                    if events.execute("PRAGMA run.table_info(event_logs)").fetchall():
                        events.execute(_COPY_EVENTS, [path.name.removesuffix(".db")])
                    events.execute("DETACH run")
                    path.unlink()
        except sqlite3.Error as error:
            raise HangAssetsError(
                f"{home.root} cannot be upgraded: {error}. If the disk has room, delete the folder: it holds the "
                "history of runs, and no results."
            ) from None
    if config and "instance_class" not in config:
        replace_file(home.config_file, (config + _INSTANCE_CLASS).encode())
