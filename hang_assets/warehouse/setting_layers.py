"""Settings come in layers, some of which a store remembers.

A key is set by the first of these that has it: this command's flags, the settings file, and earlier commands' flags.
Where no settings file is at hand, the store's copy of the last one stands in for it.
"""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hang_assets.errors import DamagedFileError, UsageError
from hang_assets.settings import INPUT_KEYS, is_url
from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.files import read_json
from hang_assets.warehouse.paths import DatasetStore, Store

log = logging.getLogger(__name__)

Keys = dict[str, Any]
"""Keys are a table as `hang-assets.toml` has it."""

_MACHINE_KEYS = ("out", "workers")
_URL_WITH_SECRET = re.compile(rb'"\w+://[^"]*[@?]')


class Remembered(Struct):
    file: Keys = {}
    flags: Keys = {}


def merged(*tables: Mapping[str, Any]) -> Keys:
    """Merge tables at every depth. Of two values for one key, the later holds."""
    result: Keys = {}
    for table in tables:
        for key, value in table.items():
            earlier = result.get(key)
            result[key] = (
                merged(earlier if isinstance(earlier, dict) else {}, value) if isinstance(value, dict) else value
            )
    return result


def read_remembered(store: Store, has_other_settings: bool) -> Remembered:
    """Leave out the datasets whose folders were deleted. Defaults never stand in silently for lost settings."""
    try:
        remembered = read_json(store.settings_file, Remembered)
    except DamagedFileError:
        remembered = None
    if remembered is None and any(DatasetStore(store, name).ingested.exists() for name in store.dataset_names()):
        if not has_other_settings:
            raise UsageError(
                f"{store.settings_file} is lost or damaged. Restore it from a backup, or give `run` the same sources "
                "and rules as before, in a settings file or as flags."
            )
        log.warning("%s is lost or damaged, so only the settings that are given now hold.", store.settings_file)
    remembered = remembered or Remembered()
    for layer in (remembered.file, remembered.flags):
        datasets = layer.get("datasets", {}).items()
        layer["datasets"] = {name: keys for name, keys in datasets if DatasetStore(store, name).root.exists()}
    return remembered


def with_file(remembered: Remembered, file: Keys | None) -> Remembered:
    """Take a settings file in place of the last. A dataset that it does not name stays as it was."""
    if file is None:
        return remembered
    datasets = remembered.file["datasets"] | file["datasets"]
    own = {key: value for key, value in file.items() if key not in _MACHINE_KEYS}
    return Remembered(own | {"datasets": datasets}, remembered.flags)


def with_earlier_input(flags: Keys, earlier: Keys) -> Keys:
    """Add the places that flags name to those that are watched already. One that is gone has most likely moved."""
    flags = merged(flags)
    for name, keys in flags.get("datasets", {}).items():
        for key in keys.keys() & set(INPUT_KEYS):
            watched = earlier["datasets"].get(name, {}).get(key, ())
            keys[key] = list(dict.fromkeys([*(p for p in watched if is_url(p) or Path(p).exists()), *keys[key]]))
    return flags


def write_remembered(store: Store, remembered: Remembered, flags: Keys) -> None:
    for name, keys in flags.get("datasets", {}).items():
        from_file = remembered.file["datasets"].get(name, {})
        for key in keys.keys() & from_file.keys() & set(INPUT_KEYS):
            for place in set(keys[key]).difference(from_file[key]):
                log.warning(
                    "%s is read only this once. To keep watching it, add it to `%s` in the settings.", place, key
                )
    write_settings(store, Remembered(remembered.file, merged(remembered.flags, flags)))


def write_settings(store: Store, remembered: Remembered) -> None:
    """Only their owner may read settings in which an address has a password or a token."""
    content = msgspec.json.format(msgspec.json.encode(remembered), indent=1) + b"\n"
    if not store.settings_file.exists() or store.settings_file.read_bytes() != content:
        with replacing_file(store.settings_file, private=_has_secret(remembered)) as file:
            file.write(content)


def _has_secret(remembered: Remembered) -> bool:
    """The links are left out, since they are published anyway."""

    def without_links(table: Keys) -> Keys:
        return {
            k: without_links(v) if isinstance(v, dict) else v for k, v in table.items() if k not in ("links", "bugs")
        }

    layers = [without_links(remembered.file), without_links(remembered.flags)]
    return bool(_URL_WITH_SECRET.search(msgspec.json.encode(layers)))
