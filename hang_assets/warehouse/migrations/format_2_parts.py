"""Convert what format 1 ingested.

Its manifest listed every input file, and its parts also held pings that did not count: copies, and those of files that
had since changed. The old manifest is replaced last, so all of this can be done again after a kill.
"""

import datetime as dt
from collections.abc import Iterator

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from hang_assets.errors import DamagedFileError, HangAssetsError
from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.merging import keep_pings
from hang_assets.sources.pings.quarantine import QuarantinedLine
from hang_assets.sources.tables import DayTables
from hang_assets.stacks.columns import encode, numbers, run_starts
from hang_assets.storage.files import read_derived_json
from hang_assets.storage.locations import location_id
from hang_assets.warehouse.ingested.input_log import InputLog, ReadFile, write_input_log
from hang_assets.warehouse.ingested.manifest import Manifest, QueriedDay, Unreadable, write_manifest
from hang_assets.warehouse.ingested.parts import (
    DatasetMeasure,
    PartHeader,
    PartSummary,
    describe_part,
    identities,
    read_part,
    write_part,
    write_part_pings,
)
from hang_assets.warehouse.ingested.quarantine import read_quarantine, write_quarantine
from hang_assets.warehouse.paths import DatasetStore, Store
from hang_assets.warehouse.tables import INGESTED_PINGS


class _Share(Struct):
    pings: int = 0
    digest: int = 0
    parts: list[str] = []
    quarantined: dict[str, int] = {}
    losses: list[str] = []
    sampling_interval: int | None = None


class _Source(Struct):
    id: int
    kind: SourceKind
    stamp: str
    days: dict[dt.date, _Share] = {}
    quarantined: int = 0
    sample_fraction: float | None = None


class _OldManifest(Struct):
    sources: dict[str, _Source]
    unreadable: dict[str, Unreadable] = {}
    measure: DatasetMeasure | None = None
    contested: list[tuple[int, int, dt.date, int]] = []
    """This has the key, version, date and source of each ping that came with several build dates."""


def convert_ingested(store: Store) -> None:
    for dataset in (DatasetStore(store, name) for name in store.dataset_names()):
        if old := read_derived_json(dataset.manifest_file, _OldManifest):
            _convert(dataset, old)
        elif dataset.days("raw_pings") and not read_derived_json(dataset.manifest_file, Manifest):
            raise HangAssetsError(f"{dataset.manifest_file} is lost or damaged. Restore it from a backup.")


def _convert(store: DatasetStore, old: _OldManifest) -> None:
    # This release reads more than the last did, so every unreadable file gets another try.
    unreadable = {location: Unreadable(None, file.cause) for location, file in old.unreadable.items()}
    manifest, log = Manifest(0, [], old.measure, unreadable=unreadable), InputLog(0, {})
    shares: dict[dt.date, dict[str, _Source]] = {}
    for location, source in old.sources.items():
        days = sorted(date for date, share in source.days.items() if share.pings)
        digest = sum(share.digest for share in source.days.values()) % 2**64
        file = log.files[location_id(location)] = ReadFile(location, source.kind, source.stamp, digest, days)
        if source.sample_fraction and (days or source.quarantined):
            file.sample_fraction = source.sample_fraction
            day = dt.date.fromisoformat(location[-10:])
            manifest.queries[location_id(location)] = QueriedDay(day, source.sample_fraction)
        elif any("bad_build_id" in share.quarantined for share in source.days.values()):
            file.read_again_on = dt.date.min
        lines = _quarantined(store, source, days)
        if source.quarantined and (summary := write_quarantine(store.quarantine_file(location_id(location)), lines)):
            manifest.quarantine[location_id(location)] = summary
        for date in days:
            shares.setdefault(date, {})[location] = source

    date_of_key = {key: date for key, _, date, _ in sorted(old.contested, reverse=True)}
    for date, sources in sorted(shares.items()):
        elsewhere = [key for key, _, own, _ in old.contested if own == date and date_of_key[key] != date]
        try:
            _convert_day(store, date, sources, elsewhere, manifest, log)
        except (DamagedFileError, FileNotFoundError):
            manifest.is_rebuilt = True
    write_input_log(store, log)
    write_manifest(store, manifest)

    names = {part.name for part in manifest.parts}
    for path in [] if manifest.is_rebuilt else list(store.ingested.glob("*/*")):
        if path.name.partition(".")[0] not in names:
            path.unlink()
    for path in set(store.quarantine_files()).difference(map(store.quarantine_file, manifest.quarantine)):
        path.unlink()


def _quarantined(store: DatasetStore, source: _Source, days: list[dt.date]) -> Iterator[QuarantinedLine]:
    largest = max(days, key=lambda date: source.days[date].pings, default=None)
    for line in read_quarantine(store.quarantine_file(source.id)):
        line.day = line.build_date if line.build_date in days or not largest else largest
        yield line


def _convert_day(
    store: DatasetStore,
    date: dt.date,
    sources: dict[str, _Source],
    counted_elsewhere: list[int],
    manifest: Manifest,
    log: InputLog,
) -> None:
    assert manifest.measure
    kinds = {name: source.kind for source in sources.values() for name in source.days[date].parts}
    by_id = {own: (name, source) for name, source in sources.items() for own in (source.id, location_id(name))}
    pings = [_with_new_columns(INGESTED_PINGS.read_part(store, date, name), date, by_id) for name in kinds]
    keys, versions, ids = np.hstack([identities(table) for table in pings])
    candidates = np.flatnonzero((ids != 0) & ~np.isin(keys, np.array(counted_elsewhere, np.uint64)))
    ranked = candidates[np.lexsort((versions[candidates], keys[candidates]))]
    counts = np.zeros(len(keys), np.bool_)
    counts[ranked[run_starts(keys[ranked])]] = True
    for source, copies in zip(*np.unique(ids[(ids != 0) & ~counts], return_counts=True), strict=True):
        log.files[int(source)].duplicates[date] = int(copies)
        manifest.duplicates[date] = manifest.duplicates.get(date, 0) + int(copies)

    masks = np.split(counts, np.cumsum([len(table) for table in pings]))
    for (name, kind), table, kept in zip(kinds.items(), pings, masks, strict=False):
        header = PartHeader(kind, manifest.measure, 0)
        if kept.all():
            write_part_pings(store, date, name, header, table)
            part, _ = describe_part(store, date, name, manifest.queries)
            manifest.parts.append(part)
            manifest.is_rebuilt |= not part.sizes
        elif kept.any():
            stored = read_part(store, PartSummary(date, name))
            tables = keep_pings(DayTables(table, stored.hangs, stored.frames), kept)
            manifest.parts.append(write_part(store, date, header, tables, manifest.queries))


def _with_new_columns(pings: pa.Table, date: dt.date, sources: dict[int, tuple[str, _Source]]) -> pa.Table:
    """Give each ping its file's new id, or 0 if the file has since changed, and what the manifest kept for it."""
    row_of_ping, ids = encode(numbers(pings["source"]))
    found = [sources.get(own) for own in ids.to_pylist()]
    shares = [own[1].days[date] if own else _Share() for own in found]
    columns = {
        "source": [location_id(own[0]) if own else 0 for own in found],
        "losses": [msgspec.json.encode(share.losses).decode() if share.losses else None for share in shares],
        "sampling_interval": [share.sampling_interval for share in shares],
    }
    for name, values in columns.items():
        column = pa.array(values, pings.schema.field(name).type).take(row_of_ping)
        pings = pings.set_column(pings.schema.get_field_index(name), name, column)
    return pings
