"""`raw_pings`: a build date's pings, each once."""

import datetime as dt
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.sources.daily_files import MS_PER_HOUR
from hang_assets.stacks.columns import NONE, Ints, constant, distinct_by, encode, encode_sorted, numbers, run_starts
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.manifest import Manifest
from hang_assets.warehouse.records import RawRecord, Senders, Totals, results_version, write_record
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class Part:
    """One ingested part, of which the day counts some pings."""

    name: str
    pings: pa.Table
    """The pings that count, in the order of their `row` in the part."""

    def positions(self, rows: Ints) -> Ints:
        """Return the position in `pings` of each row of the part, or NONE for a ping that does not count."""
        counted = numbers(self.pings["row"])
        position_of_row = np.full(max(rows.max(initial=0), counted[-1]) + 1, NONE, np.int32)
        position_of_row[counted] = np.arange(len(counted))
        return position_of_row.take(rows)


def read_parts(dataset: Dataset, date: dt.date, columns: list[str]) -> list[Part]:
    """Return the pings that `build_raw_pings` chose, by the part that holds their hangs."""
    pings = tables.PINGS.read(dataset.store.day(RawRecord.asset, date), [*columns, "part", "row"])
    part_of_ping, names = encode(pings["part"])
    bounds = [*np.flatnonzero(run_starts(part_of_ping)).tolist(), len(pings)]
    return [Part(names[part_of_ping[start]].as_py(), pings[start:end]) for start, end in pairwise(bounds)]


def _chosen_pings(dataset: Dataset, manifest: Manifest, date: dt.date) -> pa.Table:
    """Leave out each losing copy, and each ping from a file that has since been replaced."""
    shares = manifest.shares(date)

    def read(part: str) -> pa.Table:
        pings = tables.INGESTED_PINGS.read_part(dataset.store, date, part)
        rows = pa.array(np.arange(len(pings), dtype=np.int32))
        return pings.append_column("part", constant(part, len(pings))).append_column("row", rows)

    parts = sorted({part for share in shares.values() for part in share.parts})
    if not parts:
        return tables.PINGS.schema.empty_table()
    pings = pa.concat_tables(map_in_threads(read, parts, dataset.workspace.workers))
    keys, versions, sources = (numbers(pings[name]) for name in ("key", "version", "source"))
    live = np.isin(sources, np.array(list(shares), np.uint64))
    candidates = np.flatnonzero(live & ~np.isin(keys, np.array(manifest.lost_keys(date), np.uint64)))
    ranked = candidates[np.lexsort((versions[candidates], keys[candidates]))]
    return pings.unify_dictionaries().combine_chunks().take(np.sort(ranked[run_starts(keys[ranked])]))


def build_raw_pings(dataset: Dataset, date: dt.date) -> RawRecord:
    """Hangs stay in the parts that ingestion wrote; only the list of pings is gathered."""
    manifest = dataset.manifest()
    shares = manifest.shares(date).values()
    pings = _chosen_pings(dataset, manifest, date)
    record = RawRecord(
        built_from=results_version() | {"input": manifest.fingerprint(date)},
        kind=manifest.kind(date),
        traits=manifest.traits(date),
        pings=0,
        duplicates=sum(share.pings for share in shares),
        clients=0,
        platforms={},
        read=Totals(),
        usage_hours=None,
        quarantined=manifest.quarantined(date),
        losses=sorted({loss for share in shares for loss in share.losses}),
        sampling_interval=max((share.sampling_interval or 0 for share in shares), default=0) or None,
        sample_fraction=manifest.sample_fraction(date),
    )
    with replacing_folder(dataset.store.day(record.asset, date)) as folder:
        tables.PINGS.write(folder, pings)
        if len(pings):
            count_pings(pings, record)
        write_record(folder, record)
    return record


def count_pings(pings: pa.Table, record: RawRecord) -> None:
    """Fill in the figures of a record that come from its pings."""
    record.pings = len(pings)
    record.duplicates -= len(pings)
    client_of_ping, clients = encode(pings["client"])
    platform_of_ping, platforms = encode_sorted(pings["platform"])
    senders = map(
        Senders,
        np.bincount(platform_of_ping).tolist(),
        distinct_by(platform_of_ping, client_of_ping, len(platforms)).tolist(),
    )
    record.clients = len(clients)
    record.platforms = dict(zip(platforms.to_pylist(), senders, strict=True))
    record.read = Totals(pc.sum(pings["count"]).as_py(), pc.sum(pings["weight"]).as_py())
    # Each thread's daily file repeats the whole day's hours.
    combine = pc.sum if record.traits.has_recordings else pc.max
    if not pings["usage_ms"].null_count:
        record.usage_hours = combine(pings["usage_ms"]).as_py() / MS_PER_HOUR
