"""The Dagster instance in a store."""

import shutil
from pathlib import Path

import dagster as dg

from hang_assets.storage.atomic import replacing_folder
from hang_assets.storage.layout import Store
from hang_assets.storage.locks import locked

CONFIG = Path(__file__).with_name("dagster.yaml")


def prepare_dagster_home(store: Store) -> Path:
    """Dagster cannot mend databases that it was killed while creating, so they appear with their folder."""
    home = store.dagster_home
    with locked(store.lock_file("dagster")):
        if not home.exists():
            with replacing_folder(home) as draft:
                shutil.copyfile(CONFIG, draft / CONFIG.name)
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.all_asset_keys()  # Storage is made on first use.
        elif not (home / CONFIG.name).exists():
            shutil.copyfile(CONFIG, home / CONFIG.name)
    return home


def open_instance(store: Store) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(prepare_dagster_home(store)))
