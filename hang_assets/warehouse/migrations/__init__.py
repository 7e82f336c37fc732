"""Bring a store of an earlier format up to this one, a format at a time.

A migration converts only what cannot be derived. All else is then built again, by the code that builds it anyway.
Each function may be run twice, and the format's number is raised only after the last, so a kill loses nothing.
"""

import logging
from collections.abc import Callable

from hang_assets.storage.files import write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.format import FORMAT_VERSION, StoreFormat, read_format
from hang_assets.warehouse.paths import Store

log = logging.getLogger(__name__)


def _migrations_to(version: int) -> list[Callable[[Store], None]]:
    # Every command opens a store, and few should pay for these imports.
    from hang_assets.warehouse.migrations import format_2, format_2_dagster, format_2_parts, format_2_site

    migrations: dict[int, list[Callable[[Store], None]]] = {
        2: [
            format_2.split_settings,
            format_2_parts.convert_ingested,
            format_2.remove_superseded_files,
            format_2_site.redact_published_files,
            format_2_dagster.merge_event_logs,
        ],
    }
    return migrations[version]


def migrate(store: Store) -> None:
    if not (stored := read_format(store)) or stored.format == FORMAT_VERSION:
        return
    with locked(store.lock_file("store")):
        while (stored := read_format(store)) and stored.format < FORMAT_VERSION:
            log.info("Upgrading %s to format %d.", store.root, stored.format + 1)
            for migration in _migrations_to(stored.format + 1):
                migration(store)
            write_json(store.format_file, StoreFormat(stored.format + 1, stored.client_key_check, awaits_rebuild=True))


def awaits_rebuild(store: Store) -> bool:
    stored = read_format(store)
    return bool(stored and stored.awaits_rebuild)


def note_rebuilt(store: Store) -> None:
    with locked(store.lock_file("store")):
        if stored := read_format(store):
            write_json(store.format_file, StoreFormat(stored.format, stored.client_key_check))
