"""The index lists every copy of a ping that was read, and finds the part that holds a key without opening any.

It is a few sorted arrays that are mapped, not read. Small ones are merged, so that runs do not make it slower.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import Digests, Mask, index_ranges, numbers, run_starts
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


def in_part(identities: Digests, part: int) -> list[Digests]:
    """Return the four rows of these copies in a part. They are views, and take no memory."""
    return [*identities[:PART], np.broadcast_to(np.uint64(part), identities.shape[1])]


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
        """Return the copies of these keys."""
        keys = np.sort(keys)
        keys = keys[run_starts(keys)]
        found = [NO_COPIES]
        for copies in self.arrays():
            first = np.searchsorted(copies[KEY], keys)
            hit = copies[KEY].take(first, mode="clip") == keys
            counts = np.searchsorted(copies[KEY], keys[hit], side="right") - first[hit]
            found.append(copies[:, index_ranges(first[hit], counts)])
        copies = np.hstack(found)
        return copies[:, self._is_current(copies[PART])]

    def add(self, groups: Iterable[Iterable[Digests]]) -> None:
        """List these copies. Each group of them has the four rows."""
        added = [list(rows) for rows in groups]
        size = sum(row.nbytes for rows in added for row in rows)
        files = self._manifest.key_files
        while size and files and files[last := next(reversed(files))] <= min(2 * size + 2**12, _MAX_MERGED_BYTES):
            added.insert(0, list(self._load(last)))
            size += files.pop(last)
        if size:
            self._write(added)

    def remove(self, keys: Digests) -> None:
        for name in list(self._manifest.key_files):
            copies = self._load(name)
            if (unwanted := np.isin(copies[KEY], keys)).any():
                del self._manifest.key_files[name]
                self._write([list(copies[:, ~unwanted])])

    def _is_current(self, parts: Digests) -> Mask:
        """A copy is out of date if it names a part that has since been replaced."""
        current = [NO_PART, *(part_id(part) for part in self._manifest.parts if part.sizes)]
        return numbers(pc.is_in(parts, pa.array(current, pa.uint64())))

    def _load(self, name: str) -> Digests:
        copies: Digests = np.load(self._store.key_file(name), mmap_mode="r")
        return copies

    def _write(self, groups: Sequence[Sequence[Digests]]) -> None:
        """Write the current copies of these groups as one sorted array, holding one of its rows at a time."""

        def row(number: int) -> Digests:
            return np.concatenate([rows[number] for rows in groups])

        order = np.argsort(row(KEY))
        order = order[self._is_current(row(PART))[order]]
        if len(order):
            name = secrets.token_hex(8)
            with replacing_file(self._store.key_file(name)) as file:
                header = {"descr": NO_COPIES.dtype.str, "fortran_order": False, "shape": (len(NO_COPIES), len(order))}
                np.lib.format.write_array_header_1_0(file, header)
                for number in range(len(NO_COPIES)):
                    file.write(row(number).take(order).data)
                self._manifest.key_files[name] = file.tell()
