"""The index lists every copy of a ping that was read, and finds the part that holds a key without opening any.

It is a few sorted arrays that are mapped, not read. Small ones are merged, so that runs do not make it slower.
"""

import secrets
from collections.abc import Iterator

import numpy as np

from hang_assets.stacks.columns import Digests, index_ranges
from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.files import stored_size
from hang_assets.warehouse.ingested.manifest import Manifest
from hang_assets.warehouse.ingested.parts import PartSummary
from hang_assets.warehouse.paths import DatasetStore

KEY, VERSION, SOURCE, PART = range(4)
"""An array of copies has these rows."""
NO_PART = 0
"""A copy with this part was read, and another counts in its place."""
NO_COPIES: Digests = np.empty((4, 0), np.uint64)

_MAX_MERGED_BYTES = 32 * 2**20


def part_id(part: PartSummary) -> int:
    return int(part.name, 16)


def in_part(identities: Digests, part: int) -> Digests:
    return np.vstack([identities[:PART], np.full(identities.shape[1], part, np.uint64)])


class KeyIndex:
    def __init__(self, store: DatasetStore, manifest: Manifest) -> None:
        self._store = store
        self._manifest = manifest

    def drop_damaged_files(self) -> bool:
        """Say whether there were any."""
        files = self._manifest.key_files
        whole = {name: size for name, size in files.items() if stored_size(self._store.key_file(name)) == size}
        self._manifest.key_files = whole
        return whole != files

    def arrays(self) -> Iterator[Digests]:
        return (self._load(name) for name in self._manifest.key_files)

    def find(self, keys: Digests) -> Digests:
        """Return the copies of these keys, which are distinct and sorted."""
        found = [NO_COPIES]
        for copies in self.arrays():
            first = np.searchsorted(copies[KEY], keys)
            hit = copies[KEY].take(first, mode="clip") == keys
            counts = np.searchsorted(copies[KEY], keys[hit], side="right") - first[hit]
            found.append(copies[:, index_ranges(first[hit], counts)])
        return self.current(np.hstack(found))

    def current(self, copies: Digests) -> Digests:
        """Leave out the copies that name a part which has since been replaced."""
        parts = [NO_PART, *(part_id(part) for part in self._manifest.parts if part.sizes)]
        return copies[:, np.isin(copies[PART], np.array(parts, np.uint64))]

    def add(self, copies: Digests) -> None:
        files = self._manifest.key_files
        while files and files[last := next(reversed(files))] <= min(2 * copies.nbytes + 2**12, _MAX_MERGED_BYTES):
            copies = np.hstack([self.current(self._load(last)), copies])
            del files[last]
        self._write(copies)

    def remove(self, keys: Digests) -> None:
        for name in list(self._manifest.key_files):
            copies = self._load(name)
            if (unwanted := np.isin(copies[KEY], keys)).any():
                del self._manifest.key_files[name]
                self._write(copies[:, ~unwanted])

    def _load(self, name: str) -> Digests:
        copies: Digests = np.load(self._store.key_file(name), mmap_mode="r")
        return copies

    def _write(self, copies: Digests) -> None:
        if copies.size:
            name = secrets.token_hex(8)
            with replacing_file(self._store.key_file(name)) as file:
                np.save(file, np.ascontiguousarray(copies[:, np.argsort(copies[KEY])]))
                self._manifest.key_files[name] = file.tell()
