"""Upgrade a store from format 1 to format 2."""

from typing import Any

from hang_assets.storage.files import read_json
from hang_assets.warehouse.paths import DatasetStore, Store
from hang_assets.warehouse.setting_layers import Remembered, write_settings


def split_settings(store: Store) -> None:
    """Format 1 kept one merged table, and a list of the keys in it that the settings file gave."""
    table = read_json(store.settings_file, dict[str, Any]) or {}
    if "datasets" not in table:
        return
    from_file, file, flags = table.pop("keys_from_file", {}), {}, {}
    for name, keys in table["datasets"].items():
        file[name] = {key: value for key, value in keys.items() if key in from_file.get(name, ())}
        flags[name] = {key: value for key, value in keys.items() if key not in file[name]}
    write_settings(store, Remembered(table | {"datasets": file}, {"datasets": flags}))


def remove_superseded_files(store: Store) -> None:
    for name in store.dataset_names():
        for pattern in ("rollups/*.built.json", "findings/replay-1.json"):
            for path in DatasetStore(store, name).root.glob(pattern):
                path.unlink()
