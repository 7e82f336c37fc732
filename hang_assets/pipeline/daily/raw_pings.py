"""`raw_pings`: a build date's pings, each once."""

import datetime as dt
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.sources.daily_files import MS_PER_HOUR
from hang_assets.stacks.columns import Mask, distinct_by, encode, encode_sorted, numbers, run_starts
from hang_assets.storage.atomic import replacing_folder
from hang_assets.warehouse import tables
from hang_assets.warehouse.manifest import Manifest
from hang_assets.warehouse.records import RawRecord, Senders, Totals, write_record
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


@dataclass(frozen=True)
class Part:
    name: str
    pings: pa.Table
    counts: Mask
    """False for a losing copy, and for a ping from a file that has since been replaced."""


def gather_parts(dataset: Dataset, manifest: Manifest, date: dt.date, columns: list[str] | None = None) -> list[Part]:
    """The parts in which any ping counts."""
    shares = manifest.shares(date)
    names = sorted({part for share in shares.values() for part in share.parts})
    if not names:
        return []
    read = partial(
        tables.INGESTED_PINGS.read_part, dataset.store, date, columns=columns and [*columns, "version", "source"]
    )
    part_pings = list(map_in_threads(read, names, dataset.workspace.workers))
    pings = pa.concat_tables(part_pings)
    keys, versions, sources = (numbers(pings[name]) for name in ("key", "version", "source"))
    live = np.isin(sources, np.array(list(shares), np.uint64))
    candidates = np.flatnonzero(live & ~np.isin(keys, np.array(manifest.lost_keys(date), np.uint64)))
    ranked = candidates[np.lexsort((versions[candidates], keys[candidates]))]
    counts = np.zeros(len(keys), np.bool_)
    counts[ranked[run_starts(keys[ranked])]] = True
    masks = np.split(counts, np.cumsum([len(table) for table in part_pings]))
    return [Part(name, table, mask) for name, table, mask in zip(names, part_pings, masks, strict=False) if mask.any()]


def build_raw_pings(dataset: Dataset, date: dt.date) -> RawRecord:
    """Hangs stay in the parts that ingestion wrote; only the list of pings is gathered."""
    manifest = dataset.manifest()
    shares = manifest.shares(date).values()
    parts = gather_parts(dataset, manifest, date)
    record = RawRecord(
        fingerprint=manifest.fingerprint(date),
        kind=manifest.kind(date),
        traits=manifest.traits(date),
        pings=0,
        duplicates=sum(share.pings for share in shares),
        clients=0,
        platforms={},
        read=Totals(),
        usage_hours=None,
        quarantined=manifest.quarantined(date),
        provisional=dataset.is_provisional(date),
        losses=sorted({loss for share in shares for loss in share.losses}),
        sampling_interval=max((share.sampling_interval or 0 for share in shares), default=0) or None,
        sample_fraction=manifest.sample_fraction(date),
    )
    with replacing_folder(dataset.store.day(record.asset, date)) as folder:
        if parts:
            pings = pa.concat_tables(part.pings.filter(part.counts) for part in parts).unify_dictionaries()
            tables.PINGS.write(folder, pings.combine_chunks())
            _count(pings, record)
        write_record(folder, record)
    return record


def _count(pings: pa.Table, record: RawRecord) -> None:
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
