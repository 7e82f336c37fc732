"""The store's format version, and the key that hides client ids."""

import hashlib
import os
import secrets

from msgspec import Struct

from hang_assets.errors import UsageError
from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.files import read_json, write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import Store

FORMAT_VERSION = 1
KEY_VARIABLE = "HANG_ASSETS_CLIENT_KEY"


class _Format(Struct):
    format: int
    client_key_check: str = ""


def refuse_newer_format(store: Store) -> None:
    """Only reads, so that a store from a later release is left untouched."""
    stored = read_json(store.format_file, _Format)
    if stored and stored.format > FORMAT_VERSION:
        raise UsageError(
            f"{store.root} has format {stored.format}, and this release reads up to format {FORMAT_VERSION}. "
            "Upgrade Hang Assets, or choose another --out."
        )


def prepare_store(store: Store) -> bytes:
    """Create the store if it is new, and return its client key."""
    refuse_newer_format(store)
    with locked(store.lock_file("store")):
        stored = read_json(store.format_file, _Format)
        secret = os.environ.get(KEY_VARIABLE, "").strip()
        if not secret and not stored and not store.client_key_file.exists():
            with replacing_file(store.client_key_file) as file:
                os.chmod(file.name, 0o600)  # noqa: PTH101
                file.write(secrets.token_hex(32).encode())
        if not secret and store.client_key_file.exists():
            secret = store.client_key_file.read_text(encoding="utf-8").strip()
        key = hashlib.sha256(secret.encode()).digest()
        check = hashlib.sha256(key).hexdigest()[:16]
        if not stored:
            write_json(store.format_file, _Format(FORMAT_VERSION, check))
        elif stored.client_key_check != check:
            raise UsageError(
                f"{store.root} was built with another client key, so its clients would be counted twice. "
                f"Set {KEY_VARIABLE} to that key, or unset it if the key is in {store.client_key_file}."
            )
    return key
