"""Create and open the Dagster instance in a store."""

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, TextIO, cast

import dagster as dg
from sqlalchemy.exc import DBAPIError

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.local.databases import LocalStorage
from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import DagsterHome, Store

CONFIG = Path(__file__).with_name("dagster.yaml")


def prepare_dagster_home(store: Store) -> Path:
    """Create the instance if need be. Its databases appear with their folder, so a kill never leaves half of one."""
    home = store.dagster_home
    with locked(store.lock_file("dagster")):
        if not home.exists():
            with replacing_folder(home) as draft:
                shutil.copyfile(CONFIG, DagsterHome(draft).config_file)
                LocalStorage(DagsterHome(draft)).dispose()
        elif not DagsterHome(home).config_file.exists():
            shutil.copyfile(CONFIG, DagsterHome(home).config_file)
    return home


def open_instance(store: Store) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(prepare_dagster_home(store)))


@contextmanager
def storage_errors(store: Store) -> Iterator[None]:
    """Turn a failure of Dagster's own databases into a message."""
    try:
        with redirect_stderr(cast(TextIO, _WithoutSqlDumps(sys.stderr))):
            yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise HangAssetsError(
            f"Dagster cannot keep its records in {store.dagster_home}: {cause}. If the disk has room and the folder is "
            "writable, delete the folder: it holds the history of runs, and no results."
        ) from None


class _WithoutSqlDumps:
    """Dagster prints each event that it fails to store, SQL and all, before it raises the error."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return len(text) if text.startswith("Exception while writing logger call") else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
