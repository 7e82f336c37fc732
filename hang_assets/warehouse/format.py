"""Keep the store's format version, and the key that hides client ids."""

import hashlib
import os
import secrets

from msgspec import Struct

from hang_assets.errors import DamagedFileError, UsageError
from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.files import read_json, write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import DatasetStore, Store

FORMAT_VERSION = 2
KEY_VARIABLE = "HANG_ASSETS_CLIENT_KEY"


class StoreFormat(Struct, omit_defaults=True):
    format: int
    client_key_check: str = ""
    awaits_rebuild: bool = False
    """It is set from a migration until the derived results have been built again."""


def read_format(store: Store) -> StoreFormat | None:
    """Return None for a new store. One from a later release is refused, and left untouched."""
    try:
        stored = read_json(store.format_file, StoreFormat)
    except DamagedFileError:
        stored = None
    if stored and stored.format > FORMAT_VERSION:
        raise UsageError(
            f"{store.root} has format {stored.format}, and this release reads up to format {FORMAT_VERSION}. "
            "Upgrade Hang Assets, or choose another --out."
        )
    if not stored and any(DatasetStore(store, name).ingested.exists() for name in store.dataset_names()):
        raise UsageError(
            f"{store.format_file} is lost or damaged. Restore it from a backup. If you have none, and no later "
            'release has used this store, write {"format": 1} into it.'
        )
    return stored


def prepare_store(store: Store) -> bytes:
    """Create the store if it is new, and return its client key."""
    read_format(store)
    with locked(store.lock_file("store")):
        stored, secret = read_format(store), os.environ.get(KEY_VARIABLE, "").strip()
        if not secret and not stored and not store.client_key_file.exists():
            with replacing_file(store.client_key_file, private=True) as file:
                file.write(secrets.token_hex(32).encode())
        if not secret and store.client_key_file.exists():
            secret = store.client_key_file.read_text(encoding="utf-8").strip()
        key = hashlib.sha256(secret.encode()).digest()
        check = hashlib.sha256(key).hexdigest()[:16]
        stored = stored or StoreFormat(FORMAT_VERSION)
        if secret and not stored.client_key_check:
            stored.client_key_check = check
            write_json(store.format_file, stored)
        if stored.client_key_check != check:
            raise UsageError(
                f"{store.root} was built with another client key, so its clients would be counted twice. "
                f"Set {KEY_VARIABLE} to that key, or unset it and restore {store.client_key_file} from a backup."
            )
    return key
