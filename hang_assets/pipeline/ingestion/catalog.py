"""A catalog changes a dataset's manifest, input log and key index, under the ingestion lock.

New parts are written beside the old, and `save` then switches from one set to the other, so a kill loses nothing.
"""

import datetime as dt
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hang_assets.pipeline.ingestion.copies import by_ranges_of_keys, choose_copies
from hang_assets.pipeline.ingestion.key_index import KEY, NO_COPIES, NO_PART, PART, SOURCE, KeyIndex, in_part, part_id
from hang_assets.sources.merging import keep_pings, merge_tables
from hang_assets.sources.tables import DayTables
from hang_assets.stacks.columns import Digests, Mask, numbers
from hang_assets.warehouse.ingested.input_log import InputLog, read_input_log, write_input_log
from hang_assets.warehouse.ingested.manifest import Manifest, read_manifest, rebuild_manifest, write_manifest
from hang_assets.warehouse.ingested.parts import (
    PartHeader,
    PartSummary,
    describe_part,
    identities,
    read_part,
    write_part,
)
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.records import RawRecord, read_record
from hang_assets.workers import map_in_threads

SMALL_PART_BYTES = 6 * 2**20
"""Parts are measured uncompressed, since profiles that are much alike take little room until they are read."""
SMALL_PARTS_MERGED = 8
"""So many of a day's small parts become one, so that its files do not grow with the runs that added to it."""
MAX_MERGED_BYTES = 2 * SMALL_PART_BYTES
"""One merge takes no more, so that its time and memory do not grow with the day."""


class NewPart(NamedTuple):
    summary: PartSummary
    identities: Digests


class Catalog:
    def __init__(self, store: DatasetStore, workers: int) -> None:
        self.store = store
        self.manifest, log = read_manifest(store), read_input_log(store)
        if (log and log.run > self.manifest.run) or _has_newer_results(store, self.manifest):
            # The manifest was restored from a backup, and would have the newer parts swept away.
            self.manifest = rebuild_manifest(store)
        self.files = (log.files if log else {}) | self.manifest.forgotten
        self.index = KeyIndex(store, self.manifest)
        self._workers = workers
        self._saved = {part.name: part for part in self.manifest.parts}
        self._just_retired: set[str] = set()

    def add(
        self,
        parts: Sequence[NewPart],
        sources: Collection[int] | None = None,
        retired_keys: Collection[int] = (),
        moved: Collection[int] = (),
        grown: Collection[int] = (),
    ) -> Counter[tuple[int, dt.date]]:
        """Make the pings of these sources count, one copy of each, and count the duplicates by source and date.

        Of the `grown` sources only new lines were read, so none of their copies is an earlier reading of itself.
        """
        of_this_run = [part_id(part) for part in self.manifest.parts if part.sizes and part.run == self.manifest.run]
        ends = np.cumsum([part.summary.pings for part in parts], dtype=np.int64)
        counts = np.zeros(ends.max(initial=0), np.bool_)
        unread_keys = np.array(sorted(retired_keys), np.uint64)
        replaced, also_read = [NO_COPIES], []
        duplicates: Counter[tuple[int, dt.date]] = Counter()
        for rows, read in by_ranges_of_keys([part.identities for part in parts], sources):
            part_of = np.searchsorted(ends, rows, side="right")
            are_reports = parts[part_of[0]].summary.kind == "reports"
            choice = choose_copies(read, self.index.find(read[KEY]), of_this_run, are_reports, moved)
            counts[rows] = choice.counts
            unread_keys = unread_keys[~np.isin(unread_keys, read[KEY])] if len(unread_keys) else unread_keys
            replaced.append(choice.replaced)
            also_read.append(read[:, ~choice.counts & choice.is_news])
            has_grown = np.isin(read[SOURCE], np.array(list(grown), np.uint64))
            is_duplicate = choice.is_duplicate | (~choice.counts & has_grown)
            dates = [parts[row].summary.date for row in part_of[is_duplicate].tolist()]
            duplicates.update(zip(read[SOURCE][is_duplicate].tolist(), dates, strict=True))
        retired = self.index.find(unread_keys)
        replaced.append(retired[:, retired[PART] != NO_PART])
        masks = np.split(counts, ends)

        def counted(row: int) -> NewPart | None:
            part, kept = parts[row], masks[row]
            if kept.all() or not kept.any():
                return part if kept.any() else None
            return self.write(part.summary, keep_pings(read_part(self.store, part.summary), kept))

        added = list(filter(None, map_in_threads(counted, range(len(parts)), self._workers)))
        self.remove(np.hstack(replaced))
        self.replace([], added, also_read=[*replaced, *also_read])
        return duplicates

    def remove(self, copies: Digests) -> None:
        """Write each part that holds one of these stored copies anew, without it."""
        ids = set(np.unique(copies[PART]).tolist())

        def without_them(part: PartSummary) -> NewPart | None:
            tables = read_part(self.store, part)
            kept: Mask = ~np.isin(numbers(tables.pings["key"]), copies[KEY][copies[PART] == part_id(part)])
            return self.write(part, keep_pings(tables, kept)) if kept.any() else None

        if holders := [part for part in self.manifest.parts if part.sizes and part_id(part) in ids]:
            self.replace(holders, list(filter(None, map_in_threads(without_them, holders, self._workers))))

    def merge_small_parts(self, dates: Collection[dt.date]) -> None:
        """Merge only the parts of earlier runs, so that a day which is read at once is written once."""
        small = defaultdict(list)
        for part in self.manifest.parts:
            size = part.uncompressed_bytes
            if part.date in dates and part.run < self.manifest.run and size < SMALL_PART_BYTES:
                small[part.date, part.kind].append((size, part.name, part))
        for candidates in small.values():
            if len(candidates) >= SMALL_PARTS_MERGED:
                sizes, _, smallest_first = zip(*sorted(candidates), strict=True)
                parts = smallest_first[: bisect(list(accumulate(sizes)), MAX_MERGED_BYTES)]
                tables = merge_tables([read_part(self.store, part) for part in parts])
                self.replace(parts, [self.write(max(parts, key=lambda part: part.run), tables)])

    def write(self, like: PartSummary, tables: DayTables) -> NewPart:
        """Write a part of the same date, kind and run as another. It counts once it is given to `replace`."""
        assert self.manifest.measure
        header = PartHeader(like.kind, self.manifest.measure, like.run)
        return NewPart(
            write_part(self.store, like.date, header, tables, self.manifest.queries), identities(tables.pings)
        )

    def replace(self, old: Iterable[PartSummary], new: Sequence[NewPart], also_read: Sequence[Digests] = ()) -> None:
        gone = {(part.date, part.name) for part in old}
        kept = [part for part in self.manifest.parts if (part.date, part.name) not in gone]
        self.manifest.parts = kept + [part.summary for part in new]
        counted = (in_part(part.identities, part_id(part.summary)) for part in new)
        self.index.add([*(in_part(copies, NO_PART) for copies in also_read), *counted])

    def save(self) -> None:
        manifest = self.manifest
        manifest.forgotten = {source: file for source, file in self.files.items() if file.forgotten}
        manifest.is_rebuilt = any(not part.sizes for part in manifest.parts)
        write_manifest(self.store, manifest)
        saved = {part.name: part for part in manifest.parts}
        for name, part in self._saved.items():
            if name not in saved and part.sizes and self.store.day(self.store.ingested.name, part.date).exists():
                self.store.retired_part_file(part.date, name).touch()
                self._just_retired.add(name)
        self._saved = saved
        write_input_log(self.store, InputLog(manifest.run, self.files, manifest.forgotten_clients))

    def sweep(self, at_once: bool = False) -> None:
        """Delete what the saved manifest does not name.

        A day's steps may still be reading a part that was replaced. Unless it must go at once, it stays until a
        later run finds that `raw_pings` no longer names it.
        """
        store = self.store
        for date in store.days(store.ingested.name):
            folder = store.day(store.ingested.name, date)
            unnamed = [path for path in folder.iterdir() if path.name.partition(".")[0] not in self._saved]
            raw = read_record(store, RawRecord, date) if unnamed and not at_once else None
            in_use = set() if at_once else self._just_retired.union(raw.parts if raw else ())
            # The mark goes last, or a rebuilt manifest could take the rest for a damaged part.
            for path in sorted(unnamed, key=lambda path: path.suffix != ".parquet"):
                if (name := path.name.partition(".")[0]) in in_use:
                    store.retired_part_file(date, name).touch()
                else:
                    path.unlink()
            if not any(folder.iterdir()):
                folder.rmdir()
        named = {*map(store.quarantine_file, self.manifest.quarantine), *map(store.key_file, self.manifest.key_files)}
        for path in {*store.quarantine.glob("*"), *store.ping_keys.glob("*")} - named:
            path.unlink()


def _has_newer_results(store: DatasetStore, manifest: Manifest) -> bool:
    """Say whether a day that the manifest lacks was built from a later run's parts. A killed run's are in no day."""
    for date in set(store.days(RawRecord.asset)).difference(part.date for part in manifest.parts):
        raw = read_record(store, RawRecord, date)
        if raw and any(describe_part(store, date, name, ())[0].run > manifest.run for name in raw.parts):
            return True
    return False
