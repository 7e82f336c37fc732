"""Redact the files that format 1 published, which could hold credentials, queries and users' names.

Building a day again replaces its files. But that takes time, and a day whose build fails keeps the files that it had.
"""

import re

import msgspec

from hang_assets.stacks.identity.redaction import MAY_BE_PRIVATE, redact
from hang_assets.storage.atomic import replace_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import DatasetStore, Store

_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_MAY_BE_PRIVATE = re.compile(MAY_BE_PRIVATE.encode())


def redact_published_files(store: Store) -> None:
    for dataset in (DatasetStore(store, name) for name in store.dataset_names()):
        with locked(dataset.lock_file("publishing")):
            for path in dataset.published_files():
                if path.suffix != ".json":
                    path.unlink(missing_ok=True)  # A killed run left this draft.
                    continue
                content = path.read_bytes()
                if (redacted := _JSON_STRING.sub(_redacted, content)) != content:
                    replace_file(path, redacted)


def _redacted(string: re.Match[bytes]) -> bytes:
    if not _MAY_BE_PRIVATE.search(string[0]):
        return string[0]
    try:
        return msgspec.json.encode(redact(msgspec.json.decode(string[0], type=str)))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return b'""'  # The file is damaged, and that must not stop the upgrade which replaces it.
